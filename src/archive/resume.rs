//! Reopening a session in its agent.
//!
//! It takes three steps, between which a front end has something to tell the user: finding the
//! session that is meant, forking it if need be, and getting the result ready for its agent.

use std::path::PathBuf;
use std::process::Command;

use super::Archive;
use crate::agents;
use crate::error::{Error, Result};
use crate::model::{Agent, Session, SessionId};
use crate::ops::context::record;
pub(crate) use crate::ops::resume::fork::writable_agents;
pub(crate) use crate::ops::resume::launch::{Launch, Prepared};
use crate::ops::resume::{fork, launch};
use crate::search::lookup;

/// How to go on with a session.
#[derive(Clone, Default)]
pub(crate) struct ResumeOptions {
    /// Go on in a copy, and leave the session as it is.
    pub in_fork: bool,
    /// The folder to go on in from now on.
    pub cwd: Option<PathBuf>,
    /// The agent to go on in, if not the session's own.
    pub agent: Option<Agent>,
    /// The most tokens to hand to another agent, if not the compression threshold.
    pub budget: Option<usize>,
    /// Passed on to the agent.
    pub arguments: Vec<String>,
    pub starter: Starter,
}

/// Who starts the agent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Starter {
    /// Its program must then be installed, which is checked before anything is written.
    #[default]
    ThisProcess,
    /// The user is given the command.
    User,
}

/// The session in which the work goes on.
pub(crate) struct Continuation {
    pub session: Session,
    /// Its parent, if it was made just now.
    pub forked_from: Option<SessionId>,
}

impl Archive {
    /// The user's own latest session in this project.
    pub(crate) fn latest_to_resume(&self) -> Result<Session> {
        let is_own = |session: &Session| !session.is_foreign();
        let latest = self.latest_session(&self.filter_here()?, is_own)?;
        latest.ok_or_else(|| {
            Error::not_found(
                "this project has no session",
                "`sessions list` shows all projects",
            )
        })
    }

    /// The session that is going on, else this project's latest.
    pub(crate) fn current_or_latest(&self) -> Result<Session> {
        match self.current_session()? {
            Some(session) => Ok(session),
            None => self.latest_to_resume(),
        }
    }

    /// By id, name, `last`, part of a title, or words that only one session holds.
    pub(crate) fn find_to_resume(&self, wanted: &str) -> Result<Session> {
        lookup::by_words(&self.home.store, wanted)
    }

    /// Only where `wanted` leaves no doubt. `None` means that the user should choose.
    pub(crate) fn find_to_resume_if_certain(&self, wanted: &str) -> Result<Option<Session>> {
        if wanted.eq_ignore_ascii_case("last") {
            return self.find_to_resume(wanted).map(Some);
        }
        self.find_if_there(wanted)
    }

    /// Like [`Archive::find`], where it is no failure that no session matches.
    pub(crate) fn find_if_there(&self, wanted: &str) -> Result<Option<Session>> {
        match self.find(wanted) {
            Ok(session) => Ok(Some(session)),
            Err(Error::NotFound(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The session to open for this one: itself, a fork, or its counterpart in another agent.
    ///
    /// A sub-agent cannot be opened, so the session that started it takes its place. Someone
    /// else's session always goes on in a fork.
    pub(crate) fn continuation_of(
        &self,
        session: Session,
        options: &ResumeOptions,
    ) -> Result<Continuation> {
        let session = match session.header.supervisor() {
            Some(supervisor) => self.session_by_id(supervisor)?,
            None => session,
        };
        let agent = options.agent.unwrap_or(session.agent());
        let changes_agent = agent != session.agent();
        if !changes_agent && !options.in_fork && !session.is_foreign() {
            return Ok(Continuation {
                session,
                forked_from: None,
            });
        }
        if agents::restorer(agent).can_write() {
            self.must_be_startable(agent, options.starter)?;
        } else if changes_agent {
            return Err(fork::unwritable(agent));
        }
        let cwd = options.cwd.as_deref();
        let child = if changes_agent {
            let budget = options.budget.unwrap_or(self.home.config.threshold());
            self.convert(&session, agent, budget, cwd)?
        } else {
            self.fork(&session, None, cwd)?
        };
        Ok(Continuation {
            session: child,
            forked_from: Some(session.id()),
        })
    }

    /// Puts back whatever the agent has lost of a session, and says how to start the agent.
    ///
    /// `None` where there is no agent to open. A recorded session then takes messages again.
    pub(crate) fn reopen(
        &self,
        session: &Session,
        options: &ResumeOptions,
    ) -> Result<Option<Prepared>> {
        let Some(mut words) = launch::resume_command(&self.home, session)? else {
            if session.is_ended() && session.agent() == Agent::Sessions && !self.is_throwaway() {
                record::set_ended(&self.home.store, session.id(), false)?;
            }
            return Ok(None);
        };
        self.must_be_startable(session.agent(), options.starter)?;
        words.extend(options.arguments.iter().cloned());
        let cwd = options.cwd.as_deref();
        launch::prepare(&self.home, &self.environment, session, words, cwd).map(Some)
    }

    /// The command that starts the agent.
    pub(crate) fn command_for(&self, launch: &Launch) -> Result<Command> {
        launch.command(&self.environment)
    }

    fn must_be_startable(&self, agent: Agent, starter: Starter) -> Result<()> {
        if starter == Starter::ThisProcess {
            launch::find_program(&self.environment, agent)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Header, Message, MessageKey, Timestamp};

    /// An archive with one session of an agent that only a later release knows.
    fn with_unknown_agent(folder: &tempfile::TempDir) -> (Archive, Session) {
        let archive = Archive::open(folder).unwrap();
        let prompt = Message {
            key: MessageKey::random(),
            ..Message::prompt("Fix the pool")
        };
        let mut header = Header::new(Agent::named("from-the-future").unwrap(), "one");
        header.head.set(Some(prompt.key), Timestamp::now());
        let id = header.id;
        let store = &archive.home.store;
        store
            .write(|writer| writer.merge(header, vec![prompt]))
            .unwrap();
        let session = archive.session_by_id(id).unwrap();
        (archive, session)
    }

    #[test]
    fn a_session_of_an_unknown_agent_has_no_agent_to_open() {
        let folder = tempfile::tempdir().unwrap();
        let (archive, session) = with_unknown_agent(&folder);
        let prepared = archive.reopen(&session, &ResumeOptions::default());
        assert!(prepared.unwrap().is_none());
    }

    #[test]
    fn a_fork_of_an_unknown_agent_is_recorded_here() {
        let folder = tempfile::tempdir().unwrap();
        let (archive, session) = with_unknown_agent(&folder);
        let options = ResumeOptions {
            in_fork: true,
            ..ResumeOptions::default()
        };
        let fork = archive.continuation_of(session.clone(), &options).unwrap();
        assert_eq!(fork.forked_from, Some(session.id()));
        assert_eq!(fork.session.agent(), Agent::Sessions);
        let history = archive.history(fork.session.id()).unwrap();
        assert_eq!(history[0].text, "Fix the pool");
    }
}
