//! The journal as a page of Markdown that is short enough to paste.

use std::collections::BTreeMap;

use super::prose::{code, literal};
use crate::archive::journal::{Entry, Work};
use crate::model::ellipsis::cut_at_word;
use crate::model::tool;
use crate::text::{Redactor, one_line, request_in};

const MOST_REQUESTS: usize = 4;
const MOST_FILES: usize = 6;
const LONGEST_LINE_CHARS: usize = 110;

pub fn markdown(entries: &[Entry], redactor: &Redactor) -> String {
    let mut parts = Vec::new();
    for of_day in entries.chunk_by(|a, b| a.day == b.day) {
        parts.push(format!("## {}\n", of_day[0].day.format("%A, %Y-%m-%d")));
        // Clones that are gone cannot be told to be one project, but a reader takes them for one.
        let mut by_name = BTreeMap::<&str, String>::new();
        for entry in of_day {
            let name = entry
                .project
                .as_deref()
                .map_or("No project", tool::file_name);
            let items = entry.sessions.iter().map(|work| item(work, redactor));
            by_name.entry(name).or_default().extend(items);
        }
        for (name, items) in by_name {
            parts.push(format!("### {}\n", line(name, redactor)));
            parts.push(items);
        }
    }
    parts.join("\n")
}

/// Secrets are masked before the cut, which could leave part of one.
fn line(text: &str, redactor: &Redactor) -> String {
    literal(&cut_at_word(
        &one_line(&redactor.filter(text)),
        LONGEST_LINE_CHARS,
    ))
}

fn item(work: &Work, redactor: &Redactor) -> String {
    let title = redactor.session(&work.session).caption();
    let mut out = format!(
        "- **{}** ({})\n",
        line(&title, redactor),
        work.session.id().short()
    );
    let requests = requests(work, &title, redactor);
    for (_, request) in requests.iter().take(MOST_REQUESTS) {
        out += &format!("  - Asked: {}\n", line(request, redactor));
    }
    if requests.len() > MOST_REQUESTS {
        out += &format!("  - And {} more\n", requests.len() - MOST_REQUESTS);
    }
    // Of a commit and its amendments, the last one stands.
    for amended in work.commits.chunk_by(|a, b| a.subject == b.subject) {
        let commit = &amended[amended.len() - 1];
        let hash = commit.hash.as_ref().map(|hash| format!(" {hash}"));
        let subject = line(&commit.subject, redactor);
        out += &format!("  - Committed{}: {subject}\n", hash.unwrap_or_default());
    }
    if !work.files.is_empty() {
        out += &format!("  - Changed {}\n", files(work, redactor));
    }
    out
}

/// The prompts that have a subject of their own, each with its number. "Yes" has none, and the
/// title may say the first.
pub fn requests(work: &Work, title: &str, redactor: &Redactor) -> Vec<(u32, String)> {
    let start_of_title = title.trim_end_matches('…');
    let mut requests = Vec::new();
    for prompt in &work.prompts {
        if let Some(request) = request_in(&redactor.filter(&prompt.text))
            && !request.starts_with(start_of_title)
            && !requests.iter().any(|(_, earlier)| *earlier == request)
        {
            requests.push((prompt.number, request));
        }
    }
    requests
}

fn files(work: &Work, redactor: &Redactor) -> String {
    let name = |path: &String| code(&one_line(tool::file_name(&redactor.filter(path))));
    let named: Vec<_> = work.files.iter().take(MOST_FILES).map(name).collect();
    match work.files.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
