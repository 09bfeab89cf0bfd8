//! Finds the memories that match a query.

use std::ops::Range;
use std::path::Path;

use super::file::{Memory, list};
use crate::error::Result;
use crate::model::Filter;
use crate::search::{SearchMode, SearchOptions, pattern};
use crate::text::Redactor;

pub struct MemoryHit {
    pub memory: Memory,
    pub snippet: String,
    pub highlights: Vec<Range<usize>>,
}

/// A search that is narrowed by anything that only sessions have finds no memory.
pub fn search(
    folder: &Path,
    query: &str,
    options: &SearchOptions,
    redactor: &Redactor,
) -> Result<Vec<MemoryHit>> {
    if is_narrowed_to_sessions(options) {
        return Ok(Vec::new());
    }
    let memories = list(folder)?;
    if memories.is_empty() {
        return Ok(Vec::new());
    }
    let wanted = pattern(query, options.mode)?;
    let mut unwanted = Vec::new();
    for word in &options.without {
        unwanted.push(pattern(word, SearchMode::Exact)?);
    }
    let matching = memories.into_iter().filter(|memory| {
        wanted.is_in(&memory.text) && !unwanted.iter().any(|word| word.is_in(&memory.text))
    });
    let mut hits = Vec::new();
    for memory in matching.take(options.limit) {
        let (snippet, highlights) = wanted.snippet(&redactor.filter(&memory.text));
        hits.push(MemoryHit {
            memory,
            snippet,
            highlights,
        });
    }
    Ok(hits)
}

fn is_narrowed_to_sessions(options: &SearchOptions) -> bool {
    options.session.is_some()
        || options.tool.is_some()
        || options.tool_kind.is_some()
        || !options.kinds.is_empty()
        || options.filter != Filter::default()
}
