//! Finds sessions: by what was said in them, and by id or name ([`lookup`]).
//!
//! What was typed becomes a [`Pattern`]. Words are parsed into clauses ([`query`]) and looked up in
//! the index ([`words`]); a literal or a regular expression reads every text ([`scan`]). Either
//! way, the texts that match are narrowed to a [`scope`] and ranked by session. A model may
//! add their [`meaning`] ([`fusion`]). Only the page that is shown has its texts read ([`hits`]).

mod clause_set;
pub mod corpus;
mod fusion;
mod fuzzy;
mod hits;
pub mod holding;
pub mod lookup;
mod marks;
pub mod meaning;
mod options;
mod pattern;
pub mod project;
mod query;
mod results;
mod scan;
mod scope;
mod snippet;
mod term;
mod weakness;
mod words;

pub use options::{SearchBasis, SearchMode, SearchOptions};
pub(crate) use pattern::{Pattern, pattern};
pub(crate) use results::Found;
pub use results::{Hit, MatchKind, SearchResult};
#[cfg(feature = "cli")]
pub(crate) use term::Term;

use crate::error::{Error, Result};
use crate::store::Store;
use crate::text::Redactor;
use corpus::{Corpus, Teammates};
use fusion::Fusion;
use meaning::{Meaning, ModelState};
use query::Query;
use scope::Scope;
use words::candidate::Candidate;
use words::matches::{self, Matches};
use words::{Ranking, relax};

/// Where nothing fits well, a full page would only look like an answer.
const MOST_WEAK_RESULTS: usize = 5;

/// Searches the archive for `text`. Snippets pass through `redactor` before they are cut.
pub(crate) fn search(
    store: &Store,
    team: Option<&dyn Teammates>,
    meaning: Option<&Meaning>,
    text: &str,
    options: &SearchOptions,
    redactor: &Redactor,
) -> Result<Found> {
    let mut pattern = pattern(text, options.mode)?;
    let db = store.read()?;
    let corpus = Corpus::new(store, &db, team);
    let mut scope = Scope::new(&corpus, options)?;
    let mut found = Found::default();

    let mut ranking = match &mut pattern {
        Pattern::Regex(regex) => {
            let matches = matches::of_texts(&corpus, &scan::scan(store, &db, regex)?)?;
            Ranking::literal(&mut scope, matches, options)?
        }
        Pattern::Words(query) => {
            if options.mode == SearchMode::Smart {
                let loosened = relax::loosen(&corpus, query)?;
                found.corrections = loosened.corrections;
                found.missing = loosened.missing;
            }
            words::search(&mut scope, text, query, options)?
        }
    };
    let has_any_word = !ranking.candidates.is_empty();
    let insists = options.basis == SearchBasis::Meaning;
    if let Pattern::Words(query) = &pattern
        && let Some(meaning) = meaning
        && fusion::is_wanted(&scope, query, &ranking, options)
    {
        match add_meaning(
            store,
            meaning,
            &mut scope,
            text,
            query,
            &mut ranking,
            options,
        ) {
            Err(error) if insists => return Err(error),
            outcome => found.model_fault = outcome.err(),
        }
    }

    let is_weak = weakness::is_weak(&ranking, &found.missing);
    let most_results = match is_weak {
        false => options.limit,
        true if has_any_word || insists => options.limit.min(MOST_WEAK_RESULTS),
        true => 0,
    };
    found.has_more = ranking.candidates.len() > most_results && !is_weak;
    let page = &ranking.candidates[..most_results.min(ranking.candidates.len())];
    hits::prepare(&corpus, page)?;
    for candidate in page {
        let result = corpus.session_at(candidate.top_level).and_then(|session| {
            Ok(SearchResult {
                session,
                fit: fit_of(candidate, &pattern, &ranking.matches),
                is_weak,
                hits: hits::of(&scope, candidate, &pattern, redactor)?,
            })
        });
        match result {
            // A teammate's row that cannot be read is reported by itself, and costs no other result.
            Err(Error::NotFound(_)) if team.is_some() => {}
            result => found.results.push(result?),
        }
    }
    Ok(found)
}

/// A failure leaves the ranking as it was.
fn add_meaning(
    store: &Store,
    meaning: &Meaning,
    scope: &mut Scope,
    text: &str,
    query: &Query,
    ranking: &mut Ranking,
    options: &SearchOptions,
) -> Result<()> {
    let embedder = match meaning.state() {
        ModelState::Ready(embedder) => embedder,
        ModelState::Unusable(error) => return Err(error),
        ModelState::NotSetUp if options.basis == SearchBasis::Meaning => {
            return Err(Error::unavailable(
                "a search by meaning needs a model",
                "`sessions setup meaning` fetches one",
            ));
        }
        ModelState::NotSetUp => return Ok(()),
    };
    let vector = embedder.embed_query(text);
    let fusion = Fusion {
        store,
        embedder: &embedder,
        query,
        vector: vector.map_err(|cause| meaning.explain(&cause))?,
    };
    fusion.rank_again(scope, ranking, options)
}

fn fit_of(candidate: &Candidate, pattern: &Pattern, matches: &Matches) -> MatchKind {
    let Pattern::Words(query) = pattern else {
        return MatchKind::Exact;
    };
    if candidate.clauses.overlaps(matches.corrected) {
        MatchKind::Corrected
    } else if candidate.is_by_meaning && !candidate.is_exact {
        MatchKind::Meaning
    } else if !candidate.is_exact || query.is_loosened {
        MatchKind::Relaxed
    } else {
        MatchKind::Exact
    }
}
