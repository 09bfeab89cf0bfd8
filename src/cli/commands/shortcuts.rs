//! `sessions` without a command, and the flags that people know from their agents.

use super::list::List;
use super::record::New;
use super::resume::Resume;
use crate::cli::app::App;
use crate::error::{Error, Result};
use crate::search::lookup;

#[derive(clap::Args)]
#[group(skip)]
pub struct Shortcuts {
    /// Resume the latest session in this project
    #[arg(short = 'c', short_alias = 'C', long = "continue", conflicts_with_all = ["resume", "session"])]
    latest: bool,
    /// Resume a session, or choose one
    #[arg(short, long, value_name = "SESSION|WORDS", num_args = 0.., conflicts_with = "session")]
    resume: Option<Vec<String>>,
    /// Resume the session of this name, or start one
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Resume in a copy
    #[arg(long)]
    fork_session: bool,
    /// Passed on to the agent
    #[arg(last = true, value_name = "ARGS", hide = true)]
    arguments: Vec<String>,
}

impl Shortcuts {
    pub fn is_used(&self) -> bool {
        self.latest || self.resume.is_some() || self.session.is_some() || self.fork_session
    }

    pub fn run(self, app: &App) -> Result<()> {
        if !self.is_used() && (app.globals.json || !app.console.can_pick()) {
            return List::default().run(app);
        }
        let resume = Resume::of(
            self.resume.unwrap_or_default(),
            self.latest,
            self.fork_session,
            self.arguments,
        );
        let Some(name) = self.session else {
            return resume.run(app);
        };
        let found = lookup::exactly(&app.caught_up_archive()?.home().store.read()?, &name);
        match found {
            Err(Error::NotFound(_)) => New::named(name).run(app),
            found => resume.reopen(app, found?),
        }
    }
}
