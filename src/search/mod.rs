//! Finds sessions: by what was said in them, and by id or name ([`lookup`]).
//!
//! What was typed becomes a [`Pattern`]. Words are parsed into clauses ([`query`]) and looked up in
//! the index ([`words`]); a literal or a regular expression reads every text ([`scan`]). Either
//! way, the texts that match are narrowed to a [`scope`] and ranked by session. Only the page that
//! is shown has its texts read ([`hits`]).

mod clause_set;
mod fuzzy;
mod hits;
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
mod words;

pub use options::{SearchMode, SearchOptions};
pub(crate) use pattern::{Pattern, pattern};
pub(crate) use results::Found;
pub use results::{Hit, MatchKind, SearchResult};

use crate::error::Result;
use crate::store::Store;
use crate::text::Redactor;
use scope::Scope;
use words::candidate::Candidate;
use words::matches::{self, Matches};
use words::{rank, relax};

/// Searches the archive for `text`. Snippets pass through `redactor` before they are cut.
pub(crate) fn search(
    store: &Store,
    text: &str,
    options: &SearchOptions,
    redactor: &Redactor,
) -> Result<Found> {
    let mut pattern = pattern(text, options.mode)?;
    let db = store.read()?;
    let mut scope = Scope::new(&db, options)?;
    let mut found = Found::default();

    let matches = match &mut pattern {
        Pattern::Regex(regex) => matches::of_texts(&db, &scan::scan(store, &db, regex)?)?,
        Pattern::Words(query) => {
            if options.mode == SearchMode::Smart {
                let loosened = relax::loosen(&db, query)?;
                found.corrections = loosened.corrections;
                found.missing = loosened.missing;
            }
            matches::of_query(store, &db, query, &mut scope)?
        }
    };

    let mut ranked = rank::rank(&mut scope, &matches, options)?;
    found.has_more = ranked.len() > options.limit;
    ranked.truncate(options.limit);

    for candidate in ranked {
        let hits = hits::of(&scope, &candidate, &pattern, redactor)?;
        found.results.push(SearchResult {
            session: db.session_at(candidate.top_level)?,
            fit: fit_of(&candidate, &pattern, &matches),
            hits,
        });
    }
    Ok(found)
}

fn fit_of(candidate: &Candidate, pattern: &Pattern, matches: &Matches) -> MatchKind {
    let Pattern::Words(query) = pattern else {
        return MatchKind::Exact;
    };
    if candidate.clauses.overlaps(matches.corrected) {
        MatchKind::Corrected
    } else if !candidate.is_exact || query.is_loosened {
        MatchKind::Relaxed
    } else {
        MatchKind::Exact
    }
}
