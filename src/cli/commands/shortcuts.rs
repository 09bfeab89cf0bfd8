//! `sessions` without a command, and the flags that people know from their agents.

use super::list::List;
use super::record::New;
use super::reopening::reopen;
use super::resume::{resume_by_words, resume_latest};
use crate::archive::resume::ResumeOptions;
use crate::cli::app::App;
use crate::error::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Shortcuts {
    /// Resume the latest session in this project
    #[arg(
        short = 'c',
        short_alias = 'C',
        long = "continue",
        conflicts_with_all = ["resume", "session"]
    )]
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
        let options = ResumeOptions {
            in_fork: self.fork_session,
            arguments: self.arguments,
            ..ResumeOptions::default()
        };
        if let Some(name) = self.session {
            return match app.caught_up_archive()?.find_if_there(&name)? {
                Some(session) => reopen(app, session, &options),
                None => New::named(name).run(app),
            };
        }
        if self.latest {
            return resume_latest(app, &options);
        }
        resume_by_words(app, &self.resume.unwrap_or_default(), &options)
    }
}
