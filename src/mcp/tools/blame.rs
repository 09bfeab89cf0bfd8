//! The tool `blame`: the prompts behind a file, some of its lines or a commit.

use crate::archive::Archive;
use crate::archive::blame::{Cause, Grounds, Target};
use crate::error::{Error, Result};
use crate::mcp::answer::{Answer, Entry};
use crate::mcp::arguments::{Arguments, required};
use crate::text::{Redactor, shorten};

const MAX_PROMPT_CHARS: usize = 400;

pub fn blame(archive: &Archive, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
    let target = match (&arguments.commit, &arguments.path) {
        (Some(_), Some(_)) => {
            return Err(Error::invalid("give \"path\" or \"commit\", not both", ""));
        }
        (Some(revision), None) => Target::Commit(revision.clone()),
        (None, path) => archive.blame_target(required(path, "path")?)?,
    };
    let causes = archive.blame(&target, &arguments.filter(archive)?)?;
    let entries = causes.iter().map(|cause| entry_for_cause(cause, redactor));
    let mut answer = Answer::new();
    answer.quote_page(entries, arguments.page());
    Ok(answer.finish())
}

fn entry_for_cause(cause: &Cause, redactor: &Redactor) -> Entry {
    let reference = format!("{}:{}", cause.session.id().short(), cause.message);
    let mut heading = format!("{reference}  {}, {}", cause.change, cause.time.on_screen());
    if let Some(author) = &cause.session.header.author {
        heading += &format!(", by {}", redactor.filter(author));
    }
    if let Some(grounds) = &cause.grounds {
        heading += &in_words(grounds);
    }
    let path = redactor.filter(&cause.path);
    let prompt = redactor.filter(&cause.prompt);
    Entry {
        heading,
        text: format!("{path}\n{}", shorten(&prompt, MAX_PROMPT_CHARS)),
    }
}

/// The lines come last, since a long heading is cut.
fn in_words(grounds: &Grounds) -> String {
    let mut words = format!(
        ", {} ({}). For the reasoning, read {}",
        grounds.short_commit(),
        grounds.explanation(),
        grounds.reasoning_reference()
    );
    if !grounds.lines.is_empty() {
        words += &format!(". Lines: {}", grounds.line_ranges());
    }
    words
}
