//! Finding sessions by what was said in them, and by their titles while a person types.

use std::collections::HashMap;

use super::Archive;
pub(crate) use crate::agents::tools::ToolGroup;
use crate::error::{Error, Result};
use crate::model::{Filter, Session};
use crate::ops::context::memory;
pub(crate) use crate::ops::context::memory::{Memory, MemoryHit};
use crate::search::meaning::ModelState;
use crate::search::{self, lookup};
pub(crate) use crate::search::{
    Found, Hit, MatchKind, SearchBasis, SearchMode, SearchOptions, SearchResult,
};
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
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Newest activity first.
    pub fn sessions(&self) -> &[Session] {
        &self.sessions
    }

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
        Ok(self
            .search_sessions(query, options, &Redactor::verbatim())?
            .results)
    }

    fn search_sessions(
        &self,
        query: &str,
        options: &SearchOptions,
        redactor: &Redactor,
    ) -> Result<Found> {
        if let Some(found) = self.search_with_team(query, options, redactor)? {
            return Ok(found);
        }
        search::search(
            &self.home.store,
            None,
            Some(&self.meaning),
            query,
            options,
            redactor,
        )
    }

    /// The sessions and the memories that match. Snippets pass through `redactor`.
    pub(crate) fn search_with_memories(
        &self,
        query: &str,
        options: &SearchOptions,
        redactor: &Redactor,
    ) -> Result<Matches> {
        Ok(Matches {
            sessions: self.search_sessions(query, options, redactor)?,
            memories: memory::search(&self.home.memories(), query, options, redactor)?,
        })
    }

    /// Why searches go by words alone, although a model is set up.
    pub(crate) fn model_fault(&self) -> Option<Error> {
        match self.meaning.state() {
            ModelState::Unusable(error) => Some(error),
            ModelState::NotSetUp | ModelState::Ready(_) => None,
        }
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

        Ok(each_session_once(suggestions))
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

/// A session keeps its first place. If its title gave it that, it takes the hit of a later one.
fn each_session_once(suggestions: Vec<Suggestion>) -> Vec<Suggestion> {
    let mut kept: Vec<Suggestion> = Vec::new();
    let mut places = HashMap::new();
    for suggestion in suggestions {
        let place = *places.entry(suggestion.session.id()).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(first) => first.hit = first.hit.take().or(suggestion.hit),
            None => kept.push(suggestion),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::NewSession;
    use crate::model::{Message, SessionId};

    fn record(archive: &Archive, messages: impl IntoIterator<Item = Message>) -> SessionId {
        let id = archive.create(&NewSession::default()).unwrap();
        archive.append_all(id, messages).unwrap();
        id
    }

    fn output(text: String) -> Message {
        Message::tool_result("call", text)
    }

    #[test]
    fn sparing_common_words_loses_no_old_dialogue_and_no_complete_match() {
        let folder = tempfile::tempdir().unwrap();
        let archive = Archive::open(&folder).unwrap();
        let said = record(&archive, [Message::reply("an error")]);
        let printed = record(&archive, [output("error: timeout of the walrus".into())]);
        for session in 0..4 {
            let words = ["error", "timeout"].into_iter().cycle().take(20);
            let outputs = words.enumerate();
            record(
                &archive,
                outputs.map(|(n, word)| output(format!("{word} in x{session} y{n}"))),
            );
        }
        let found = |query, limit, common_from| {
            let options = SearchOptions {
                limit,
                common_from,
                ..SearchOptions::default()
            };
            let results = archive.search(query, &options).unwrap();
            Vec::from_iter(results.iter().map(|result| result.session.id()))
        };
        assert_eq!(found("error", 1, 25), [said]);
        assert_eq!(found("error timeout", 1, 25), [printed]);
        assert_eq!(found("walrus error", 1, 25), [printed]);
        // A page that is not full has every match.
        assert_eq!(found("error", 20, 25).len(), 6);
        assert_eq!(found("error", 20, 25), found("error", 20, u32::MAX));
    }
}
