//! Literal and regular-expression search, which read every text.

use regex::{Regex, RegexBuilder};

use crate::error::{Error, Result};
use crate::store::{Db, Store, TextId};
use crate::text::clean;

/// How many text ids a thread takes at a time.
const BATCH: u32 = 1024;
const MOST_THREADS: usize = 16;

pub fn regex(pattern: &str) -> Result<Regex> {
    RegexBuilder::new(pattern)
        .multi_line(true)
        .build()
        .map_err(|error| {
            // The report draws the pattern over several lines, and gives the cause in its last.
            let report = error.to_string();
            let last_line = report.lines().last().unwrap_or_default();
            let cause = last_line.trim_start_matches("error: ");
            Error::invalid(
                format!("the pattern cannot be used: {cause}"),
                "-F searches for text as it stands",
            )
        })
}

/// Matches `text` as it stands. Case counts only if it has a capital.
pub fn literal(text: &str) -> Result<Regex> {
    let escaped = regex::escape(&clean(text));
    if text.contains(char::is_uppercase) {
        regex(&escaped)
    } else {
        regex(&format!("(?i){escaped}"))
    }
}

/// The texts that match, by ascending id.
pub fn scan(store: &Store, db: &Db, regex: &Regex) -> Result<Vec<TextId>> {
    let batch_starts: Vec<u32> = (0..=db.last_text()?.0).step_by(BATCH as usize).collect();
    let batches = store.read_each(db, &batch_starts, MOST_THREADS, |db, &first| {
        let last = first.saturating_add(BATCH - 1);
        let mut found = Vec::new();
        db.scan_texts(TextId(first)..=TextId(last), |id, text| {
            if regex.is_match(&clean(text)) {
                found.push(id);
            }
        })?;
        Ok(found)
    })?;
    Ok(batches.concat())
}
