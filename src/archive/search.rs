//! Finding sessions by what was said in them, and by their titles while a person types.

use std::collections::HashSet;

use super::Archive;
use crate::error::Result;
use crate::model::{Filter, Session};
use crate::ops::context::memory;
pub(crate) use crate::ops::context::memory::{Memory, MemoryHit};
use crate::search::{self, lookup};
pub(crate) use crate::search::{Found, Hit, MatchKind, SearchMode, SearchOptions, SearchResult};
use crate::text::Redactor;

/// How many sessions a search of the text adds to those found by title.
const MOST_BY_TEXT: usize = 40;
/// One or two letters begin too many words to be worth looking up.
const SHORTEST_PREFIX: usize = 3;

/// Everything that matches a query. Memories are shown before sessions.
pub(crate) struct Matches {
    pub memories: Vec<MemoryHit>,
    pub sessions: Found,
}

impl Matches {
    pub fn is_empty(&self) -> bool {
        self.memories.is_empty() && self.sessions.results.is_empty()
    }
}

/// The sessions that a filter allows, read once so that each keystroke can be matched quickly.
pub(crate) struct Candidates {
    filter: Filter,
    sessions: Vec<Session>,
    /// In lower case, one for each session.
    titles: Vec<String>,
}

/// A session that fits what was typed so far.
pub(crate) struct Suggestion {
    pub session: Session,
    /// Its best message, if it was found by its text.
    pub hit: Option<Hit>,
}

impl Candidates {
    fn suggestion(&self, index: usize) -> Suggestion {
        Suggestion {
            session: self.sessions[index].clone(),
            hit: None,
        }
    }

    fn with_every_word(&self, words: &str) -> Vec<Suggestion> {
        let mut suggestions = Vec::new();
        for (index, title) in self.titles.iter().enumerate() {
            if words.split_whitespace().all(|word| title.contains(word)) {
                suggestions.push(self.suggestion(index));
            }
        }
        suggestions
    }

    fn with_similar_words(&self, words: &str) -> Vec<Suggestion> {
        lookup::fuzzy(words, &self.titles)
            .into_iter()
            .map(|index| self.suggestion(index))
            .collect()
    }
}

impl From<SearchResult> for Suggestion {
    fn from(result: SearchResult) -> Self {
        Self {
            hit: result.hits.into_iter().find(|hit| hit.message > 0),
            session: result.session,
        }
    }
}

impl Archive {
    /// The sessions that match a query, best first.
    pub fn search(&self, query: &str, options: &SearchOptions) -> Result<Vec<SearchResult>> {
        Ok(search::search(&self.home.store, query, options, &Redactor::verbatim())?.results)
    }

    /// The sessions and the memories that match. Snippets pass through `redactor`.
    pub(crate) fn search_with_memories(
        &self,
        query: &str,
        options: &SearchOptions,
        redactor: &Redactor,
    ) -> Result<Matches> {
        Ok(Matches {
            sessions: search::search(&self.home.store, query, options, redactor)?,
            memories: memory::search(&self.home.memories(), query, options, redactor)?,
        })
    }

    pub(crate) fn candidates(&self, filter: Filter) -> Result<Candidates> {
        let sessions = self.list(&filter)?;
        let titles = sessions
            .iter()
            .map(|session| session.caption().to_lowercase())
            .collect();
        Ok(Candidates {
            filter,
            sessions,
            titles,
        })
    }

    /// Titles that hold the words come first, then exact matches in the text, then looser matches
    /// of either. With nothing typed, every candidate is suggested.
    pub(crate) fn suggest(&self, candidates: &Candidates, typed: &str) -> Result<Vec<Suggestion>> {
        let words = typed.trim().to_lowercase();
        let mut suggestions = candidates.with_every_word(&words);
        if words.is_empty() {
            return Ok(suggestions);
        }
        let (exact, loose): (Vec<_>, Vec<_>) = self
            .search_unfinished(typed, &candidates.filter)?
            .into_iter()
            .partition(|result| result.fit == MatchKind::Exact);
        suggestions.extend(exact.into_iter().map(Suggestion::from));
        suggestions.extend(candidates.with_similar_words(&words));
        suggestions.extend(loose.into_iter().map(Suggestion::from));

        let mut seen = HashSet::new();
        suggestions.retain(|suggestion| seen.insert(suggestion.session.id()));
        Ok(suggestions)
    }

    /// Searches for a query whose last word may be only the start of one.
    fn search_unfinished(&self, typed: &str, filter: &Filter) -> Result<Vec<SearchResult>> {
        let options = SearchOptions {
            filter: filter.clone(),
            limit: MOST_BY_TEXT,
            ..SearchOptions::default()
        };
        let last_word = typed.chars().rev().take_while(|c| c.is_alphanumeric());
        if last_word.count() >= SHORTEST_PREFIX {
            let results = self.search(&format!("{typed}*"), &options)?;
            if !results.is_empty() {
                return Ok(results);
            }
        }
        // The start of a word is never corrected, and a whole one is, so this may still find some.
        self.search(typed, &options)
    }
}
