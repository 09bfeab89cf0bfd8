//! Copying, shrinking and verifying the file.

use std::path::{Path, PathBuf};

use super::migrate::COPY_SUFFIX;
use super::texts::verified;
use super::writer::{RECOUNT, TOTALS};
use super::{Db, FactReader, SessionRow, Store, Writer};
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::{Agent, ForkStyle};

impl Store {
    /// Writes a consistent, verified copy, while others may write.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let staged = files::stage(path)?;
        let name = std::path::absolute(staged.path()).at(path)?;
        self.connection()?
            .execute("VACUUM INTO ?", [name.to_string_lossy()])?;
        if let Some(fault) = Self::open_read_only(staged.path())?
            .connection()?
            .structure_faults()?
            .pop()
        {
            return Err(Error::Damaged(format!(
                "its copy fails the check ({fault})"
            )));
        }
        files::publish(staged, path)
    }

    /// The copies that were made before migrations.
    pub fn migration_copies(&self) -> Result<Vec<PathBuf>> {
        let prefix = format!("{}{COPY_SUFFIX}", files::name_of(&self.path));
        let mut copies = files::list(files::folder_of(&self.path))?;
        copies.retain(|path| files::name_of(path).starts_with(&prefix));
        Ok(copies)
    }

    /// The size of the file once the WAL is folded in.
    pub fn bytes(&self) -> Result<u64> {
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        Ok(self.connection()?.value(sql, [])?.unwrap_or(0))
    }

    /// Gives free pages back to the disk.
    pub fn shrink(&self) -> Result<()> {
        let db = self.connection()?;
        // Removed texts stay in the index as marks until its segments merge. Merging all pays once there are many.
        let sql = "SELECT (SELECT freelist_count FROM pragma_freelist_count) * 20 > page_count FROM pragma_page_count";
        if db.value(sql, [])? == Some(true) {
            db.execute("INSERT INTO terms (terms) VALUES ('optimize')", [])?;
        }
        db.each("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        // Best effort: the next checkpoint finishes what a reader holds up.
        db.truncate_wal(std::time::Duration::from_secs(2)).map(drop)
    }

    /// Rewrites index and file, so that no byte of what was removed is left. False if a reader keeps the old WAL.
    pub fn scrub(&self) -> Result<bool> {
        let db = self.connection()?;
        db.execute("INSERT INTO terms (terms) VALUES ('optimize')", [])?;
        db.0.execute_batch("VACUUM")?;
        db.truncate_wal(std::time::Duration::from_secs(60))
    }
}

impl Db {
    fn truncate_wal(mut self, patience: std::time::Duration) -> Result<bool> {
        self.0.busy_timeout(patience)?;
        let start = std::time::Instant::now();
        // Another process's checkpoint makes this one return at once, whatever the timeout.
        let outcome = loop {
            match self.value::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", []) {
                Ok(Some(true)) if start.elapsed() < patience => {
                    std::thread::sleep(std::time::Duration::from_millis(10))
                }
                other => break other,
            }
        };
        super::wait_patiently(&mut self.0)?;
        Ok(outcome? != Some(true))
    }

    /// Damage to the file's own structure, and to that of the index.
    pub fn structure_faults(&self) -> Result<Vec<String>> {
        let mut faults: Vec<String> = self.values("PRAGMA integrity_check(5)", [])?;
        faults.retain(|line| line != "ok");
        Ok(faults)
    }

    /// Rows that refer to rows that are gone. Only a backup has what is missing.
    pub fn broken_references(&self) -> Result<u64> {
        Ok(self
            .value("SELECT count(*) FROM pragma_foreign_key_check", [])?
            .unwrap_or(0))
    }

    /// Where what is derived disagrees with what it is derived from.
    pub fn derived_faults(&self) -> Result<Vec<String>> {
        let count = |sql: &str| Ok::<_, Error>(self.value::<u64>(sql, [])?.unwrap_or(0));
        let unindexed =
            count("SELECT count(*) FROM texts WHERE id NOT IN (SELECT id FROM terms_docsize)")?;
        let stale =
            count("SELECT count(*) FROM terms_docsize WHERE id NOT IN (SELECT id FROM texts)")?;
        let miscounted = count(&format!(
            "SELECT count(*) FROM sessions WHERE ({TOTALS}) <> ({RECOUNT})"
        ))?;
        let (mut facts, mut misplaced) = (FactReader::new(self), 0);
        self.each(
            "SELECT text, session FROM messages INDEXED BY messages_by_text ORDER BY text",
            [],
            |row| {
                let session: SessionRow = row.get(1)?;
                misplaced += u64::from(
                    !facts
                        .get(row.get(0)?)?
                        .is_some_and(|facts| facts.shared || facts.session == session),
                );
                Ok(())
            },
        )?;
        let faults = [
            (unindexed, "texts are missing from the index"),
            (stale, "index entries have no text"),
            (misplaced, "messages are not where the index says"),
            (miscounted, "sessions have wrong totals"),
        ];
        Ok(faults
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, fault)| format!("{count} {fault}"))
            .collect())
    }

    /// How many texts cannot be read or do not match their hash.
    pub fn altered_texts(&self) -> Result<u64> {
        let mut altered = 0;
        self.each("SELECT class, body, hash FROM texts", [], |row| {
            altered += u64::from(verified(row, 0).is_err());
            Ok(())
        })?;
        Ok(altered)
    }
}

impl Writer {
    /// Rebuilds everything that is derived.
    pub fn repair(&mut self, style_of: fn(Agent) -> ForkStyle) -> Result<()> {
        self.begin()?;
        self.db.0.execute_batch("REINDEX")?;
        self.rebuild_index()?;
        for row in self.values("SELECT row FROM sessions WHERE listed", [])? {
            self.mark_for_recount(row)?;
        }
        self.execute("UPDATE sessions SET linked = 0", [])?;
        self.link_new_sessions(style_of)
    }
}
