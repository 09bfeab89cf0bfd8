//! `sessions resume`: reopens a session in its agent.

use std::path::PathBuf;

use super::event::print_snapshot;
use super::pick::pick;
use super::reopening::reopen;
use crate::archive::resume::{ResumeOptions, Starter, writable_agents};
use crate::cli::app::App;
use crate::cli::team_flags::TeamFlag;
use crate::cli::values;
use crate::error::Result;
use crate::model::Agent;

/// Reopen a session in its agent, restoring it if need be
#[derive(clap::Args)]
#[command(
    after_help = "Where there is no agent to open, it prints the session's snapshot.

Examples:
  sessions resume -c
  sessions resume auth-refactor -- --model opus
  sessions resume last --to codex"
)]
pub struct Resume {
    /// A session, or words to look for [default: choose in the picker]
    #[arg(value_name = "SESSION|WORDS")]
    words: Vec<String>,
    /// The latest session in this project
    #[arg(
        short = 'c',
        short_alias = 'C',
        long = "continue",
        conflicts_with = "words"
    )]
    latest: bool,
    /// Go on in a copy, and leave the session as it is
    #[arg(long)]
    fork_session: bool,
    /// The folder to go on in from now on, if the project has moved
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[arg(
        long,
        value_name = "AGENT",
        value_parser = values::agent,
        help = format!("Go on in another agent: {}", writable_agents())
    )]
    to: Option<Agent>,
    /// With --to, the most tokens to hand over [default: compression_threshold]
    #[arg(
        long,
        value_name = "TOKENS",
        requires = "to",
        value_parser = clap::value_parser!(u32).range(200..)
    )]
    budget: Option<u32>,
    /// Get it ready, and print the command instead of running it
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    team: TeamFlag,
    /// Passed on to the agent
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
}

impl Resume {
    pub fn run(self, app: &App) -> Result<()> {
        let starter = if self.print {
            Starter::User
        } else {
            Starter::ThisProcess
        };
        let options = ResumeOptions {
            in_fork: self.fork_session,
            cwd: self.cwd,
            agent: self.to,
            budget: self.budget.map(|budget| budget as usize),
            arguments: self.arguments,
            starter,
        };
        if self.latest {
            resume_latest(app, &options)
        } else if self.team.team && !self.words.is_empty() {
            let wanted = self.words.join(" ");
            let holder = self.team.archive(app)?.holder_named(&wanted)?;
            reopen(app, holder.find_to_resume(&wanted)?, &options)
        } else {
            resume_by_words(app, &self.words, &options)
        }
    }
}

pub fn resume_latest(app: &App, options: &ResumeOptions) -> Result<()> {
    let session = app.caught_up_archive()?.latest_to_resume()?;
    reopen(app, session, options)
}

/// At a terminal, the picker settles whatever the words leave open.
pub fn resume_by_words(app: &App, words: &[String], options: &ResumeOptions) -> Result<()> {
    let wanted = words.join(" ");
    if wanted.is_empty() && app.console.can_pick() {
        // The picker imports behind its screen, so it opens at once.
        return pick(app, "", options);
    }
    let archive = app.caught_up_archive()?;
    if wanted.is_empty() {
        return print_snapshot(app, &archive.current_or_latest()?);
    }
    if !app.console.can_pick() {
        return reopen(app, archive.find_to_resume(&wanted)?, options);
    }
    match archive.find_to_resume_if_certain(&wanted)? {
        Some(session) => reopen(app, session, options),
        None => pick(app, &wanted, options),
    }
}
