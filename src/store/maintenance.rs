//! Copying, shrinking and verifying the file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::migrate::{COPY_SUFFIX, VERSION};
use super::totals::{TOTALS, recount};
use super::{Db, FactReader, SessionRow, Store, Writer};
use crate::error::{At, Error, Result};
use crate::files;
use crate::model::{Agent, ForkStyle};

/// How long readers may hold up the emptying of the WAL: briefly when that only saves space, and
/// longer when it erases what was removed.
const SHRINK_PATIENCE: Duration = Duration::from_secs(2);
const SCRUB_PATIENCE: Duration = Duration::from_secs(60);

impl Store {
    /// Writes a consistent copy, while others may write. Only its structure is verified.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let staged = files::stage(path)?;
        let name = std::path::absolute(staged.path()).at(path)?;
        self.connection()?
            .execute("VACUUM INTO ?", [name.to_string_lossy()])?;
        let mut faults = Self::open_read_only(staged.path())?
            .connection()?
            .structure_faults()?;
        if let Some(fault) = faults.pop() {
            return Err(Error::Damaged(format!(
                "its copy fails the check ({fault})"
            )));
        }
        files::publish(staged, path)
    }

    /// Where the database at `path` is copied before it is migrated to this build's format.
    pub fn copy_before_migration(path: &Path) -> PathBuf {
        files::with_suffix(path, &format!("{COPY_SUFFIX}{VERSION}"))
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
        // Removed texts stay in the index as marks until its segments merge. Merging all pays once
        // there are many, which is taken to be when much of the file is free.
        if db.has_much_free_space()? {
            db.merge_index_segments()?;
        }
        db.release_free_pages()?;
        // If a reader holds this up, the next checkpoint finishes it.
        db.empty_wal(SHRINK_PATIENCE)?;
        Ok(())
    }

    /// Rewrites index and file, so that no byte of what was removed is left. False if a reader
    /// keeps the old WAL.
    pub fn scrub(&self) -> Result<bool> {
        let db = self.connection()?;
        db.merge_index_segments()?;
        db.0.execute_batch("VACUUM")?;
        db.empty_wal(SCRUB_PATIENCE)
    }
}

impl Db {
    /// True when a twentieth of the file is free.
    fn has_much_free_space(&self) -> Result<bool> {
        let sql = "SELECT (SELECT freelist_count FROM pragma_freelist_count) * 20 > page_count
                   FROM pragma_page_count";
        Ok(self.value(sql, [])? == Some(true))
    }

    fn release_free_pages(&self) -> Result<()> {
        // This frees one page for each row that is read.
        self.each("PRAGMA incremental_vacuum", [], |_| Ok(()))
    }

    fn merge_index_segments(&self) -> Result<()> {
        self.execute("INSERT INTO terms (terms) VALUES ('optimize')", [])?;
        Ok(())
    }

    /// Damage to the file's own structure, and to that of the index.
    pub fn structure_faults(&self) -> Result<Vec<String>> {
        let mut faults: Vec<String> = self.values("PRAGMA integrity_check(5)", [])?;
        faults.retain(|line| line != "ok");
        Ok(faults)
    }

    /// Rows that refer to rows that are gone. Only a backup has what is missing.
    pub fn broken_references(&self) -> Result<u64> {
        self.count_of("pragma_foreign_key_check")
    }

    /// Where what is derived disagrees with what it is derived from.
    pub fn derived_faults(&self) -> Result<Vec<String>> {
        let unindexed = self.count_of("texts WHERE id NOT IN (SELECT id FROM terms_docsize)")?;
        let stale = self.count_of("terms_docsize WHERE id NOT IN (SELECT id FROM texts)")?;
        let miscounted = self.count_of(&format!("sessions WHERE ({TOTALS}) <> ({})", recount()))?;
        let misplaced = self.misplaced_messages()?;
        let missummed = self.wrongly_summed_sessions()?;
        let mut faults = Vec::new();
        for (count, fault) in [
            (unindexed, "texts are missing from the index"),
            (stale, "index entries have no text"),
            (misplaced, "messages are not where the index says"),
            (miscounted, "sessions have wrong totals"),
            (missummed, "sessions have wrong sums for `stats`"),
        ] {
            if count > 0 {
                faults.push(format!("{count} {fault}"));
            }
        }
        if !self.rollup_adds_up()? {
            faults.push("the sums for `stats` do not add up".into());
        }
        Ok(faults)
    }

    /// Counts `rows`, which is the SQL that follows `FROM`.
    pub(super) fn count_of(&self, rows: &str) -> Result<u64> {
        let count = self.value(&format!("SELECT count(*) FROM {rows}"), [])?;
        Ok(count.unwrap_or(0))
    }

    /// How many messages a search would not reach, because their text's facts are missing or name
    /// another session alone.
    fn misplaced_messages(&self) -> Result<u64> {
        let mut fact_reader = FactReader::new(self);
        let mut misplaced = 0;
        let sql = "SELECT text, session FROM messages INDEXED BY messages_by_text ORDER BY text";
        self.each(sql, [], |row| {
            let session: SessionRow = row.get(1)?;
            let facts = fact_reader.get(row.get(0)?)?;
            if !facts.is_some_and(|facts| facts.shared || facts.session == session) {
                misplaced += 1;
            }
            Ok(())
        })?;
        Ok(misplaced)
    }

    /// How many texts cannot be read or do not match their hash.
    pub fn altered_texts(&self) -> Result<u64> {
        let mut altered = 0;
        self.each("SELECT class, body, hash FROM texts", [], |row| {
            if self.verified(row, 0).is_err() {
                altered += 1;
            }
            Ok(())
        })?;
        Ok(altered)
    }
}

impl Writer {
    /// For the end of an import, in which the index may have merged large segments and freed their
    /// pages.
    pub fn trim_free_space(&mut self) -> Result<()> {
        if self.has_much_free_space()? {
            self.begin()?;
            self.release_free_pages()?;
        }
        self.commit()
    }

    /// Rebuilds everything that is derived.
    pub fn repair(&mut self, style_of: fn(Agent) -> ForkStyle) -> Result<()> {
        self.begin()?;
        self.db.0.execute_batch("REINDEX")?;
        self.rebuild_index()?;
        self.clear_rollup()?;
        for row in self.values("SELECT row FROM sessions WHERE listed", [])? {
            self.mark_for_recount(row)?;
        }
        self.execute("UPDATE sessions SET linked = 0", [])?;
        self.link_new_sessions(style_of)
    }
}
