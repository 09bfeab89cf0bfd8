//! Keeps the index in step with the analyzer, when several versions of this program share it.
//!
//! The index belongs to the newest analyzer that has opened it. An older version uses it as it is,
//! and notes which texts it has added. The newer one indexes those again, so neither ever undoes
//! the other's work. A new analyzer likewise works through all texts, newest first, in steps.

use std::ops::RangeInclusive;
use std::time::Instant;

use super::texts::Class;
use super::{Db, Store, TextId, Writer};
use crate::error::Result;
use crate::text::ANALYZER_VERSION;

const ANALYZER: &str = "analyzer";
/// The ids of the first and the last text whose terms an older analyzer may have made.
const OUTDATED_TEXTS: &str = "outdated texts";
const TEXTS_PER_STEP: u32 = 2000;

/// Whose the index is, as far as the open transaction has looked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IndexAge {
    Unchecked,
    Ours,
    Newer,
}

impl Db {
    fn analyzer_version(&self) -> Result<u32> {
        let version = self.meta(ANALYZER)?;
        Ok(version
            .and_then(|version| version.parse().ok())
            .unwrap_or(0))
    }

    fn outdated_texts(&self) -> Result<Option<RangeInclusive<u32>>> {
        let stored = self.meta(OUTDATED_TEXTS)?.unwrap_or_default();
        let ends = stored.split_once(' ');
        Ok(ends.and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?)))
    }

    pub fn needs_reindexing(&self) -> Result<bool> {
        let version = self.analyzer_version()?;
        Ok(version < ANALYZER_VERSION
            || (version == ANALYZER_VERSION && self.outdated_texts()?.is_some()))
    }
}

impl Store {
    /// Indexes again what an older analyzer has indexed. Returns false if the deadline came first.
    pub fn update_index(&self, deadline: Option<Instant>) -> Result<bool> {
        while self.connection()?.needs_reindexing()? {
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Ok(false);
            }
            self.write(Writer::reindex_step)?;
        }
        Ok(true)
    }
}

impl Writer {
    fn reindex_step(&mut self) -> Result<()> {
        if !self.needs_reindexing()? {
            return Ok(());
        }
        let outdated = match self.outdated_texts()? {
            Some(outdated) if self.analyzer_version()? == ANALYZER_VERSION => outdated,
            _ => 1..=self.last_text()?.0,
        };
        self.set_meta(ANALYZER, &ANALYZER_VERSION.to_string())?;
        let (first, last) = outdated.into_inner();
        let step_start = first.max(last.saturating_sub(TEXTS_PER_STEP));
        for id in step_start..=last {
            self.reindex(TextId(id))?;
        }
        self.set_outdated_texts((step_start > first).then(|| first..=step_start - 1))
    }

    fn reindex(&mut self, id: TextId) -> Result<()> {
        let sql = "SELECT class, body, hash FROM texts WHERE id = ?";
        let read =
            |row: &rusqlite::Row| Ok((Class::from_column(row.get(0)?)?, self.verified(row, 0)?));
        let (class, text) = match self.first(sql, [id], read) {
            Ok(Some(found)) => found,
            Ok(None) => return Ok(()),
            // It keeps its old terms. Damage is for `check` to report, and must not stop a start.
            Err(error) if error.is_damage() => return Ok(()),
            Err(error) => return Err(error),
        };
        let document = self.encoder.document(class, &text);
        self.execute("DELETE FROM terms WHERE rowid = ?", [id])?;
        self.execute(
            "INSERT INTO terms (rowid, document) VALUES (?, ?)",
            (id, document),
        )?;
        Ok(())
    }

    /// For an index that this analyzer builds from nothing.
    pub(super) fn claim_index(&mut self) -> Result<()> {
        self.set_meta(ANALYZER, &ANALYZER_VERSION.to_string())
    }

    /// For a text that has just been indexed.
    pub(super) fn note_if_index_is_newer(&mut self, TextId(id): TextId) -> Result<()> {
        if self.index_age == IndexAge::Unchecked {
            self.index_age = if self.analyzer_version()? > ANALYZER_VERSION {
                IndexAge::Newer
            } else {
                IndexAge::Ours
            };
        }
        if self.index_age == IndexAge::Ours {
            return Ok(());
        }
        let (first, last) = self.outdated_texts()?.unwrap_or(id..=id).into_inner();
        self.set_outdated_texts(Some(first.min(id)..=last.max(id)))
    }

    pub(super) fn set_outdated_texts(&mut self, ids: Option<RangeInclusive<u32>>) -> Result<()> {
        if let Some(ids) = ids {
            return self.set_meta(OUTDATED_TEXTS, &format!("{} {}", ids.start(), ids.end()));
        }
        self.execute("DELETE FROM meta WHERE key = ?", [OUTDATED_TEXTS])?;
        Ok(())
    }
}
