//! What was done in a period.

use super::Archive;
use crate::error::Result;
use crate::model::Filter;
use crate::ops::journal;
pub(crate) use crate::ops::journal::{Entry, Work};

impl Archive {
    /// An entry for each local day and project, oldest first.
    pub(crate) fn journal(&self, filter: &Filter) -> Result<Vec<Entry>> {
        journal::journal(&self.home.store.read()?, filter)
    }
}
