//! The import that comes before a request, so that the answer holds the latest messages.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Archive, Progress};
use crate::error::{Error, Result};
use crate::home::LockedHome;
use crate::model::Agent;
pub(crate) use crate::ops::import::Report;
use crate::ops::import::{self, Scan};

/// Whether an archive imports what changed in the agents' folders without being asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AutoImport {
    On,
    Off,
}

/// How a catch-up went. What is stored can be read in every case.
pub(crate) enum CatchUp {
    /// This archive does not import by itself, or cannot be written.
    NotWanted,
    Done(Box<Report>),
    /// Another process is importing, so the newest messages may be missing.
    Busy,
    Failed(Error),
}

impl Archive {
    pub(crate) fn imports_by_itself(&self) -> bool {
        self.auto_import == AutoImport::On
    }

    /// Imports what changed in the agents' folders, unless that would mean waiting.
    pub(crate) fn catch_up(&self, progress: Progress) -> CatchUp {
        if !self.imports_by_itself() || self.home.store.is_read_only() {
            return CatchUp::NotWanted;
        }
        match import::catch_up(&self.home, &self.environment, Scan::CatchUp, progress) {
            Ok(Some(report)) => CatchUp::Done(Box::new(report)),
            Ok(None) => CatchUp::Busy,
            Err(error) => CatchUp::Failed(error),
        }
    }

    /// Waits for any other importer and then imports, for requests that must not act on an old
    /// picture.
    pub(crate) fn lock_and_catch_up(&self, progress: Progress) -> Result<(LockedHome<'_>, Report)> {
        let home = self.home.lock()?;
        let report = match self.auto_import {
            AutoImport::On => {
                import::import_agents(&home, &self.environment, Scan::CatchUp, progress)?
            }
            AutoImport::Off => Report::default(),
        };
        Ok((home, report))
    }

    /// The folders in which agents' files are looked for, whether or not they exist.
    pub(crate) fn agent_folders(&self) -> Result<BTreeSet<(Agent, PathBuf)>> {
        import::known_roots(&self.home, &self.environment)
    }
}
