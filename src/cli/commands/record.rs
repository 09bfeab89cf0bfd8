//! The start and end of a session that is recorded here.

use crate::cli::app::App;
use crate::cli::console::note;
use crate::error::Result;
use crate::model::Session;
use crate::ops::context::record::{self, NewSession};
use crate::render::json;

/// Start recording a session, and print its id
#[derive(clap::Args)]
#[command(after_help = "Example:\n  id=$(sessions new auth-refactor)")]
pub struct New {
    /// A name to find it by
    name: Vec<String>,
    /// The model that it talks to
    #[arg(long)]
    model: Option<String>,
}

/// Mark a session as ended
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions end")]
pub struct End {
    /// An id, a name, part of a title, or `last` [default: the current one]
    session: Option<String>,
    #[arg(long = "session", hide = true, conflicts_with = "session")]
    named: Option<String>,
}

/// Print the id of the session that is going on
#[derive(clap::Args)]
#[command(
    after_help = "That is $SESSIONS_SESSION, else the calling agent's session, else this
project's latest that has not ended.

Example:\n  sessions current"
)]
pub struct Current {}

impl New {
    pub fn named(name: String) -> Self {
        Self {
            name: vec![name],
            model: None,
        }
    }

    pub fn run(self, app: &App) -> Result<()> {
        let name = crate::ops::context::label::checked_name(&self.name.join(" "))?;
        let new = NewSession {
            name,
            model: self.model,
            ..NewSession::here(&app.environment)
        };
        print_id(
            app,
            &record::create(&app.writable_archive()?.home().store, &new)?,
        )
    }
}

impl End {
    pub fn run(self, app: &App) -> Result<()> {
        let home = app.writable_archive()?.home();
        let session = app.session_or_current(self.session.or(self.named).as_deref())?;
        record::set_ended(&home.store, session.id(), true)?;
        note(format!(
            "Ended {}  {}",
            session.id().short(),
            session.caption()
        ));
        Ok(())
    }
}

impl Current {
    pub fn run(self, app: &App) -> Result<()> {
        app.caught_up_archive()?;
        print_id(app, &app.session_or_current(None)?)
    }
}

fn print_id(app: &App, session: &Session) -> Result<()> {
    if app.globals.json {
        app.console.json([json::session(session)])
    } else {
        app.console.line(session.id())
    }
}
