//! Pruning and deleting. The agents' own files are never touched.

use std::collections::BTreeSet;

use super::Archive;
use crate::agents;
use crate::error::{Error, Result};
use crate::home::LockedHome;
use crate::model::{Filter, Session, SessionId};
pub(crate) use crate::ops::retention::policy::{Policy, Verdict};
pub(crate) use crate::ops::retention::remove::{Disposal, Removed};
use crate::ops::retention::remove::{erase, is_pinned, remove};
pub(crate) use crate::ops::retention::trash::KEPT_DAYS;
use crate::ops::retention::trash_contents;
pub(crate) use crate::store::Reach;
use crate::store::{Depth, Removal};

/// Of a session that is gone there is only the id to show, so a shorter start of it is too easily
/// another's. Tables show this many digits.
const SHORTEST_ID_OF_GONE: usize = 8;

/// What a request does while another process holds the archive's lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhenBusy {
    Wait,
    /// Fails with [`crate::ErrorKind::Busy`], for a front end that must stay responsive.
    Refuse,
}

/// What [`Archive::delete`] would remove.
pub(crate) struct DeletionPlan {
    pub sessions: Vec<Session>,
    /// Sessions that are in the trash already. Only a plan to erase has any.
    pub in_trash: Vec<SessionId>,
    /// Sessions of which only a tombstone is left, though their bytes may be. Only a plan to erase
    /// has any.
    pub gone: Vec<SessionId>,
    pub disposal: Disposal,
    /// How far erasing goes. A move to the trash is always local.
    pub reach: Reach,
}

impl DeletionPlan {
    /// The plan that moves one session, with its sub-agents, to the trash.
    pub fn to_trash(session: Session) -> Self {
        Self {
            sessions: vec![session],
            in_trash: Vec::new(),
            gone: Vec::new(),
            disposal: Disposal::Trash,
            reach: Reach::Here,
        }
    }

    /// All its sessions, each once.
    pub fn ids(&self) -> BTreeSet<SessionId> {
        let mut ids: BTreeSet<_> = self.sessions.iter().map(Session::id).collect();
        ids.extend(&self.in_trash);
        ids.extend(&self.gone);
        ids
    }
}

/// What [`Archive::prune`] would remove, and why the rest stays.
pub(crate) struct PrunePlan {
    pub verdict: Verdict,
    pub disposal: Disposal,
}

impl Archive {
    /// Judges the top-level sessions that pass the filter.
    pub(crate) fn plan_prune(
        &self,
        filter: &Filter,
        policy: Policy,
        disposal: Disposal,
    ) -> Result<PrunePlan> {
        let db = self.home.store.read()?;
        let sessions = db.sessions(filter, Depth::TopLevel, None)?;
        // A session whose pins cannot be read stays.
        let verdict = policy.judge(sessions, |session| is_pinned(&db, session).unwrap_or(true));
        Ok(PrunePlan { verdict, disposal })
    }

    /// Removes the plan's sessions, but for those that have changed or were pinned since.
    ///
    /// `save_first` runs under the same lock, and if it fails, nothing is removed.
    pub(crate) fn prune(
        &self,
        plan: &PrunePlan,
        save_first: impl FnOnce(&[Session]) -> Result<()>,
    ) -> Result<Removed> {
        let home = self.home.lock()?;
        save_first(&plan.verdict.going)?;
        remove(&home, &plan.verdict.going, Removal::Prune, plan.disposal)
    }

    /// Finds the sessions that go by these ids, starts of ids or exact names.
    pub(crate) fn plan_deletion(
        &self,
        wanted: &[String],
        disposal: Disposal,
        reach: Reach,
    ) -> Result<DeletionPlan> {
        let mut plan = DeletionPlan {
            sessions: Vec::new(),
            in_trash: Vec::new(),
            gone: Vec::new(),
            disposal,
            reach,
        };
        for name in wanted {
            match self.find(name) {
                Ok(session) => {
                    if !plan.sessions.iter().any(|other| other.id() == session.id()) {
                        plan.sessions.push(session);
                    }
                }
                Err(Error::NotFound(_)) => self.add_removed(&mut plan, name.trim())?,
                Err(other) => return Err(other),
            }
        }
        Ok(plan)
    }

    /// Adds to the plan a session that has already left the archive.
    fn add_removed(&self, plan: &mut DeletionPlan, name: &str) -> Result<()> {
        let in_trash = self.find_trashed(name)?;
        let gone = self.find_gone(name)?;
        match (plan.disposal, &in_trash[..], &gone[..]) {
            (Disposal::Erase, [id], _) => plan.in_trash.push(*id),
            (Disposal::Erase, [], [id]) => plan.gone.push(*id),
            (Disposal::Trash, [_], _) => {
                let problem = format!("{name} is in the trash");
                return Err(Error::conflict(problem, "--permanent erases it"));
            }
            _ => {
                return Err(Error::not_found(
                    Error::NotFound(name.into()).to_string(),
                    "delete takes an id or an exact name, as `sessions list` shows them",
                ));
            }
        }
        Ok(())
    }

    /// A sub-agent's id may start with its supervisor's, so one is taken only where no session
    /// above it fits.
    fn find_trashed(&self, name: &str) -> Result<Vec<SessionId>> {
        if name.is_empty() {
            return Ok(Vec::new());
        }
        let mut headers = trash_contents::headers(&self.home)?;
        headers.retain(|header| trash_contents::goes_by(header, name));
        let mut found: BTreeSet<_> = headers.iter().map(|header| header.id).collect();
        let fitting = found.clone();
        for header in &headers {
            if header.supervisor().is_some_and(|id| fitting.contains(&id)) {
                found.remove(&header.id);
            }
        }
        Ok(found.into_iter().collect())
    }

    /// A tombstone holds no name, so only our id or the agent's whole id finds it.
    fn find_gone(&self, name: &str) -> Result<Vec<SessionId>> {
        let db = self.home.store.read()?;
        let mut found = Vec::new();
        if name.len() >= SHORTEST_ID_OF_GONE {
            found = db.removed_with_prefix(name)?;
        }
        for descriptor in agents::all() {
            let id = SessionId::derive(descriptor.agent, name);
            if db.tombstone(id)?.is_some() {
                found.push(id);
            }
        }
        Ok(found)
    }

    /// Removes the plan's sessions. No later import brings them back unasked.
    pub(crate) fn delete(&self, plan: &DeletionPlan, when_busy: WhenBusy) -> Result<Removed> {
        let home = self.lock_for_removal(when_busy)?;
        match plan.disposal {
            Disposal::Trash => remove(&home, &plan.sessions, Removal::Delete, Disposal::Trash),
            Disposal::Erase => erase(&home, &Vec::from_iter(plan.ids()), plan.reach),
        }
    }

    fn lock_for_removal(&self, when_busy: WhenBusy) -> Result<LockedHome<'_>> {
        match when_busy {
            WhenBusy::Wait => self.home.lock(),
            WhenBusy::Refuse => self
                .home
                .try_lock()?
                .ok_or_else(|| Error::busy("an import is running", "try again in a moment")),
        }
    }
}
