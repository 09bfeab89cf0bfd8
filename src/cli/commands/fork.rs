use std::path::{Path, PathBuf};

use crate::cli::app::App;
use crate::cli::console::note;
use crate::error::Result;
use crate::model::Session;
use crate::ops::resume::fork::{Forker, branch_up_to};
use crate::render::json;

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
}

impl Fork {
    pub fn run(self, app: &App) -> Result<()> {
        app.caught_up_writable_archive()?;
        let (parent, number) = app.archive()?.find_reference(&self.session)?;
        let cwd = self.cwd.map(|cwd| app.environment.resolve(&cwd));
        announce(app, &fork(app, &parent, number, cwd.as_deref())?)
    }
}

pub fn fork(
    app: &App,
    parent: &Session,
    number: Option<u32>,
    cwd: Option<&Path>,
) -> Result<Session> {
    let home = app.archive()?.home();
    let transcript = home.store.read()?.transcript(parent.id())?;
    Forker {
        home,
        environment: &app.environment,
        parent,
        cwd,
    }
    .fork(&branch_up_to(&transcript, number)?)
}

/// Prints the id of a session that is ready to go on with.
pub fn announce(app: &App, session: &Session) -> Result<()> {
    if app.globals.json {
        app.console.json([json::session(session)])
    } else {
        app.console.line(session.id())
    }?;
    if app.console.is_terminal {
        note(format!(
            "Go on with `sessions resume {}`.",
            session.id().short()
        ));
    }
    Ok(())
}
