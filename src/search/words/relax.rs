//! Loosens the clauses that match nothing in the archive. All others stay as they were typed.

use super::spelling;
use crate::error::Result;
use crate::search::clause_set::MOST_CLAUSES;
use crate::search::corpus::Corpus;
use crate::search::query::{Clause, Query};
use crate::search::results::Correction;
use crate::search::term::Term;
use crate::text::is_unspaced;

/// Each attempt to correct a word costs hundreds of lookups.
const MOST_ATTEMPTS: usize = 3;

/// What became of the words that no session holds.
#[derive(Default)]
pub struct Loosened {
    pub corrections: Vec<Correction>,
    /// Those that were not corrected.
    pub missing: Vec<String>,
}

/// Splits each plain clause that no text has into its words, and corrects those that are absent.
pub fn loosen(corpus: &Corpus, query: &mut Query) -> Result<Loosened> {
    let mut loosened = Loosened::default();
    let mut clauses = Vec::new();
    for clause in std::mem::take(&mut query.clauses) {
        if let Some(term) = clause.plain_term()
            && !clause.is_stop_word()
            && is_absent(corpus, &clause)?
        {
            query.is_loosened = true;
            for piece in split(term) {
                if !piece.is_stop_word() {
                    clauses.push(correct_if_absent(corpus, piece, &mut loosened)?);
                }
            }
        } else {
            clauses.push(clause);
        }
    }
    clauses.truncate(MOST_CLAUSES);
    query.clauses = clauses;
    Ok(loosened)
}

fn is_absent(corpus: &Corpus, clause: &Clause) -> Result<bool> {
    Ok(corpus.count_matches(&clause.expression(), 1)? == 0)
}

/// The clause to search for in place of `clause`. An absent word is noted in `loosened`.
fn correct_if_absent(corpus: &Corpus, clause: Clause, loosened: &mut Loosened) -> Result<Clause> {
    if !is_absent(corpus, &clause)? {
        return Ok(clause);
    }
    if let Some(term) = clause.plain_term().filter(|term| term.may_be_hash()) {
        let as_hash = Clause::of(Term {
            is_hash: true,
            ..term.clone()
        });
        if !is_absent(corpus, &as_hash)? {
            return Ok(as_hash);
        }
    }
    let typed: String = clause
        .terms
        .iter()
        .map(|term| term.parts.concat())
        .collect();
    let attempts = loosened.corrections.len() + loosened.missing.len();
    if attempts < MOST_ATTEMPTS
        && let Some(searched) = spelling::correct(corpus, &typed)?
    {
        let terms = vec![Term::plain(vec![searched.clone()])];
        loosened.corrections.push(Correction { typed, searched });
        return Ok(Clause {
            terms,
            is_corrected: true,
        });
    }
    loosened.missing.push(typed);
    Ok(clause)
}

/// A clause for each word of a path or a name. Text without spaces goes into overlapping pairs of
/// characters, the size of most of its words.
fn split(term: &Term) -> Vec<Clause> {
    let is_character = |part: &String| part.starts_with(is_unspaced);
    let mut clauses = Vec::new();
    // A run is one word of a script with spaces, or all adjoining characters of one without.
    for run in term
        .parts
        .chunk_by(|a, b| is_character(a) && is_character(b))
    {
        for parts in run.windows(run.len().min(2)) {
            clauses.push(Clause::of(Term::plain(parts.to_vec())));
        }
    }
    clauses
}
