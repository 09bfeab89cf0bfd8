//! Finding the credentials that were pasted into conversations.

use super::Archive;
use crate::error::Result;
use crate::model::Filter;
use crate::ops::retention::secrets;
pub(crate) use crate::ops::retention::secrets::{Finding, IN_TITLE};

impl Archive {
    /// Every secret of a known shape in the sessions that pass the filter, masked.
    pub(crate) fn find_secrets(&self, filter: &Filter) -> Result<Vec<Finding>> {
        secrets::find(&self.home.store.read()?, filter)
    }
}
