//! What the user says about a session: its name and its pin.

use crate::cli::app::App;
use crate::error::Result;
use crate::ops::context::{label, window};
use crate::render::json;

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
        let home = app.caught_up_writable_archive()?.home();
        let id = app.archive()?.find_loosely(&self.session)?.id();
        let name = if self.name.is_empty() {
            let messages = window::view(&home.store.read()?, id)?.1;
            app.with_summary_writer(|summary_writer| summary_writer.name(&messages))?
        } else {
            self.name.join(" ")
        };
        let session = label::rename(&home.store, id, &name)?;
        if app.globals.json {
            app.console.json([json::session(&session)])
        } else {
            app.console.line(session.caption())
        }
    }
}

impl Pin {
    pub fn run(self, app: &App) -> Result<()> {
        set_pinned(app, &self.sessions, true)
    }
}

impl Unpin {
    pub fn run(self, app: &App) -> Result<()> {
        set_pinned(app, &self.sessions, false)
    }
}

fn set_pinned(app: &App, wanted: &[String], is_pinned: bool) -> Result<()> {
    let home = app.caught_up_writable_archive()?.home();
    for session in wanted
        .iter()
        .map(|wanted| app.archive()?.find_loosely(wanted))
        .collect::<Result<Vec<_>>>()?
    {
        let session = label::pin(&home.store, session.id(), is_pinned)?;
        if app.globals.json {
            app.console.json([json::session(&session)])?;
        } else {
            let done = if is_pinned { "Pinned" } else { "Unpinned" };
            crate::cli::console::note(format!(
                "{done} {}  {}",
                session.id().short(),
                session.caption()
            ));
        }
    }
    Ok(())
}
