//! Literal and regular-expression search, which read every text.

use std::sync::atomic::{AtomicU32, Ordering};

use regex::Regex;

use crate::error::{Error, Result};
use crate::store::{Store, TextId};
use crate::text::clean;

pub fn regex(pattern: &str) -> Result<Regex> {
    regex::RegexBuilder::new(pattern).multi_line(true).build().map_err(|error| {
        let cause = error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
        Error::refused(format!("the pattern cannot be used: {cause}"), "-F searches for text as it stands")
    })
}

pub fn literal(text: &str) -> Result<Regex> {
    regex(&format!("{}{}", if text.contains(char::is_uppercase) { "" } else { "(?i)" }, regex::escape(&clean(text))))
}

/// The texts up to `last` that match, by ascending id.
pub fn scan(store: &Store, last: TextId, regex: &Regex) -> Result<Vec<TextId>> {
    const STRIDE: u32 = 1024;
    let next = AtomicU32::new(0);
    let work = || {
        let (db, regex, mut found) = (store.connection()?, regex.clone(), Vec::new());
        while let Some(start) =
            next.fetch_add(1, Ordering::Relaxed).checked_mul(STRIDE).filter(|start| *start <= last.0)
        {
            let ids = TextId(start)..=TextId(start.saturating_add(STRIDE - 1));
            db.scan_texts(ids, |id, text| found.extend(regex.is_match(&clean(text)).then_some(id)))?;
        }
        Ok(found)
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(16);
    let lists: Result<Vec<Vec<TextId>>> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let mut found = lists?.concat();
    found.sort();
    Ok(found)
}
