//! What each tool does, with a file for each job.

mod continuing;
mod finding;
mod reading;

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
        "blame" => Some(finding::blame),
        "read" => Some(reading::read),
        "session_resume" => Some(continuing::session_resume),
        "session_event" => Some(continuing::session_event),
        "remember" => Some(continuing::remember),
        _ => None,
    }
}

/// Imports what is new and runs the tool. If the import fails, what is stored still answers.
pub fn call(
    tool: Tool,
    archive: &Archive,
    arguments: Value,
    redactor: &Redactor,
) -> Result<String> {
    let catch_up = archive.catch_up(&|_, _| {});
    let mut answer = tool(archive, &Arguments::parse(arguments)?, redactor)?;
    if let CatchUp::Failed(cause) = catch_up {
        answer += &format!("\nNew messages were not imported: {cause}");
    }
    Ok(answer)
}
