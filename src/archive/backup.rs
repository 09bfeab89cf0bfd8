//! Making backups. Importing one brings its sessions back.

use std::num::NonZeroUsize;
use std::path::Path;

use super::Archive;
use crate::error::Result;
pub(crate) use crate::ops::retention::backup::{Backup, BackupPlan};

impl Archive {
    /// With `keep`, only so many of this archive's newest backups will stay in the folder.
    pub(crate) fn plan_backup(
        &self,
        folder: &Path,
        keep: Option<NonZeroUsize>,
    ) -> Result<BackupPlan> {
        BackupPlan::new(&self.home, self.environment.resolve(folder), keep)
    }

    /// Writes and verifies the copy, and only then removes older ones.
    pub(crate) fn back_up(&self, plan: &BackupPlan) -> Result<Backup> {
        plan.apply(&self.home)
    }
}
