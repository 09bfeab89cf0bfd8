//! The tools that answer from what agents ran: `commands` and `fix`.

use crate::archive::Archive;
use crate::archive::shell::{Fix, HistoryRequest, PastRun};
use crate::error::Result;
use crate::mcp::answer::{Answer, Entry, MAX_PART_BYTES};
use crate::mcp::arguments::{Arguments, required};
use crate::render::fix::{Extent, outcome, story};
use crate::text::{Redactor, shorten};

const MAX_COMMAND_CHARS: usize = 600;
const MAX_FIXES: usize = 3;

pub fn commands(archive: &Archive, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
    let query = arguments.query.as_deref().unwrap_or_default();
    let request = HistoryRequest {
        filter: arguments.filter(archive)?,
        words: query.split_whitespace().map(String::from).collect(),
        only_failed: arguments.failed.unwrap_or(false),
        only_latest: true,
        limit: Some(arguments.entries_to_fetch()),
    };
    let runs = archive.shell_history(&request)?;
    let mut answer = Answer::new();
    if let Some(caveat) = archive.shell_caveat(&request.filter)? {
        answer.say(caveat);
    }
    let entries = runs.iter().map(|past| entry_for_run(past, redactor));
    answer.quote_page(entries, arguments.page());
    Ok(answer.finish())
}

fn entry_for_run(past: &PastRun, redactor: &Redactor) -> Entry {
    let run = &past.run;
    let mut heading = format!(
        "{}:{}  {}",
        past.session.short(),
        run.message,
        run.time.on_screen()
    );
    if run.failed == Some(true) {
        heading += ", failed";
    }
    let text = shorten(&redactor.filter(&run.command), MAX_COMMAND_CHARS).into();
    Entry { heading, text }
}

pub fn fix(archive: &Archive, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
    let error = required(&arguments.error, "error")?;
    let filter = arguments.filter(archive)?;
    let fixes = archive.fixes(error, &filter, MAX_FIXES)?;
    let mut answer = Answer::new();
    if let Some(caveat) = archive.shell_caveat(&filter)? {
        answer.say(caveat);
    }
    if fixes.is_empty() {
        answer.say("No command is known to have failed with this error.");
    } else if !fixes.iter().any(|fix| fix.is_resolved) {
        answer.say("Nothing is known to have fixed it.");
    }
    for fix in &fixes {
        let entry = entry_for_fix(fix, redactor);
        let text = &entry.text[..entry.text.floor_char_boundary(MAX_PART_BYTES)];
        if answer.quote(&entry.heading, text) && text.len() < entry.text.len() {
            answer.say("This was cut: `read` has the rest.");
        }
    }
    Ok(answer.finish())
}

fn entry_for_fix(fix: &Fix, redactor: &Redactor) -> Entry {
    let reference = format!("{}:{}", fix.session.id().short(), fix.message);
    let mut heading = format!("{reference}  {}, {}", fix.time.on_screen(), outcome(fix));
    if fix.session.is_foreign() {
        heading += ", written by someone else";
    }
    let text = story(fix, Extent::Brief, redactor).join("\n");
    Entry { heading, text }
}
