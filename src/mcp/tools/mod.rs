//! What each tool does, with a file for each job.

mod blame;
mod continuing;
mod finding;
mod reading;
mod shell;

use serde_json::Value;

use super::arguments::Arguments;
use crate::archive::Archive;
use crate::archive::catching_up::CatchUp;
use crate::error::Result;
use crate::text::Redactor;

/// Answers with text, in which all history has passed the redactor.
pub type Tool = fn(&Archive, &Arguments, &Redactor) -> Result<String>;

pub fn named(name: &str) -> Option<Tool> {
    match name {
        "search" => Some(finding::search),
        "list" => Some(finding::list),
        "blame" => Some(blame::blame),
        "fix" => Some(shell::fix),
        "commands" => Some(shell::commands),
        "read" => Some(reading::read),
        "session_resume" => Some(continuing::session_resume),
        "session_event" => Some(continuing::session_event),
        "remember" => Some(continuing::remember),
        _ => None,
    }
}

/// Imports what is new. If that cannot be done, what is stored still answers, and this gives the
/// caveat that goes with the answer.
pub fn catch_up(archive: &Archive) -> Option<String> {
    match archive.catch_up(&|_, _| {}) {
        CatchUp::Done(_) | CatchUp::NotWanted => None,
        CatchUp::Busy => {
            Some("Another import is running, so the newest messages may be missing.".into())
        }
        CatchUp::Failed(cause) => Some(format!("New messages were not imported: {cause}")),
    }
}

pub fn call(
    tool: Tool,
    archive: &Archive,
    arguments: Value,
    redactor: &Redactor,
) -> Result<String> {
    let arguments = Arguments::parse(arguments)?;
    if !arguments.wants_team() {
        return tool(archive, &arguments, redactor);
    }
    let archive = archive.with_team()?;
    let mut answer = tool(&archive, &arguments, redactor)?;
    for warning in archive.take_team_warnings() {
        answer += &format!("\nWarning: {}.", redactor.filter(&warning));
    }
    Ok(answer)
}
