//! What the user says about a session: its name and its pin.

use crate::archive::Archive;
use crate::cli::app::App;
use crate::cli::console::note;
use crate::error::Result;
use crate::model::Session;

/// Give a session a name, or have one made from its content
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sessions rename last auth-refactor\n  sessions rename 3f2a91c0"
)]
pub struct Rename {
    /// An id, a name, part of a title, or `last`
    session: String,
    /// The new name; "" takes the name away [default: one from the summarizer]
    name: Vec<String>,
}

/// Keep sessions from being pruned
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions pin last")]
pub struct Pin {
    /// Ids, names, parts of titles, or `last`
    #[arg(value_name = "SESSION", required = true)]
    sessions: Vec<String>,
}

/// Let sessions be pruned again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions unpin auth-refactor")]
pub struct Unpin {
    /// Ids, names, parts of titles, or `last`
    #[arg(value_name = "SESSION", required = true)]
    sessions: Vec<String>,
}

impl Rename {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_writable_archive()?;
        let id = archive.find_loosely(&self.session)?.id();
        let name = if self.name.is_empty() {
            app.summarizing(|archive| archive.suggest_name(id))?
        } else {
            self.name.join(" ")
        };
        let session = archive.rename(id, &name)?;
        if app.globals.json {
            app.print_sessions([&session])
        } else {
            app.console.line(session.caption())
        }
    }
}

impl Pin {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_writable_archive()?;
        for session in find_all(archive, &self.sessions)? {
            report(app, "Pinned", &archive.pin(session.id())?)?;
        }
        Ok(())
    }
}

impl Unpin {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_writable_archive()?;
        for session in find_all(archive, &self.sessions)? {
            report(app, "Unpinned", &archive.unpin(session.id())?)?;
        }
        Ok(())
    }
}

/// All are found before any is changed, so that one wrong name changes nothing.
fn find_all(archive: &Archive, wanted: &[String]) -> Result<Vec<Session>> {
    wanted
        .iter()
        .map(|wanted| archive.find_loosely(wanted))
        .collect()
}

fn report(app: &App, done: &str, session: &Session) -> Result<()> {
    if app.globals.json {
        return app.print_sessions([session]);
    }
    let id = session.id().short();
    note(format!("{done} {id}  {}", session.caption()));
    Ok(())
}
