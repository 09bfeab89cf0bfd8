//! `sessions fork`: makes a new session from part of another.

use std::path::PathBuf;

use crate::cli::app::App;
use crate::cli::console::note;
use crate::cli::team_flags::TeamFlag;
use crate::error::Result;
use crate::model::Session;

/// Make a new session from the messages up to a point
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions fork 3f2a91c0:42")]
pub struct Fork {
    /// The session, and after a colon the last message to take [default: all]
    #[arg(value_name = "SESSION[:N]")]
    session: String,
    /// The folder to go on in, if the project has moved
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    team: TeamFlag,
}

impl Fork {
    pub fn run(self, app: &App) -> Result<()> {
        app.location()?;
        let archive = self.team.archive(app)?;
        let (parent, last) = archive
            .holder_named(&self.session)?
            .find_reference(&self.session)?;
        announce(app, &archive.fork(&parent, last, self.cwd.as_deref())?)
    }
}

/// Prints the id of a session that is ready to go on with.
pub fn announce(app: &App, session: &Session) -> Result<()> {
    if app.globals.json {
        app.print_sessions([session])?;
    } else {
        app.console.line(session.id())?;
    }
    if app.console.is_terminal {
        let id = session.id().short();
        note(format!("Go on with `sessions resume {id}`."));
    }
    Ok(())
}
