//! The event log, and the snapshot that is drawn from it.

use serde_json::json;

use crate::cli::app::{App, note_masked};
use crate::cli::console::{note, words_or_stdin};
use crate::cli::values::variant;
use crate::error::Result;
use crate::model::{EventType, Session};
use crate::ops::context::{events, snapshot};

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
        let home = app.caught_up_writable_archive()?.home();
        let session = app.session_or_current(self.session.as_deref())?;
        events::log(
            &home.store,
            session.id(),
            self.kind,
            &words_or_stdin(&self.text)?,
        )?;
        note(format!("Logged in {}.", session.id().short()));
        Ok(())
    }
}

impl Snapshot {
    pub fn run(self, app: &App) -> Result<()> {
        app.caught_up_archive()?;
        print_snapshot(
            app,
            &app.session_or_current(self.session.or(self.named).as_deref())?,
        )
    }
}

pub fn print_snapshot(app: &App, session: &Session) -> Result<()> {
    let snapshot = snapshot::Snapshot::of(&app.archive()?.home().store.read()?, session.id())?;
    note_masked(snapshot.masked, "");
    let mut object = json!(snapshot);
    object["id"] = json!(session.id());
    if app.globals.json {
        app.console.json([object])
    } else {
        app.console.line(snapshot.to_string().trim_end())
    }
}
