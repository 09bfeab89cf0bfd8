//! Literal and regular-expression search, which read every text.

use regex::Regex;

use crate::error::{Error, Result};
use crate::store::{Db, Store, TextId};
use crate::text::clean;

pub fn regex(pattern: &str) -> Result<Regex> {
    regex::RegexBuilder::new(pattern)
        .multi_line(true)
        .build()
        .map_err(|error| {
            let cause = error
                .to_string()
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ")
                .to_owned();
            Error::invalid(
                format!("the pattern cannot be used: {cause}"),
                "-F searches for text as it stands",
            )
        })
}

pub fn literal(text: &str) -> Result<Regex> {
    regex(&format!(
        "{}{}",
        if text.contains(char::is_uppercase) {
            ""
        } else {
            "(?i)"
        },
        regex::escape(&clean(text))
    ))
}

/// The texts that match, by ascending id.
pub fn scan(store: &Store, db: &Db, regex: &Regex) -> Result<Vec<TextId>> {
    const STRIDE: u32 = 1024;
    const MOST_THREADS: usize = 16;
    let starts: Vec<_> = (0..=db.last_text()?.0).step_by(STRIDE as usize).collect();
    let lists = store.read_each(db, &starts, MOST_THREADS, |db, &start| {
        let (ids, mut found) = (
            TextId(start)..=TextId(start.saturating_add(STRIDE - 1)),
            Vec::new(),
        );
        db.scan_texts(ids, |id, text| {
            found.extend(regex.is_match(&clean(text)).then_some(id))
        })?;
        Ok(found)
    })?;
    Ok(lists.concat())
}
