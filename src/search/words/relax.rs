//! Loosens the clauses that match nothing in the archive. All others stay as they were typed.

use std::collections::BTreeSet;

use super::query::{Clause, MOST_CLAUSES, Query, Term, quote};
use crate::error::Result;
use crate::store::Db;
use crate::text::{is_unspaced, stem};

const SHORTEST_CORRECTED: usize = 4;
const LONGEST_CORRECTED: usize = 24;
/// Each costs hundreds of lookups.
const MOST_CORRECTIONS: usize = 3;

/// Returns the corrections, and the words that are in no session.
#[expect(clippy::type_complexity, reason = "two plain lists")]
pub fn loosen(db: &Db, query: &mut Query) -> Result<(Vec<(String, String)>, Vec<String>)> {
    let is_absent =
        |clause: &Clause| Ok::<_, crate::Error>(db.count_matches(&clause.expression(), 1)? == 0);
    let (mut clauses, mut corrections, mut missing, mut attempts) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for clause in std::mem::take(&mut query.clauses) {
        let pieces = match clause.plain() {
            Some(term) if !clause.is_filler() && is_absent(&clause)? => split(term),
            _ => {
                clauses.push(clause);
                continue;
            }
        };
        query.is_loosened = true;
        for mut piece in pieces
            .into_iter()
            .map(Clause::of)
            .filter(|piece| !piece.is_filler())
        {
            if is_absent(&piece)? {
                let word = piece
                    .terms
                    .iter()
                    .flat_map(|term| term.parts.clone())
                    .collect::<String>();
                attempts += 1;
                match (attempts <= MOST_CORRECTIONS)
                    .then(|| correct(db, &word))
                    .transpose()?
                    .flatten()
                {
                    Some(corrected) => {
                        piece = Clause {
                            terms: vec![Term::of(vec![corrected.clone()])],
                            is_corrected: true,
                        };
                        corrections.push((word, corrected));
                    }
                    None => missing.push(word),
                }
            }
            clauses.push(piece);
        }
    }
    clauses.truncate(MOST_CLAUSES);
    query.clauses = clauses;
    Ok((corrections, missing))
}

/// The words of a path or a name. Text without spaces goes into pairs of characters, the size of most of its words.
fn split(term: &Term) -> Vec<Term> {
    let is_character = |part: &String| part.starts_with(is_unspaced);
    let runs = term
        .parts
        .chunk_by(|a, b| is_character(a) && is_character(b));
    runs.flat_map(|run| run.windows(run.len().min(2)))
        .map(|parts| Term::of(parts.to_vec()))
        .collect()
}

/// The most used word that is one slip away. The vocabulary is probed, since scanning it would be slow.
fn correct(db: &Db, word: &str) -> Result<Option<String>> {
    if !(SHORTEST_CORRECTED..=LONGEST_CORRECTED).contains(&word.len())
        || !word.bytes().all(|byte| byte.is_ascii_lowercase())
    {
        return Ok(None);
    }
    let (places, letters) = (|| 0..word.len(), || 'a'..='z');
    let spliced = |at: usize, removed: usize, put: &str| {
        format!("{}{put}{}", &word[..at], &word[at + removed..])
    };
    let swapped = places()
        .skip(1)
        .map(|at| spliced(at - 1, 2, &[&word[at..=at], &word[at - 1..at]].concat()));
    let doubled = places().map(|at| spliced(at, 0, &word[at..=at]));
    let undoubled = places()
        .skip(1)
        .filter(|at| word[*at..=*at] == word[at - 1..*at])
        .map(|at| spliced(at, 1, ""));
    let shortened = places().map(|at| spliced(at, 1, ""));
    let lengthened = (0..=word.len())
        .flat_map(|at| letters().map(move |letter| spliced(at, 0, &letter.to_string())));
    let changed =
        places().flat_map(|at| letters().map(move |letter| spliced(at, 1, &letter.to_string())));
    // The likeliest slips first, which are also the fewest.
    let rounds: [Vec<String>; 3] = [
        swapped.chain(doubled).chain(undoubled).collect(),
        shortened.chain(lengthened).collect(),
        changed.collect(),
    ];
    let mut tried = BTreeSet::new();
    for round in rounds {
        let mut best = None;
        for candidate in round
            .into_iter()
            .filter(|candidate| candidate.len() >= SHORTEST_CORRECTED)
        {
            let term = stem(&candidate).into_owned();
            if tried.insert(term.clone()) {
                best = best.max(
                    Some((db.count_matches(&quote(&[term]), 500)?, candidate))
                        .filter(|(count, _)| *count > 0),
                );
            }
        }
        if let Some((_, candidate)) = best {
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}
