//! Tells whether a later state of a session's rows says all that an earlier one did.

use std::collections::BTreeMap;

use serde_json::Value;

use super::database::database_of;
use super::json::Lenient;

/// The numbers in a session's own row are clocks and running totals.
const SESSION_TABLES: &[&str] = &["session", "session_v2", "sessions", "session_model_usage"];
const CLOCK_COLUMN: &str = "time_updated";

/// Whether the original of this name holds rows of a database.
pub fn is_rows(name: &str) -> bool {
    database_of(name).is_some()
}

/// Both texts run from the same offset, which may lie inside a line, to the end of their files.
/// True if each table has only gained rows at its end, and each row only fields in its JSON.
pub fn repeats_rows(earlier: &[u8], later: &[u8]) -> bool {
    let later = lines_by_table(later);
    lines_by_table(earlier).iter().all(|(table, old_lines)| {
        let new_lines = later.get(table).map_or(&[][..], Vec::as_slice);
        let mut pairs = old_lines.iter().zip(new_lines);
        old_lines.len() <= new_lines.len()
            && pairs.all(|(old, new)| old == new || repeats_row(table, old, new))
    })
}

/// What is no row stands under the empty name.
fn lines_by_table(text: &[u8]) -> BTreeMap<String, Vec<&[u8]>> {
    #[derive(Default, serde::Deserialize)]
    struct Label {
        table: String,
    }
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        let label: Label = serde_json::from_slice(line).unwrap_or_default();
        tables.entry(label.table).or_default().push(line);
    }
    tables
}

fn repeats_row(table: &str, old: &[u8], new: &[u8]) -> bool {
    let old: Value = serde_json::from_slice(old).unwrap_or_default();
    let new: Value = serde_json::from_slice(new).unwrap_or_default();
    let (Some(old), Some(new)) = (old["row"].as_object(), new["row"].as_object()) else {
        return false;
    };
    // A column that was NULL may now say that the row no longer counts.
    old.len() == new.len()
        && old.iter().all(|(column, value)| {
            let Some(new_value) = new.get(column) else {
                return false;
            };
            let is_total = SESSION_TABLES.contains(&table) && value.is_number();
            column == CLOCK_COLUMN
                || is_total
                || value == new_value
                || has_only_gained(&value.unpacked(), &new_value.unpacked())
        })
}

fn has_only_gained(old: &Value, new: &Value) -> bool {
    let (Some(old), Some(new)) = (old.as_object(), new.as_object()) else {
        return false;
    };
    old.iter().all(|(name, value)| {
        new.get(name)
            .is_some_and(|new_value| value == new_value || has_only_gained(value, new_value))
    })
}
