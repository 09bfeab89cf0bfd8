//! The JSON that `--json` prints. Programs rely on it: fields may be added, never renamed or
//! removed. The types are apart from the internal ones, so that a change there cannot reach it.

pub mod blame;
pub mod journal;
pub mod notes;
mod objects;
pub mod overview;
pub mod recording;
pub mod results;
pub mod resume;
pub mod shell;
pub mod stats;
pub mod team;
pub mod upkeep;
pub mod usage;

pub use objects::{MessageJson, SessionJson, memory, message};

use serde::Serialize;

use crate::text::is_unsafe;

/// One line, in which even the controls that JSON allows are escaped, since a terminal may be
/// reading.
pub fn line(value: &impl Serialize) -> serde_json::Result<String> {
    let text = serde_json::to_string(value)?;
    if !text.contains(is_unsafe) {
        return Ok(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    Ok(escaped)
}
