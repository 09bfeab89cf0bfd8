//! Takes the changed conversations out of the editor's database.
//!
//! That file holds the user's login, and can be tens of gigabytes. So rows are only ever sought by
//! their keys, and what has changed is told from the index of those keys wherever it can be.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;
use serde_json::{Value, json};

use super::index::Index;
use super::{tool, unpack};
use crate::agents::support::database::Database;
use crate::agents::support::json::Lenient;
use crate::agents::{Dump, Files, Source};
use crate::error::Result;

pub const TABLE: &str = "cursorDiskKV";
/// The keys of its rows start with these. The editor calls a conversation a composer, and a
/// message a bubble.
pub const COMPOSER: &str = "composerData:";
pub const BUBBLE: &str = "bubbleId:";
/// What the original calls the conversation's entry in the editor's list.
pub const HEADER: &str = "composerHeaders";
/// What the original calls the note of its folder.
pub const WORKSPACE: &str = "workspace";

/// How many of the conversations that were last written to are looked at closely.
const RECENT_CONVERSATIONS: usize = 8;
/// How many of their newest bubbles are compared by content.
const RECENT_BUBBLES: u32 = 16;

/// A conversation, as far as the index of keys tells of it.
struct Outline {
    id: String,
    /// A row that is written again replaces the old one and gets a new rowid, which changes this.
    state: Value,
    newest_rowid: u64,
}

pub fn dump(source: &Source, dump: &mut Dump) -> Result<()> {
    let database = Database::open(&source.path(source.name()))?;
    let tables = database.tables()?;
    if !tables.iter().any(|table| table == TABLE) {
        return Ok(());
    }
    let index = Index::read(&database, &tables, &source.root)?;
    for (rank, Outline { id, state, .. }) in outlines(&database)?.iter().enumerate() {
        let details = if rank < RECENT_CONVERSATIONS {
            close_look(&database, id)?
        } else {
            Value::Null
        };
        let state = json!([state, index.state(id), details]);
        dump.session(source, id, &state, || rows_of(&database, &index, id))?;
    }
    Ok(())
}

/// The keys that start with `prefix`, which ends in a colon, lie between these two.
fn key_range(prefix: &str) -> (String, String) {
    let stem = prefix.strip_suffix(':').unwrap_or(prefix);
    (prefix.into(), format!("{stem};"))
}

pub fn bubble_prefix(id: &str) -> String {
    format!("{BUBBLE}{id}:")
}

/// Every conversation, the last one to be written first.
fn outlines(database: &Database) -> Result<Vec<Outline>> {
    // `octet_length` and `typeof` do not load the value.
    let composers = "SELECT key, rowid AS rowid, octet_length(value) AS size FROM cursorDiskKV
                     WHERE key > ? AND key < ? AND typeof(value) != 'null'";
    let bubbles = "SELECT count(*) AS count, max(rowid) AS newest FROM cursorDiskKV
                   WHERE key > ? AND key < ?";
    let mut outlines = Vec::new();
    for composer in database.rows(composers, key_range(COMPOSER))? {
        let Some(id) = composer["key"].text().strip_prefix(COMPOSER) else {
            continue;
        };
        let totals = database.rows(bubbles, key_range(&bubble_prefix(id)))?;
        let newest_bubble = totals.first().map_or(0, |row| row["newest"].count());
        outlines.push(Outline {
            id: id.into(),
            newest_rowid: newest_bubble.max(composer["rowid"].count()),
            state: json!([composer, totals]),
        });
    }
    outlines.sort_by_key(|outline| Reverse(outline.newest_rowid));
    Ok(outlines)
}

/// What also shows a row that was updated and kept its rowid. It takes a page of the file for each
/// bubble, which is too much to read of every conversation.
fn close_look(database: &Database, id: &str) -> Result<Value> {
    let (first, last) = key_range(&bubble_prefix(id));
    let sizes = "SELECT total(octet_length(value)) FROM cursorDiskKV WHERE key > ? AND key < ?";
    let newest = "SELECT value FROM cursorDiskKV WHERE rowid IN (
                  SELECT rowid FROM cursorDiskKV WHERE key > ? AND key < ?
                  ORDER BY rowid DESC LIMIT ?)";
    Ok(json!([
        row(database, &format!("{COMPOSER}{id}"))?,
        database.rows(sizes, (&first, &last))?,
        database.rows(newest, (&first, &last, RECENT_BUBBLES))?,
    ]))
}

fn row(database: &Database, key: &str) -> Result<Option<Value>> {
    let sql = "SELECT key, value FROM cursorDiskKV WHERE key = ?";
    Ok(database.rows(sql, [key])?.pop())
}

/// A conversation's original. What changes at every turn comes last, so that generations share
/// their beginnings.
fn rows_of(database: &Database, index: &Index, id: &str) -> Result<Vec<(&'static str, Value)>> {
    let composer_row = row(database, &format!("{COMPOSER}{id}"))?.unwrap_or_default();
    let composer = unpack(&composer_row["value"]);
    let mut rows = Vec::new();
    let mut content_keys = HashSet::default();
    for bubble_row in bubble_rows(database, id, &composer)? {
        let bubble = unpack(&bubble_row["value"]);
        rows.push((TABLE, without_encryption_keys(bubble_row)));
        for key in tool::content_keys(&bubble["toolFormerData"]) {
            if content_keys.insert(key.clone()) {
                rows.extend(row(database, &key)?.map(|content| (TABLE, content)));
            }
        }
    }
    if rows.is_empty() && composer["conversation"].items().is_empty() && composer.is_object() {
        // A draft, of which the editor makes one for every new tab.
        return Ok(Vec::new());
    }
    if let Some(folder) = index.folder(id, &composer) {
        rows.push((WORKSPACE, json!({ "folder": folder })));
    }
    if let Some(header) = index.header(id) {
        let header_row = json!({ "value": header.to_string() });
        rows.push((HEADER, without_encryption_keys(header_row)));
    }
    rows.push((TABLE, without_encryption_keys(composer_row)));
    Ok(rows)
}

/// Those that the conversation lists, in that order, and then the others.
fn bubble_rows(database: &Database, id: &str, composer: &Value) -> Result<Vec<Value>> {
    let prefix = bubble_prefix(id);
    let sql = "SELECT key, value FROM cursorDiskKV WHERE key > ? AND key < ?";
    let mut by_key = BTreeMap::new();
    for row in database.rows(sql, key_range(&prefix))? {
        by_key.insert(row["key"].verbatim(), row);
    }
    let mut rows = Vec::new();
    for listed in composer["fullConversationHeadersOnly"].items() {
        rows.extend(by_key.remove(&format!("{prefix}{}", listed["bubbleId"].text())));
    }
    rows.extend(by_key.into_values());
    Ok(rows)
}

/// Empties fields such as `blobEncryptionKey`. It works on the text, so that the other bytes stay
/// as they are, and a row that is no valid JSON loses its keys too.
fn without_encryption_keys(mut row: Value) -> Value {
    static FIELD: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(EncryptionKey"[ \t\r\n]*:[ \t\r\n]*")[^"]*"#).ok());
    if let Some(Value::String(json)) = row.get_mut("value")
        && json.contains("EncryptionKey\"")
    {
        let emptied = FIELD.as_ref().map(|field| field.replace_all(json, "$1"));
        *json = emptied.unwrap_or_default().into_owned();
    }
    row
}
