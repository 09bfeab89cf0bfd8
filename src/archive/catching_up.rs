//! What comes before a request: the import that gives the answer the latest messages, and the end
//! of any erasing that was interrupted.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Archive, Progress};
use crate::error::{Error, Result};
use crate::home::LockedHome;
use crate::model::Agent;
pub(crate) use crate::ops::import::Report;
use crate::ops::import::{self, Scan};
#[cfg(feature = "cli")]
use crate::ops::{redact, retention::scrub};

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
        if self.home.store.is_read_only() || !(self.imports_by_itself() || self.owes_scrub()) {
            return CatchUp::NotWanted;
        }
        let imported = match self.home.try_lock() {
            Ok(Some(home)) => self.catch_up_locked(&home, progress),
            Ok(None) if self.imports_by_itself() => return CatchUp::Busy,
            Ok(None) => return CatchUp::NotWanted,
            Err(error) => Err(error),
        };
        match imported {
            Ok(report) => CatchUp::Done(Box::new(report)),
            Err(error) => CatchUp::Failed(error),
        }
    }

    /// A database that cannot answer this fails the request itself, with a better message.
    fn owes_scrub(&self) -> bool {
        self.home.store.connection().is_ok_and(|db| {
            matches!(db.owed_scrub(), Ok(Some(_)))
                || matches!(db.has_unapplied_redactions(), Ok(true))
        })
    }

    /// Finishes an erasure or a redaction that was interrupted, if there is one.
    #[cfg(feature = "cli")]
    pub(super) fn finish_erasing(&self, home: &LockedHome) -> Result<()> {
        self.finish_erasing_in_files(home)?;
        redact::finish(home)?;
        scrub::finish(home)?;
        Ok(())
    }

    /// Only the command can erase or redact, so a build without it leaves that to the command.
    #[cfg(not(feature = "cli"))]
    pub(super) fn finish_erasing(&self, _: &LockedHome) -> Result<()> {
        Ok(())
    }

    /// The part of [`Self::finish_erasing`] that must come before the trash is read.
    #[cfg(feature = "cli")]
    pub(super) fn finish_erasing_in_files(&self, home: &LockedHome) -> Result<()> {
        scrub::clear_files(home)?;
        Ok(())
    }

    fn catch_up_locked(&self, home: &LockedHome, progress: Progress) -> Result<Report> {
        // A scrub that fails, as on a disk with no room for it, must not keep new messages out.
        let erasing = self.finish_erasing(home);
        let mut report = match self.auto_import {
            AutoImport::On => self.import_what_changed(home, progress)?,
            AutoImport::Off => Report::default(),
        };
        report.failures.extend(erasing.err());
        Ok(report)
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
        let report = self.catch_up_locked(&home, progress)?;
        Ok((home, report))
    }

    /// The folders in which agents' files are looked for, whether or not they exist.
    pub(crate) fn agent_folders(&self) -> Result<BTreeSet<(Agent, PathBuf)>> {
        import::known_roots(&self.home, &self.environment)
    }

    /// To tell a person where nothing was found: each agent's usual folder, and the others that
    /// are there or that the config names.
    pub(crate) fn folders_worth_naming(&self) -> Result<Vec<(Agent, PathBuf)>> {
        let user_home = self.environment.user_home();
        let variable = |name: &str| self.environment.variable(name);
        let is_alternative = |agent: Agent, folder: &PathBuf| {
            let roots = crate::agents::place(agent)
                .map(|place| place.roots(user_home.as_deref(), &variable));
            roots.iter().flatten().skip(1).any(|root| root == folder)
        };
        let mut folders = Vec::from_iter(self.agent_folders()?);
        folders.retain(|(agent, folder)| folder.exists() || !is_alternative(*agent, folder));
        folders.sort_by_key(|(agent, _)| Agent::known().position(|known| known == *agent));
        Ok(folders)
    }
}
