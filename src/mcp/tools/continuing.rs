//! The tools that carry work past a compaction or into the next session: `session_resume`,
//! `session_event` and `remember`.

use crate::archive::Archive;
use crate::archive::memories::{ID_PREFIX, MemoryScope};
use crate::error::{Error, Result};
use crate::mcp::answer::{Answer, Entry, MAX_PART_BYTES, session_heading};
use crate::mcp::arguments::{Arguments, required};
use crate::text::Redactor;

/// A snapshot has few lines, so twice the usual part of it still fits an answer.
const MAX_SNAPSHOT_BYTES: usize = 2 * MAX_PART_BYTES;

pub fn session_resume(
    archive: &Archive,
    arguments: &Arguments,
    redactor: &Redactor,
) -> Result<String> {
    let Some(handover) = archive.handover(arguments.named_session(archive)?)? else {
        return Ok("This project has no session yet.".into());
    };
    let snapshot = Entry {
        heading: session_heading(&handover.session),
        text: handover.snapshot.to_string(),
    };
    let mut answer = Answer::new();
    answer.quote_part(&snapshot, 0, MAX_SNAPSHOT_BYTES);
    // Only a caller that gave no `session` at all is told of another one.
    if arguments.session.is_none()
        && let Some(previous) = &handover.previous
    {
        let entry = Entry::of_session(previous, redactor);
        let heading = format!("Before it in this project: {}", entry.heading);
        answer.quote(&heading, &entry.text);
    }
    Ok(answer.finish())
}

pub fn session_event(archive: &Archive, arguments: &Arguments, _: &Redactor) -> Result<String> {
    let Ok(kind) = required(&arguments.event_type, "event_type")?.parse() else {
        return Err(Error::invalid(
            "there is no such event_type",
            "choose decision_made, file_edited, task_completed or error_hit",
        ));
    };
    let text = required(&arguments.text, "summary")?;
    let session = match arguments.named_session(archive)? {
        Some(session) => session,
        None => archive.current_or_new_session()?,
    };
    archive.log_event(session.id(), kind, text)?;
    Ok(format!("Logged in {}.", session.id().short()))
}

pub fn remember(archive: &Archive, arguments: &Arguments, _: &Redactor) -> Result<String> {
    let text = required(&arguments.text, "text")?;
    let scope = match arguments.global {
        Some(true) => MemoryScope::all_projects(),
        Some(false) | None => MemoryScope::here(archive.environment()),
    };
    let name = archive.remember(arguments.name.as_deref(), text, &scope)?;
    Ok(format!("Saved as {ID_PREFIX}{name}."))
}
