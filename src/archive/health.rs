//! Checking an archive, saying what it holds of each agent, and repairing it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::meaning::ModelHealth;
use super::opening::Location;
use super::{Archive, Environment, Progress};
use crate::agents;
use crate::error::Result;
use crate::model::{Agent, Filter, Skipped, Timestamp};
use crate::ops::import::{self, Report, Scan};
use crate::ops::resume;
use crate::ops::retention::backup::last_backup;
use crate::ops::retention::check::examine;
pub(crate) use crate::ops::retention::check::{CheckDepth, Health};
use crate::ops::retention::repair::{self, Condition};
pub(crate) use crate::ops::retention::repair::{Salvage, Sources};
use crate::store::{Db, Depth};

/// What [`Archive::check`] found and did.
pub(crate) struct Checkup {
    pub database: PathBuf,
    pub bytes: u64,
    /// The databases that upgrades have left.
    pub old_copies: Vec<PathBuf>,
    pub health: Health,
    pub last_backup: Option<Timestamp>,
    /// Empty unless the archive is sound.
    pub agents: Vec<FoundAgent>,
    /// `None` unless the archive is sound, and a model was set up.
    pub model: Option<ModelHealth>,
    /// Whether a code rewind that a kill had cut short was taken back.
    pub undid_interrupted_rewind: bool,
    pub imported: Report,
}

/// An agent that has sessions in the archive, or a folder on this machine.
pub(crate) struct FoundAgent {
    pub agent: Agent,
    /// False for an agent that only a later release can read.
    pub is_known: bool,
    pub sessions: usize,
    pub roots: Vec<FoundRoot>,
    pub skipped: Skipped,
}

pub(crate) struct FoundRoot {
    pub path: PathBuf,
    /// How long the agent keeps history there, in words.
    pub retention: String,
}

/// What [`Archive::repair`] had to do.
pub(crate) enum Repair {
    /// Rebuilding the index and the totals was enough.
    Rebuilt,
    Salvaged(Salvage),
}

impl Repair {
    /// What could not be brought back, in words.
    pub fn losses(&self) -> Vec<String> {
        match self {
            Self::Rebuilt => Vec::new(),
            Self::Salvaged(salvage) => salvage.losses.iter().map(ToString::to_string).collect(),
        }
    }
}

impl Archive {
    /// Verifies the archive. A sound one also gets a thorough import, so that the user hears of
    /// every source that cannot be read.
    pub(crate) fn check(&self, depth: CheckDepth, progress: Progress) -> Result<Checkup> {
        let store = &self.home.store;
        let mut health = examine(store, depth)?;
        let mut undid_interrupted_rewind = false;
        let mut imported = Report::default();
        if health.is_sound() && !store.is_read_only() {
            let home = self.home.lock()?;
            self.finish_erasing(&home)?;
            undid_interrupted_rewind = resume::recover(&home)?;
            if self.imports_by_itself() {
                imported =
                    import::import_agents(&home, &self.environment, Scan::Thorough, progress)?;
            }
            if !imported.sessions.is_empty() {
                health = examine(store, depth)?;
            }
        }
        let db = store.read()?;
        let agents = if health.is_sound() {
            self.found_agents(&db)?
        } else {
            Vec::new()
        };
        let model = if health.is_sound() {
            self.model_health()?
        } else {
            None
        };
        Ok(Checkup {
            database: store.path().into(),
            // A damaged file may not tell its size, and its faults are still worth showing.
            bytes: store.bytes().unwrap_or_default(),
            old_copies: store.migration_copies()?,
            health,
            last_backup: last_backup(&db),
            agents,
            model,
            undid_interrupted_rewind,
            imported,
        })
    }

    /// Those of the registry in its order, then those that this build does not know.
    fn found_agents(&self, db: &Db) -> Result<Vec<FoundAgent>> {
        let is_known = |agent: Agent| agents::descriptor(agent).is_some();
        let mut roots = BTreeSet::new();
        if !self.is_throwaway() {
            roots.extend(self.agent_folders()?);
            roots.extend(
                db.roots()?
                    .into_iter()
                    .filter(|(agent, _)| !is_known(*agent)),
            );
        }
        let stored = db.sessions(&Filter::default(), Depth::Everything, None)?;
        let mut unknown: BTreeSet<_> = stored.iter().map(|session| session.agent()).collect();
        unknown.extend(roots.iter().map(|(agent, _)| *agent));
        unknown.retain(|agent| !is_known(*agent));

        let mut found = Vec::new();
        let registered = agents::all().map(|descriptor| descriptor.agent);
        for agent in registered.chain(unknown) {
            let mut skipped = Skipped::default();
            for session in stored.iter().filter(|session| session.agent() == agent) {
                skipped.add(&session.header.skipped);
            }
            let filter = Filter {
                agents: vec![agent],
                ..Filter::default()
            };
            let existing_roots = roots
                .iter()
                .filter(|(owner, path)| *owner == agent && path.exists())
                .map(|(_, path)| FoundRoot::of(agent, path));
            found.push(FoundAgent {
                agent,
                is_known: is_known(agent),
                sessions: db.session_rows(&filter, Depth::Conversations)?.len(),
                roots: existing_roots.collect(),
                skipped,
            });
        }
        found.retain(|agent| agent.sessions > 0 || !agent.roots.is_empty());
        Ok(found)
    }

    /// Rebuilds what is derived. Only a database that is then still damaged is moved aside, and a
    /// new one gets what can be read from it.
    ///
    /// Both steps happen under one lock, so that a second repair cannot move the new one aside.
    pub(crate) fn repair(
        location: &Location,
        environment: &Environment,
        sources: Sources,
    ) -> Result<Repair> {
        let database = &location.database;
        let lock = repair::lock(database)?;
        match repair::rebuild(&lock, database)? {
            Condition::Sound => Ok(Repair::Rebuilt),
            Condition::Damaged => {
                let config = location.config()?;
                let salvage = repair::salvage(lock, database, config, environment, sources)?;
                Ok(Repair::Salvaged(salvage))
            }
        }
    }
}

impl FoundRoot {
    fn of(agent: Agent, path: &Path) -> Self {
        let retention = match agents::descriptor(agent) {
            Some(descriptor) => descriptor.reader.retention(agent, path).description,
            None => "not read by this release".into(),
        };
        Self {
            path: path.into(),
            retention,
        }
    }
}
