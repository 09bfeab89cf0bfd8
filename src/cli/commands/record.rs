//! The start and end of a session that is recorded here.

use crate::archive::recording::NewSession;
use crate::cli::app::App;
use crate::cli::console::note;
use crate::error::Result;
use crate::model::Session;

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
        let mut new = NewSession::here(&app.environment).with_checked_name(&self.name.join(" "))?;
        new.model = self.model;
        let session = app.writable_archive()?.create_session(&new)?;
        print_id(app, &session)
    }
}

impl End {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.writable_archive()?;
        let wanted = self.session.or(self.named);
        let session = app.session_or_current(wanted.as_deref())?;
        archive.end(session.id())?;
        let id = session.id().short();
        note(format!("Ended {id}  {}", session.caption()));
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
        app.print_sessions([session])
    } else {
        app.console.line(session.id())
    }
}
