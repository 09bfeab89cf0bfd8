//! Putting sessions' original files back where their agents look for them.

use std::path::Path;

use super::Archive;
use crate::error::Result;
use crate::model::Session;
use crate::ops::resume::launch;
use crate::ops::resume::restore::{self, Target};
pub(crate) use crate::ops::resume::restore::{Entry, Generation, Step};

/// What a restore would do.
pub(crate) struct RestorePlan {
    sessions: Vec<(Session, restore::Plan)>,
}

impl RestorePlan {
    pub fn files(&self) -> impl Iterator<Item = &Entry> {
        self.sessions.iter().flat_map(|(_, plan)| &plan.entries)
    }

    /// How many files take this step.
    pub fn count(&self, step: Step) -> usize {
        self.files().filter(|entry| entry.step == step).count()
    }

    /// The sessions that are rows in an agent's database.
    pub fn in_databases(&self) -> impl Iterator<Item = &Session> {
        self.sessions.iter().flat_map(|(_, plan)| &plan.in_database)
    }
}

impl Archive {
    /// `into` is a folder to lay the files out in as in a home, in place of the agents' own.
    pub(crate) fn plan_restore(
        &self,
        wanted: &[String],
        into: Option<&Path>,
        generation: Generation,
    ) -> Result<RestorePlan> {
        let into = into.map(|folder| self.environment.resolve(folder));
        let target = Target {
            into: into.as_deref(),
            cwd: None,
            generation,
        };
        let mut sessions = Vec::new();
        for name in wanted {
            let session = self.find_loosely(name)?;
            let plan = restore::plan(&self.home, &self.environment, &session, target)?;
            sessions.push((session, plan));
        }
        Ok(RestorePlan { sessions })
    }

    /// Writes all but the blocked files, and returns the step that was taken for each of the plan's
    /// files. It only reads the archive, so it takes no lock.
    pub(crate) fn restore(&self, plan: &RestorePlan) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (session, plan) in &plan.sessions {
            let applied = plan.apply(&self.home)?;
            steps.extend(applied.steps);
            for rows in applied.rows {
                launch::hand_over(&self.home, &self.environment, session, rows, None)?;
            }
        }
        Ok(steps)
    }
}
