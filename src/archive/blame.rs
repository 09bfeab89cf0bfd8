//! Which conversations are behind a file, some of its lines or a commit, and why.

use std::path::Path;

use super::Archive;
use crate::agents::tools::ToolGroup;
use crate::error::Result;
use crate::model::Filter;
use crate::ops::blame;
pub(crate) use crate::ops::blame::{Cause, Evidence, Grounds, LineRange, Target};
use crate::ops::unrecorded::agents_without;

impl Archive {
    /// A sentence that names the agents within the filter whose edits cannot be known.
    pub(crate) fn blame_caveat(&self, filter: &Filter) -> Result<Option<String>> {
        let agents = agents_without(&self.home.store.read()?, filter, ToolGroup::Edit)?;
        let names = agents.join(", ");
        Ok((!agents.is_empty()).then(|| format!("No edits are recorded by: {names}.")))
    }

    /// What is meant by `PATH`, `PATH:LINE` or `PATH:A-B`.
    pub(crate) fn blame_target(&self, typed: &Path) -> Result<Target> {
        Target::of_path(&self.environment, typed)
    }

    /// The prompts behind a target: for a file the newest first, and otherwise the best.
    pub(crate) fn blame(&self, target: &Target, filter: &Filter) -> Result<Vec<Cause>> {
        let mut causes = blame::of(&self.home.store.read()?, &self.environment, target, filter)?;
        self.add_team_causes(&mut causes, target, filter)?;
        Ok(causes)
    }
}
