//! Which conversations changed a file, and why.

use std::path::Path;

use super::Archive;
use crate::error::Result;
use crate::model::Filter;
use crate::ops::blame;
pub(crate) use crate::ops::blame::Cause;

impl Archive {
    /// The prompts that led to changes of a file, newest first. `path` may be the end of a path.
    pub(crate) fn blame(&self, path: &Path, filter: &Filter) -> Result<Vec<Cause>> {
        blame::blame(&self.home.store.read()?, &self.environment, path, filter)
    }
}
