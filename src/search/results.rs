//! What a search answers.

use std::ops::Range;

use crate::error::Error;
use crate::model::{Kind, Session, SessionId, Timestamp};

/// How well a result fits the query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum MatchKind {
    /// One message holds every word.
    Exact,
    /// The session holds some of the words, or holds them apart.
    Relaxed,
    /// It holds a word that was taken to be misspelt.
    Corrected,
    /// It is near the query in meaning, whichever of the words it holds.
    Meaning,
}

/// A session that matches, with its best messages.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchResult {
    /// The top-level session.
    pub session: Session,
    /// How well it fits.
    pub fit: MatchKind,
    /// Nothing fits the query well, and this is only among the nearest.
    pub is_weak: bool,
    /// Best first; within one session, in the order of the messages.
    pub hits: Vec<Hit>,
}

/// A message that matches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hit {
    /// Its number in its session. 0 is the title.
    pub message: u32,
    /// What it is.
    pub kind: Kind,
    /// When it was written.
    pub time: Timestamp,
    /// One line of its text around the match.
    pub snippet: String,
    /// The bytes of `snippet` that matched.
    pub highlights: Vec<Range<usize>>,
    /// The sub-agent's session, where the message is one of theirs.
    pub subagent: Option<SessionId>,
    /// The whole shell command, where the match is in one.
    pub command: Option<String>,
}

impl Hit {
    /// The session that has the message: the result's own, or one of its sub-agents.
    pub(crate) fn holder(&self, result: &SearchResult) -> SessionId {
        self.subagent.unwrap_or(result.session.id())
    }

    /// As `show` takes it.
    pub(crate) fn reference(&self, result: &SearchResult) -> String {
        format!("{}:{}", self.holder(result).short(), self.message)
    }
}

/// A word that was taken to be misspelt.
pub(crate) struct Correction {
    pub typed: String,
    pub searched: String,
}

/// Results, with what was done to the query to get them.
#[derive(Default)]
pub(crate) struct Found {
    pub results: Vec<SearchResult>,
    pub corrections: Vec<Correction>,
    /// Words that no session holds.
    pub missing: Vec<String>,
    /// More sessions matched than the limit allows.
    pub has_more: bool,
    /// Why the search went by words alone, although a model is set up.
    pub model_fault: Option<Error>,
}

impl Found {
    /// Says that the model failed. This matters also where nothing was found.
    pub fn fallback_remark(&self) -> Option<String> {
        let fault = self.model_fault.as_ref()?;
        let cure = fault.hint().unwrap_or_default();
        Some(format!("Searched by words alone: {fault}; {cure}."))
    }

    /// Sentences that tell whoever asked how the query was loosened.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::from_iter(self.fallback_remark());
        for Correction { typed, searched } in &self.corrections {
            remarks.push(format!(
                "\"{typed}\" is in no session; searched for \"{searched}\"."
            ));
        }
        for word in &self.missing {
            remarks.push(format!("\"{word}\" is in no session."));
        }
        if self.results.iter().any(|result| result.is_weak) {
            remarks.push(
                "No session fits this well. These are weak matches, with only a part of it.".into(),
            );
            return remarks;
        }
        let is_relaxed = |result: &SearchResult| result.fit == MatchKind::Relaxed;
        if let Some(first) = self.results.iter().position(is_relaxed) {
            let which = if first == 0 { "these" } else { "later results" };
            remarks.push(format!(
                "The query was relaxed: {which} have some of the words, or have them apart."
            ));
        }
        remarks
    }
}
