//! Which tables and indexes a damaged database has, and the page at which each begins.

use std::collections::BTreeMap;

use rusqlite::Connection;
use rusqlite::types::Value;

use super::pages::{Keys, Pages, Record};
use super::table::Table;
use crate::error::Result;
use crate::store::migrate::MIGRATIONS;

const SCHEMA_ROOT: u32 = 1;

/// The names that SQLite gives to the indexes of two UNIQUE constraints.
pub const SESSIONS_BY_ID: &str = "sqlite_autoindex_sessions_1";
pub const ORIGINALS_BY_PATH: &str = "sqlite_autoindex_originals_1";

/// A table or an index.
pub struct Tree {
    pub is_table: bool,
    pub root: u32,
    /// `None` for an index that a constraint made.
    pub sql: Option<String>,
}

pub struct Schema {
    pub trees: BTreeMap<String, Tree>,
    /// False if part of the list was lost, so that a table may be missing from it.
    pub is_whole: bool,
}

impl Schema {
    pub fn read(pages: &Pages) -> Result<Self> {
        let mut trees = BTreeMap::new();
        let damaged = pages.walk(SCHEMA_ROOT, Keys::RowIds, &mut |record| {
            let entry = parse_entry(record);
            let is_valid = entry.is_some();
            trees.extend(entry);
            Ok(is_valid)
        })?;
        let mut schema = Self {
            trees,
            is_whole: damaged == 0,
        };
        if !schema.is_whole {
            schema.complete(pages)?;
        }
        // Views, triggers and virtual tables have no pages.
        schema.trees.retain(|_, tree| tree.root != 0);
        Ok(schema)
    }

    /// Takes the lost entries from an empty database with the same past. Where the tables begin
    /// depends on the format, and on the format that the file had when it was last rewritten.
    fn complete(&mut self, pages: &Pages) -> Result<()> {
        let mut best = BTreeMap::new();
        let mut best_score = 0;
        for format in 1..=MIGRATIONS.len() {
            for rewritten_at in 0..=format {
                let model = empty_database(format, rewritten_at)?;
                let trees = trees_of(&model)?;
                let score = self.agreement(pages, &model, &trees)?;
                if score > best_score {
                    best = trees;
                    best_score = score;
                }
            }
        }
        for (name, tree) in best {
            if self.trees.values().all(|known| known.root != tree.root) {
                self.trees.entry(name).or_insert(tree);
            }
        }
        Ok(())
    }

    /// How many trees begin where the model has them, as far as entries and records show.
    fn agreement(
        &self,
        pages: &Pages,
        model: &Connection,
        trees: &BTreeMap<String, Tree>,
    ) -> Result<usize> {
        let mut score = 0;
        for (name, tree) in trees {
            if let Some(known) = self.trees.get(name) {
                score += usize::from(known.root == tree.root);
            } else if tree.is_table && tree.root != 0 {
                let table = Table::describe(model, name)?;
                let mut fits = |record| Ok(table.row_of(record).is_some());
                score += usize::from(pages.walk(tree.root, table.keys, &mut fits)? == 0);
            }
        }
        Ok(score)
    }
}

fn parse_entry(record: Record) -> Option<(String, Tree)> {
    let [
        Value::Text(kind),
        Value::Text(name),
        _,
        Value::Integer(root),
        sql,
    ] = <[Value; 5]>::try_from(record.values).ok()?
    else {
        return None;
    };
    let tree = Tree {
        is_table: kind == "table",
        root: u32::try_from(root).ok()?,
        sql: match sql {
            Value::Text(sql) => Some(sql),
            _ => None,
        },
    };
    Some((name, tree))
}

/// A `rewritten_at` of 0 gives one that was never rewritten.
fn empty_database(format: usize, rewritten_at: usize) -> Result<Connection> {
    let model = Connection::open_in_memory()?;
    model.execute_batch("PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL")?;
    for (number, migration) in (1..=format).zip(MIGRATIONS) {
        model.execute_batch(migration)?;
        if number == rewritten_at {
            model.execute_batch("VACUUM")?;
        }
    }
    Ok(model)
}

pub fn trees_of(connection: &Connection) -> Result<BTreeMap<String, Tree>> {
    let sql = "SELECT name, type = 'table', rootpage, sql FROM sqlite_schema";
    let mut statement = connection.prepare(sql)?;
    let trees = statement.query_map([], |row| {
        let tree = Tree {
            is_table: row.get(1)?,
            root: row.get(2)?,
            sql: row.get(3)?,
        };
        Ok((row.get(0)?, tree))
    })?;
    Ok(trees.collect::<Result<_, _>>()?)
}
