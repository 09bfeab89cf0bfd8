//! The event log, and the snapshot that is drawn from it.

use crate::cli::app::{App, note_masked};
use crate::cli::console::{note, words_or_stdin};
use crate::cli::values::variant;
use crate::error::Result;
use crate::model::{EventType, Session};
use crate::render::json::recording::SnapshotJson;

/// Log a decision, an edit, a finished task or an error
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions event decision_made 'Keep the pool at 8 connections'")]
pub struct Event {
    /// decision_made, file_edited, task_completed or error_hit
    #[arg(value_name = "TYPE", value_parser = variant::<EventType>)]
    kind: EventType,
    /// What happened
    #[arg(required = true)]
    text: Vec<String>,
    /// The session [default: the current one]
    #[arg(long)]
    session: Option<String>,
}

/// Print a session's goal, progress, blockers and next steps
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions snapshot last")]
pub struct Snapshot {
    /// An id, a name, part of a title, or `last` [default: the current one]
    session: Option<String>,
    /// The same, as a flag
    #[arg(long = "session", value_name = "SESSION", conflicts_with = "session")]
    named: Option<String>,
}

impl Event {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_writable_archive()?;
        let id = app.session_or_current(self.session.as_deref())?.id();
        archive.log_event(id, self.kind, &words_or_stdin(&self.text)?)?;
        note(format!("Logged in {}.", id.short()));
        Ok(())
    }
}

impl Snapshot {
    pub fn run(self, app: &App) -> Result<()> {
        app.caught_up_archive()?;
        let wanted = self.session.or(self.named);
        let session = app.session_or_current(wanted.as_deref())?;
        print_snapshot(app, &session)
    }
}

pub fn print_snapshot(app: &App, session: &Session) -> Result<()> {
    let snapshot = app.archive()?.snapshot_of(session.id())?;
    note_masked(snapshot.masked, "");
    if app.globals.json {
        app.console.json([SnapshotJson::of(session.id(), snapshot)])
    } else {
        app.console.line(snapshot.to_string().trim_end())
    }
}
