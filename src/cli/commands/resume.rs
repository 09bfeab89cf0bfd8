use std::path::{Path, PathBuf};

use serde_json::json;

use super::event::print_snapshot;
use crate::agents;
use crate::cli::app::App;
use crate::cli::console::note;
use crate::cli::human::count;
use crate::cli::values::variant;
use crate::error::{At, Error, Result};
use crate::model::{Agent, Session};
use crate::ops::resume::fork::{Forker, unwritable};
use crate::ops::resume::launch;
use crate::search::lookup;

/// Reopen a session in its agent, restoring it if need be
#[derive(clap::Args, Default)]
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
    /// Go on in another agent: claude, crabcode, codex, gemini or opencode
    #[arg(long, value_name = "AGENT", value_parser = variant::<Agent>)]
    to: Option<Agent>,
    /// With --to, the most tokens to hand over [default: compression_threshold]
    #[arg(long, value_name = "TOKENS", requires = "to", value_parser = clap::value_parser!(u32).range(200..))]
    budget: Option<u32>,
    /// Get it ready, and print the command instead of running it
    #[arg(long)]
    print: bool,
    /// Passed on to the agent
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
}

impl Resume {
    pub fn of(
        words: Vec<String>,
        latest: bool,
        fork_session: bool,
        arguments: Vec<String>,
    ) -> Self {
        Self {
            words,
            latest,
            fork_session,
            arguments,
            ..Self::default()
        }
    }

    pub fn run(self, app: &App) -> Result<()> {
        let wanted = self.words.join(" ");
        if wanted.is_empty() && !self.latest && app.console.can_pick() {
            return super::pick::run(app, "", &self);
        }
        let home = app.caught_up_archive()?.home();
        let session = if wanted.is_empty() {
            let latest = || {
                let found =
                    lookup::latest(&home.store.read()?, &lookup::here(&app.environment), |s| {
                        !s.is_foreign()
                    })?;
                found.ok_or_else(|| {
                    Error::not_found(
                        "this project has no session",
                        "`sessions list` shows all projects",
                    )
                })
            };
            if !self.latest {
                let current = lookup::current(&home.store.read()?, &app.environment)?;
                return print_snapshot(app, &current.map_or_else(latest, Ok)?);
            }
            latest()?
        } else if app.console.can_pick() && !wanted.eq_ignore_ascii_case("last") {
            let exact = lookup::exactly(&home.store.read()?, &wanted);
            match exact {
                Err(Error::NotFound(_)) => return super::pick::run(app, &wanted, &self),
                other => other?,
            }
        } else {
            lookup::by_words(&home.store, &wanted)?
        };
        self.reopen(app, session)
    }

    pub(super) fn reopen(&self, app: &App, mut session: Session) -> Result<()> {
        let home = app.archive()?.home();
        if let Some(supervisor) = session.header.supervisor() {
            session = home.store.read()?.session(supervisor)?;
        }
        let cwd = self.cwd.as_ref().map(|cwd| app.environment.resolve(cwd));
        let session = self.branch_off(app, session, cwd.as_deref())?;
        let Some(mut words) = launch::words(home, &session)? else {
            if session.is_ended()
                && session.agent() == Agent::Sessions
                && app.globals.from.is_none()
            {
                crate::ops::context::record::set_ended(&home.store, session.id(), false)?;
            }
            note(format!(
                "{} has no agent to open. `sessions load {0}` prints its context.",
                session.id().short()
            ));
            return print_snapshot(app, &session);
        };
        if !self.print {
            launch::find_program(&app.environment, session.agent())?;
        }
        words.extend(self.arguments.iter().cloned());
        let launch = launch::prepare(home, &app.environment, &session, words, cwd.as_deref())?;
        if launch.restored > 0 {
            note(format!(
                "Restored {} that {} lacked.",
                count(launch.restored, "file"),
                session.agent().product()
            ));
        }
        if session
            .header
            .cwd
            .as_deref()
            .is_some_and(|cwd| Path::new(cwd) != launch.cwd)
        {
            note(format!(
                "Its folder is now {}; --cwd DIR moves it again.",
                launch.cwd.display()
            ));
        }
        match self.print {
            true if app.globals.json => app
                .console
                .json([json!({ "id": session.id(), "cwd": launch.cwd.to_string_lossy(), "command": launch.words })]),
            true => app.console.line(launch.to_shell()),
            false => {
                let command = launch.command(&app.environment, session.agent())?;
                app.archive()?.remove_if_throwaway();
                Err(become_agent(command)).at(session.agent().to_string())
            }
        }
    }

    /// The session to open: this one, a fork of it, or its counterpart in another agent.
    fn branch_off(&self, app: &App, session: Session, cwd: Option<&Path>) -> Result<Session> {
        let (home, target) = (
            app.archive()?.home(),
            self.to.filter(|agent| *agent != session.agent()),
        );
        let agent = target.unwrap_or(session.agent());
        let can_write = agents::restorer(agent).can_write();
        if target.is_none() && !self.fork_session && !session.is_foreign() {
            return Ok(session);
        }
        if target.is_some() && !can_write {
            return Err(unwritable(agent));
        }
        if can_write && !self.print {
            launch::find_program(&app.environment, agent)?;
        }
        let transcript = home.store.read()?.transcript(session.id())?;
        let forker = Forker {
            home,
            environment: &app.environment,
            parent: &session,
            cwd,
        };
        let budget = self
            .budget
            .map_or(home.config.threshold(), |budget| budget as usize);
        let child = match target {
            Some(agent) => forker.convert(&transcript.branch(), agent, budget)?,
            None => forker.fork(&transcript.branch())?,
        };
        note(format!(
            "Going on as {}, a fork of {}.",
            child.id().short(),
            session.id().short()
        ));
        Ok(child)
    }
}

/// Returns only if the agent could not be started. Its signals and exit code are then its own.
#[cfg(unix)]
fn become_agent(mut command: std::process::Command) -> std::io::Error {
    std::os::unix::process::CommandExt::exec(&mut command)
}

#[cfg(not(unix))]
fn become_agent(mut command: std::process::Command) -> std::io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(2)),
        Err(cause) => cause,
    }
}
