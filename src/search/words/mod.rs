//! Search by words. A query is loosened where the archive lacks a word ([`relax`], [`spelling`]).
//! Its [`postings`] give the texts that match, which are scored ([`matches`], [`bm25`]), gathered
//! by session ([`candidate`]) and put in order ([`rank`]). Where no text has the query as it was
//! typed ([`pasted`]), its best [`passages`] of dialogue count too.

mod bm25;
pub mod candidate;
pub mod matches;
pub mod passages;
mod pasted;
mod postings;
pub mod rank;
pub mod relax;
mod spelling;

use super::options::{SearchMode, SearchOptions};
use super::query::Query;
use super::scope::Scope;
use crate::error::Result;
use candidate::Candidate;
use matches::Matches;
use passages::Passage;
use postings::Extent;

/// The sessions that match, best first, with what they were ranked by.
pub struct Ranking {
    pub candidates: Vec<Candidate>,
    pub matches: Matches,
    pub passages: Vec<Passage>,
    /// Some text has the query as it was typed, or nearly, so nothing could fit better.
    pub is_literal: bool,
}

impl Ranking {
    /// By whole texts alone.
    pub fn literal(scope: &mut Scope, matches: Matches, options: &SearchOptions) -> Result<Self> {
        Ok(Self {
            candidates: rank::rank(scope, &matches, &[], options)?,
            matches,
            passages: Vec::new(),
            is_literal: true,
        })
    }
}

/// `query` is what was `typed`, after any loosening.
pub fn search(
    scope: &mut Scope,
    typed: &str,
    query: &Query,
    options: &SearchOptions,
) -> Result<Ranking> {
    let extent = extent_for(scope, query, options)?;
    let matches = matches::of_query(query, scope, extent)?;
    let ranking = rank_matches(scope, typed, query, matches, options)?;
    // With several keywords, the texts that have them all were read in any case.
    let may_lack_results = ranking.matches.is_partial && ranking.matches.weights.len() == 1;
    if !may_lack_results || scope.is_filled_by(ranking.candidates.len()) {
        return Ok(ranking);
    }
    let matches = matches::of_query(query, scope, Extent::Whole)?;
    rank_matches(scope, typed, query, matches, options)
}

fn extent_for(scope: &Scope, query: &Query, options: &SearchOptions) -> Result<Extent> {
    // An error may differ from an old one in a number, and have only common words besides.
    let may_be_pasted = query.keywords().len() > 2 && !query.has_only_words;
    // An older analyzer did not mark the words of dialogue.
    if may_be_pasted
        || scope.is_narrowed()
        || options.by_recency
        || scope.corpus.db.needs_reindexing()?
    {
        Ok(Extent::Whole)
    } else {
        Ok(Extent::SparingAbove(options.common_from))
    }
}

fn rank_matches(
    scope: &mut Scope,
    typed: &str,
    query: &Query,
    matches: Matches,
    options: &SearchOptions,
) -> Result<Ranking> {
    if options.mode == SearchMode::Exact || is_found_as_typed(scope, typed, &matches)? {
        return Ranking::literal(scope, matches, options);
    }
    let passages = passages::best(scope, query, &matches)?;
    Ok(Ranking {
        candidates: rank::rank(scope, &matches, &passages, options)?,
        matches,
        passages,
        is_literal: false,
    })
}

/// A few words need only be in one text. A long dump may have all of a sentence by chance.
fn is_found_as_typed(scope: &mut Scope, typed: &str, matches: &Matches) -> Result<bool> {
    if matches.is_sentence {
        return pasted::is_pasted(scope, typed, matches);
    }
    for found in matches.texts.iter().filter(|found| found.is_exact) {
        if scope.holds(found.text, found.facts)? {
            return Ok(true);
        }
    }
    Ok(false)
}
