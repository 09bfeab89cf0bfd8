//! New sessions made from part of another. The parent is never changed.

use std::path::Path;

use super::Archive;
use crate::agents;
use crate::error::Result;
use crate::model::{Agent, Message, Session};
use crate::ops::resume::fork::{self, Forker};

impl Archive {
    /// Forks a session up to message `last`, or else its whole active branch. `cwd` is the folder
    /// to go on in, if not the session's own.
    pub(crate) fn fork(
        &self,
        parent: &Session,
        last: Option<u32>,
        cwd: Option<&Path>,
    ) -> Result<Session> {
        let holder = self.holder_of(parent.id())?;
        let transcript = holder.home.store.read()?.transcript(parent.id())?;
        let branch = match last {
            Some(number) => fork::branch_up_to(&transcript, number)?,
            None => transcript.branch(),
        };
        self.fork_branch(parent, &branch, cwd)
    }

    /// Forks a session up to the end of the turn that a prompt began.
    pub(crate) fn fork_after_turn(&self, parent: &Session, prompt: u32) -> Result<Session> {
        self.fork(parent, self.end_of_turn(parent.id(), prompt)?, None)
    }

    /// A session of the parent's agent. For an agent that we cannot write for, it is recorded here.
    pub(super) fn fork_branch(
        &self,
        parent: &Session,
        branch: &[&Message],
        cwd: Option<&Path>,
    ) -> Result<Session> {
        let holder = self.holder_of(parent.id())?;
        let forker = self.forker(&holder, parent, cwd);
        if !agents::restorer(parent.agent()).can_write() {
            return forker.record(branch);
        }
        let fork = forker.copy(branch)?;
        forker.install(&self.home.lock()?, fork)
    }

    /// A session of another agent, with as much of the active branch as fits in `budget` tokens.
    pub(super) fn convert(
        &self,
        parent: &Session,
        agent: Agent,
        budget: usize,
        cwd: Option<&Path>,
    ) -> Result<Session> {
        let holder = self.holder_of(parent.id())?;
        let transcript = holder.home.store.read()?.transcript(parent.id())?;
        let forker = self.forker(&holder, parent, cwd);
        let fork = forker.convert(&transcript.branch(), agent, budget)?;
        forker.install(&self.home.lock()?, fork)
    }

    fn forker<'a>(
        &'a self,
        holder: &'a Self,
        parent: &'a Session,
        cwd: Option<&'a Path>,
    ) -> Forker<'a> {
        Forker {
            home: &self.home,
            environment: &self.environment,
            source: &holder.home.store,
            parent,
            // A teammate's folder is on another machine, and is never gone to.
            cwd: cwd.or(parent.is_from_team().then_some(&self.environment.cwd)),
        }
    }
}
