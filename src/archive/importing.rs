//! Imports that were asked for. An import only adds, so it has no plan.

use std::path::{Path, PathBuf};

use super::{Archive, Progress};
use crate::error::{Error, Result};
use crate::model::{Filter, SessionId};
pub(crate) use crate::ops::import::Ownership;
use crate::ops::import::{self, Report, Scan};
use crate::store::Depth;

/// Whose the sessions are that [`Archive::import`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImportAs {
    /// The user's own. They merge with the user's sessions, and may be resumed and rewound. What a
    /// backup holds as someone else's stays so.
    Own,
    /// Someone else's. They are listed and searched, but get ids of their own and never change a
    /// session of the user's.
    Foreign,
}

/// What [`Archive::import`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct ImportReport {
    /// The sessions that are new or changed, sub-agents included, in the order of their ids.
    pub sessions: Vec<SessionId>,
    /// How many messages are new.
    pub messages: u64,
    /// The paths that could not be read, or not whole. All the rest was imported.
    pub failures: Vec<Error>,
}

/// What a front end can have imported.
pub(crate) enum ImportRequest<'a> {
    /// The agents' folders, with the files that were refused before.
    Agents,
    Paths(&'a [PathBuf], Ownership),
    /// The stored originals, with this release's readers.
    Originals,
}

/// The outcome of an [`ImportRequest`].
pub(crate) struct Imported {
    pub report: Report,
    /// How many top-level sessions the archive now holds.
    pub total: usize,
}

impl Archive {
    /// Imports transcripts, folders of them, copied home folders, exports and backups.
    ///
    /// The files are only read, and importing them again changes nothing. A session among them that
    /// was pruned or deleted comes back. The call waits for any other import into this archive.
    ///
    /// The library does not read the environment, so `~` is not expanded, here or in the config's
    /// `exclude_projects`.
    ///
    /// ```
    /// use sessions::{Archive, ImportAs};
    ///
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let folder = tempfile::tempdir()?;
    /// let chat = folder.path().join("chat.json");
    /// let messages = r#"[{"role": "user", "content": "Why does the pool leak?"},
    ///                    {"role": "assistant", "content": "A guard is never dropped."}]"#;
    /// std::fs::write(&chat, messages)?;
    ///
    /// let archive = Archive::open(folder.path().join("archive"))?;
    /// let report = archive.import([&chat], ImportAs::Own)?;
    /// assert!(report.failures.is_empty());
    /// assert_eq!(archive.history(report.sessions[0])?.len(), 2);
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// Only when the archive itself cannot be used. A path that cannot be read is one of the
    /// report's [`failures`](ImportReport::failures).
    pub fn import(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        import_as: ImportAs,
    ) -> Result<ImportReport> {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        let ownership = match import_as {
            ImportAs::Own => Ownership::Mine,
            ImportAs::Foreign => Ownership::Foreign,
        };
        let request = ImportRequest::Paths(&paths, ownership);
        let report = self.run_import(request, &|_, _| {})?.report;
        let mut sessions: Vec<_> = report.sessions.into_iter().collect();
        sessions.sort();
        Ok(ImportReport {
            sessions,
            messages: report.messages,
            failures: report.failures,
        })
    }

    pub(crate) fn run_import(
        &self,
        request: ImportRequest,
        progress: Progress,
    ) -> Result<Imported> {
        let home = self.home.lock()?;
        let erasing = self.finish_erasing(&home);
        let environment = &self.environment;
        let mut report = match request {
            ImportRequest::Agents => {
                import::import_agents(&home, environment, Scan::Thorough, progress)?
            }
            ImportRequest::Paths(paths, ownership) => {
                import::import_paths(&home, environment, paths, ownership, progress)?
            }
            ImportRequest::Originals => import::reparse(&home, environment, progress)?,
        };
        import::refresh(&home, environment, None, progress, &mut report)?;
        // A backup may have brought redactions.
        let erasing = erasing.and_then(|()| self.finish_erasing(&home));
        report.failures.extend(erasing.err());
        home.store.roll_up();
        home.store.empty_wal_if_large()?;
        let db = home.store.read()?;
        let total = db
            .session_rows(&Filter::default(), Depth::Conversations)?
            .len();
        Ok(Imported { report, total })
    }

    /// Like [`Archive::catch_up`], but waits for any other importer and fails if the import does.
    /// It comes before a prune, a backup or a sync, which should not act on an old picture.
    pub(crate) fn catch_up_fully(&self, progress: Progress) -> Result<Report> {
        let (home, report) = self.lock_and_catch_up(progress)?;
        home.store.empty_wal_if_large()?;
        Ok(report)
    }

    /// The foreign copies of the sessions that an import brought in as the user's own. Such a copy
    /// never merges into the user's, and may hold more than it, so only the user removes it.
    pub(crate) fn foreign_copies(&self, report: &Report) -> Result<Vec<SessionId>> {
        let mut copies = Vec::new();
        for session in self.list(&Filter::default())? {
            let own_id = session.id().with_foreign(false);
            if session.is_foreign() && report.sessions.contains(&own_id) {
                copies.push(session.id());
            }
        }
        Ok(copies)
    }

    /// True if the report counts sessions that lists, and so [`Imported::total`], leave out.
    pub(crate) fn counts_unlisted(&self, report: &Report) -> Result<bool> {
        let db = self.home.store.read()?;
        for id in report.sessions.union(&report.reread) {
            if let Some(session) = db.find_session(*id)?
                && !session.is_conversation()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
