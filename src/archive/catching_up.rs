//! The import that comes before a request, so that the answer holds the latest messages.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Archive, Progress};
use crate::error::{Error, Result};
use crate::home::LockedHome;
use crate::model::Agent;
pub(crate) use crate::ops::import::Report;
use crate::ops::import::{self, Scan};

/// After an upgrade, how long one request waits for older sessions to be read again. The next
/// request goes on from there.
const REFRESH_PER_REQUEST: Duration = Duration::from_secs(10);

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
        let imported = match self.home.try_lock() {
            Ok(Some(home)) => self.import_what_changed(&home, progress),
            Ok(None) => return CatchUp::Busy,
            Err(error) => Err(error),
        };
        match imported {
            Ok(report) => CatchUp::Done(Box::new(report)),
            Err(error) => CatchUp::Failed(error),
        }
    }

    fn import_what_changed(&self, home: &LockedHome, progress: Progress) -> Result<Report> {
        let mut report = import::import_agents(home, &self.environment, Scan::CatchUp, progress)?;
        let deadline = Instant::now() + REFRESH_PER_REQUEST;
        import::refresh(
            home,
            &self.environment,
            Some(deadline),
            progress,
            &mut report,
        )?;
        Ok(report)
    }

    /// Waits for any other importer and then imports, for requests that must not act on an old
    /// picture.
    pub(super) fn lock_and_catch_up(&self, progress: Progress) -> Result<(LockedHome<'_>, Report)> {
        let home = self.home.lock()?;
        let report = match self.auto_import {
            AutoImport::On => self.import_what_changed(&home, progress)?,
            AutoImport::Off => Report::default(),
        };
        Ok((home, report))
    }

    /// The folders in which agents' files are looked for, whether or not they exist.
    pub(crate) fn agent_folders(&self) -> Result<BTreeSet<(Agent, PathBuf)>> {
        import::known_roots(&self.home, &self.environment)
    }
}
