//! Finds sessions: by what was said in them, and by id or name.
//!
//! A query is parsed into clauses ([`query`]), loosened where the archive lacks a word ([`relax`]), looked up word by
//! word ([`matches`]) and ranked by session ([`rank`]). Only the page that is shown has its texts read ([`snippet`]).

pub mod lookup;
mod scan;
mod scope;
mod snippet;
mod words;

use std::ops::Range;

use crate::error::{Error, Result};
use crate::model::{Filter, Kind, Session, SessionId, Timestamp};
use crate::store::{Db, Store};
use crate::text::Redactor;
use scope::Scope;
pub(crate) use snippet::Pattern;
use words::query::Query;
use words::rank::{self, Ranked};
use words::{matches, relax};

const HITS_PER_SESSION: usize = 3;

/// How a query is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SearchMode {
    /// Words, relaxed and corrected when the archive has too little.
    #[default]
    Smart,
    /// Words, which must all be in one message.
    Exact,
    /// A substring. Case counts only if it has a capital.
    Literal,
    /// A regular expression.
    Regex,
}

/// Narrows a search. Start from `SearchOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The sessions to search.
    pub filter: Filter,
    /// Search this session alone, and list every hit in it.
    pub session: Option<SessionId>,
    /// The most sessions to return. 20 by default.
    pub limit: usize,
    /// Only messages of these kinds. Empty means all.
    pub kinds: Vec<Kind>,
    /// How the query is read.
    pub mode: SearchMode,
    pub(crate) tool: Option<String>,
    /// Leaves out the sessions that hold one of these, or within one session, the messages.
    pub(crate) without: Vec<String>,
    pub(crate) by_recency: bool,
}

impl Default for SearchOptions {
    fn default() -> Self {
        let (filter, session, kinds, mode, tool, without, by_recency) = Default::default();
        Self {
            filter,
            session,
            limit: 20,
            kinds,
            mode,
            tool,
            without,
            by_recency,
        }
    }
}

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
}

/// A session that matches, with its best messages.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchResult {
    /// The top-level session.
    pub session: Session,
    /// How well it fits.
    pub fit: MatchKind,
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
}

/// Results, with what was done to the query to get them.
#[derive(Default)]
pub(crate) struct Found {
    pub results: Vec<SearchResult>,
    /// Each as it was typed, and as it was searched.
    pub corrections: Vec<(String, String)>,
    /// Words that no session holds.
    pub missing: Vec<String>,
    /// More sessions matched than the limit allows.
    pub has_more: bool,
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

impl Found {
    /// How the query was loosened, for whoever asked.
    pub fn remarks(&self) -> Vec<String> {
        let corrected = |(typed, searched): &_| {
            format!("\"{typed}\" is in no session; searched for \"{searched}\".")
        };
        let mut remarks: Vec<_> = self.corrections.iter().map(corrected).collect();
        remarks.extend(
            self.missing
                .iter()
                .map(|word| format!("\"{word}\" is in no session.")),
        );
        match self
            .results
            .iter()
            .position(|result| result.fit == MatchKind::Relaxed)
        {
            Some(0) => remarks.push(
                "The query was relaxed: these have some of the words, or have them apart.".into(),
            ),
            Some(_) => remarks.push(
                "The query was relaxed: later results have some of the words, or have them apart."
                    .into(),
            ),
            None => {}
        }
        remarks
    }
}

/// The query as it was typed, for looking through text that is not in the index.
pub(crate) fn pattern(text: &str, mode: SearchMode) -> Result<Pattern> {
    if text.trim().is_empty() {
        return Err(Error::invalid(
            "there is nothing to search for",
            "give a word or a few",
        ));
    }
    let query = Query::parse(text);
    match mode {
        SearchMode::Regex => scan::regex(text).map(Pattern::Regex),
        SearchMode::Smart | SearchMode::Exact if !query.clauses.is_empty() => {
            Ok(Pattern::Words(query))
        }
        // Punctuation alone, such as `=>`, is in no index.
        _ => scan::literal(text).map(Pattern::Regex),
    }
}

/// Snippets pass through `redactor` before they are cut.
pub(crate) fn search(
    store: &Store,
    text: &str,
    options: &SearchOptions,
    redactor: &Redactor,
) -> Result<Found> {
    let (mut pattern, db, mut found) = (
        pattern(text, options.mode)?,
        store.read()?,
        Found::default(),
    );
    let mut scope = Scope::new(&db, options)?;
    let matches = match &mut pattern {
        Pattern::Regex(regex) => matches::of_texts(&db, &scan::scan(store, &db, regex)?)?,
        Pattern::Words(query) => {
            if options.mode == SearchMode::Smart {
                (found.corrections, found.missing) = relax::loosen(&db, query)?;
            }
            matches::of_query(store, &db, query, &mut scope)?
        }
    };
    let mut ranked = rank::rank(&mut scope, &matches, options)?;
    found.has_more = ranked.len() > options.limit;
    ranked.truncate(options.limit);
    for session in ranked {
        let fit = match &pattern {
            Pattern::Words(_) if session.words & matches.corrected != 0 => MatchKind::Corrected,
            Pattern::Words(query) if !session.is_exact || query.is_loosened => MatchKind::Relaxed,
            _ => MatchKind::Exact,
        };
        let mut hits = hits(&db, &scope, &session, &pattern, redactor)?;
        if options.session.is_some() {
            hits.sort_by_key(|hit| (hit.subagent, hit.message));
        }
        found.results.push(SearchResult {
            session: db.session_at(session.top)?,
            fit,
            hits,
        });
    }
    Ok(found)
}

fn hits(
    db: &Db,
    scope: &Scope,
    session: &Ranked,
    pattern: &Pattern,
    redactor: &Redactor,
) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    for place in &session.best {
        let (snippet, highlights) =
            pattern.snippet(&redactor.filter(&db.searchable_text(place.text)?));
        let subagent = (place.session != session.top)
            .then(|| db.session_at(place.session))
            .transpose()?
            .map(|s| s.id());
        let mut holders = db.holders_in(place.text, place.session)?;
        holders.retain(|holder| scope.admits(holder));
        // A title that repeats a prompt says nothing more, and opens no message.
        if holders.iter().any(|holder| holder.kind != Kind::Title) {
            holders.retain(|holder| holder.kind != Kind::Title);
        }
        for holder in holders.into_iter().take(if scope.is_one_session() {
            usize::MAX
        } else {
            1
        }) {
            let (snippet, highlights) = (snippet.clone(), highlights.clone());
            hits.push(Hit {
                message: holder.number,
                kind: holder.kind,
                time: holder.time,
                snippet,
                highlights,
                subagent,
            });
        }
    }
    Ok(hits)
}
