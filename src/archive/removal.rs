//! Pruning and deleting. The agents' own files are never touched.

use super::Archive;
use crate::error::{Error, Result};
use crate::home::LockedHome;
use crate::model::{Filter, Session, SessionId};
pub(crate) use crate::ops::retention::policy::{Policy, Verdict};
pub(crate) use crate::ops::retention::remove::{Disposal, Removed};
use crate::ops::retention::remove::{erase_from_trash, is_pinned, remove};
use crate::ops::retention::trash;
pub(crate) use crate::ops::retention::trash::KEPT_DAYS;
use crate::store::{Depth, Removal};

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
    pub disposal: Disposal,
}

impl DeletionPlan {
    /// The plan that moves one session, with its sub-agents, to the trash.
    pub fn to_trash(session: Session) -> Self {
        Self {
            sessions: vec![session],
            in_trash: Vec::new(),
            disposal: Disposal::Trash,
        }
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
    ) -> Result<DeletionPlan> {
        let mut sessions: Vec<Session> = Vec::new();
        let mut in_trash = Vec::new();
        for name in wanted {
            match self.find(name) {
                Ok(session) => {
                    if !sessions.iter().any(|other| other.id() == session.id()) {
                        sessions.push(session);
                    }
                }
                Err(Error::NotFound(_)) => in_trash.push(self.find_trashed(name, disposal)?),
                Err(other) => return Err(other),
            }
        }
        Ok(DeletionPlan {
            sessions,
            in_trash,
            disposal,
        })
    }

    fn find_trashed(&self, name: &str, disposal: Disposal) -> Result<SessionId> {
        match trash::find_sessions(&self.home, name)?[..] {
            [id] if disposal == Disposal::Erase => Ok(id),
            [_] => Err(Error::conflict(
                format!("{name} is in the trash"),
                "--permanent erases it",
            )),
            _ => Err(Error::not_found(
                Error::NotFound(name.into()).to_string(),
                "delete takes an id or an exact name, as `sessions list` shows them",
            )),
        }
    }

    /// Removes the plan's sessions. No later import brings them back unasked.
    pub(crate) fn delete(&self, plan: &DeletionPlan, when_busy: WhenBusy) -> Result<Removed> {
        let home = self.lock_for_removal(when_busy)?;
        let mut removed = remove(&home, &plan.sessions, Removal::Delete, plan.disposal)?;
        if !plan.in_trash.is_empty() {
            let survivors = erase_from_trash(&home, &plan.in_trash)?;
            removed.survivors.extend(survivors);
            removed.sessions += plan.in_trash.len();
        }
        Ok(removed)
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
