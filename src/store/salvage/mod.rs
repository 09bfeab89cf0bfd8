//! Fills a new database with all that can be read of a damaged one.
//!
//! [`Rescue::begin`] copies every table, whether or not this release knows it, takes lost rows from
//! the indexes that repeat them, and leaves a valid archive. The caller then reads the originals
//! and the agents' files into that. [`Rescue::finish`] patches what is still missing, and says what
//! that is.

mod annotations;
mod losses;
mod messages;
mod originals;
mod pages;
mod record;
mod schema;
mod sessions;
mod snapshot;
mod table;

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::params_from_iter;

pub use losses::Loss;
pub use originals::CutOriginal;
pub use snapshot::Snapshot;

use super::{Store, Writer};
use crate::error::Result;
use crate::model::Agent;
use pages::{Keys, Pages};
use schema::Schema;
use table::Table;

/// SQLite's own tables, those of the full-text index and the sums for `stats` begin like this. They
/// are made anew.
const DERIVED_PREFIXES: [&str; 3] = ["sqlite_", "terms_", "rollup_"];

/// A salvage that is under way. Its notes are temporary tables on the writer's connection.
pub struct Rescue {
    writer: Writer,
    pages: Pages,
    schema: Schema,
    /// For each damaged table and index, the number of pages on which records were lost.
    damaged: BTreeMap<String, usize>,
    cut_originals: Vec<CutOriginal>,
    losses: Vec<Loss>,
}

impl Rescue {
    /// `store` is new and empty. `agents` are those whose sessions the damaged file may hold.
    pub fn begin(damaged_file: &Path, store: &Store, agents: &[Agent]) -> Result<Self> {
        let pages = Pages::open(damaged_file)?;
        let mut rescue = Self {
            writer: store.writer()?,
            schema: Schema::read(&pages)?,
            pages,
            damaged: BTreeMap::new(),
            cut_originals: Vec::new(),
            losses: Vec::new(),
        };
        // Rows arrive before those that they refer to, and some of those never arrive.
        rescue.run("PRAGMA foreign_keys = OFF")?;
        rescue.writer.begin()?;
        rescue.copy_tables()?;
        rescue.recover_sessions(agents)?;
        rescue.recover_tombstones()?;
        rescue.recover_originals()?;
        rescue.remove_orphans()?;
        rescue.note_lost_messages()?;
        rescue.restore_annotations()?;
        rescue.mark_lost_texts()?;
        rescue.cut_damaged_originals()?;
        // Without these, the next import reads all of the agents' files again.
        rescue.run("DELETE FROM sources; DELETE FROM checkpoints")?;
        // Nothing tells a damaged vector from a sound one.
        rescue.run("DELETE FROM vectors")?;
        rescue.writer.commit()?;
        rescue.run("PRAGMA foreign_keys = ON")?;
        Ok(rescue)
    }

    /// The originals that were cut back to their sound beginning, as they were before.
    pub fn cut_originals(&self) -> &[CutOriginal] {
        &self.cut_originals
    }

    /// True if a table has lost anything that the originals may hold.
    pub fn needs_originals(&self) -> Result<bool> {
        Ok(!self.damaged.is_empty() || self.writer.count_of("lost_texts")? > 0)
    }

    /// What is derived is left for [`Writer::repair`] to rebuild.
    pub fn finish(mut self) -> Result<Vec<Loss>> {
        self.writer.begin()?;
        self.restore_messages()?;
        self.restore_requests()?;
        self.restore_headers()?;
        self.restore_titles()?;
        self.report_lost_texts()?;
        self.report_damaged_tables()?;
        self.writer.commit()?;
        Ok(self.losses)
    }

    fn run(&self, sql: &str) -> Result<()> {
        Ok(self.writer.db.0.execute_batch(sql)?)
    }

    fn is_damaged(&self, name: &str) -> bool {
        self.damaged.contains_key(name)
    }

    fn note_damage(&mut self, name: &str, pages: usize) {
        if pages > 0 {
            self.damaged.insert(name.into(), pages);
        }
    }

    fn copy_tables(&mut self) -> Result<()> {
        self.create_unknown_tables()?;
        let new_uuid = self.writer.uuid()?;
        self.run("DELETE FROM meta")?;
        for (name, tree) in schema::trees_of(&self.writer.db.0)? {
            if tree.is_table && tree.root != 0 && !is_derived(&name) {
                let damaged_pages = self.copy_table(&name)?;
                self.note_damage(&name, damaged_pages);
            }
        }
        if self.writer.uuid()?.is_empty() {
            self.writer.set_meta("uuid", &new_uuid)?;
        }
        self.writer.claim_index()
    }

    /// Returns the number of its damaged pages.
    fn copy_table(&self, name: &str) -> Result<usize> {
        let Some(old) = self.schema.trees.get(name) else {
            // An older format did not have the table, or else the way to it is lost.
            return Ok(usize::from(!self.schema.is_whole));
        };
        let connection = &self.writer.db.0;
        let table = Table::describe(connection, name)?;
        let mut insert = |record| table.insert(connection, record);
        self.pages.walk(old.root, table.keys, &mut insert)
    }

    /// Tables that another program or the user has added, and then their indexes.
    fn create_unknown_tables(&mut self) -> Result<()> {
        // The lost part of the list may have named one, and nothing else tells of it.
        self.note_damage("sqlite_schema", usize::from(!self.schema.is_whole));
        let known = schema::trees_of(&self.writer.db.0)?;
        let mut unknown: Vec<_> = self.schema.trees.iter().collect();
        unknown.retain(|(name, _)| !known.contains_key(*name) && !is_derived(name));
        unknown.sort_by_key(|(_, tree)| !tree.is_table);
        for (name, tree) in unknown {
            let Some(sql) = &tree.sql else {
                continue;
            };
            let is_created = sql.starts_with("CREATE ") && self.writer.execute(sql, []).is_ok();
            if tree.is_table && !is_created {
                self.damaged.insert(name.clone(), 1);
            }
        }
        Ok(())
    }

    /// Makes a temporary table `old_INDEX`. If `table` is damaged, it gets the index's entries,
    /// which have the indexed columns and then the key of the row.
    fn load_index(&mut self, table: &str, index: &str, columns: &[&str]) -> Result<()> {
        let names = columns.join(", ");
        self.run(&format!("CREATE TEMP TABLE old_{index} ({names})"))?;
        if !self.is_damaged(table) {
            return Ok(());
        }
        let Some(tree) = self.schema.trees.get(index) else {
            self.note_damage(index, 1);
            return Ok(());
        };
        let places = vec!["?"; columns.len()].join(", ");
        let sql = format!("INSERT INTO old_{index} VALUES ({places})");
        let damaged_pages = self.pages.walk(tree.root, Keys::Records, &mut |record| {
            let fits = record.values.len() == columns.len();
            if fits {
                self.writer.execute(&sql, params_from_iter(record.values))?;
            }
            Ok(fits)
        })?;
        self.note_damage(index, damaged_pages);
        Ok(())
    }
}

fn is_derived(name: &str) -> bool {
    let mut prefixes = DERIVED_PREFIXES.iter();
    prefixes.any(|prefix| name.starts_with(prefix))
}
