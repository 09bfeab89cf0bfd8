//! Tells when nothing fits a query well. Nearly any sentence shares some word with the archive, so
//! there are results even for a subject that it lacks.
//!
//! One passage must reach a bar. A word that the archive lacks is most often the subject, so it
//! raises that bar.

use super::clause_set::ClauseSet;
use super::words::Ranking;
use super::words::matches::Matches;
use super::words::passages::Passage;

/// So few keywords are answered by any session that has them all, in a tool's output too.
const FEW_KEYWORDS: usize = 2;
/// The share of the query that a passage must have, where no, one or more keywords were never said.
const BY_WORDS: [f32; 3] = [0.28, 0.48, 0.68];
/// For its similarity with half of that share added, where no word or some word is missing. The
/// model sees through a word that was never said, so here only one that is in no text counts.
const BY_MEANING: [f32; 2] = [0.45, 0.5];

/// `missing` are the query's words that no session has.
pub fn is_weak(ranking: &Ranking, missing: &[String]) -> bool {
    let keywords = ranking.matches.weights.len();
    let mut held = ranking
        .candidates
        .iter()
        .map(|candidate| candidate.clauses.count());
    if ranking.is_literal || (keywords <= FEW_KEYWORDS && held.any(|count| count == keywords)) {
        return false;
    }
    let by_words = BY_WORDS[never_said(&ranking.matches).min(BY_WORDS.len() - 1)];
    let by_meaning = BY_MEANING[usize::from(!missing.is_empty())];
    let fits = |passage: &Passage| match passage.similarity {
        None => passage.coverage >= by_words,
        Some(similarity) => similarity + passage.coverage / 2.0 >= by_meaning,
    };
    !ranking.passages.iter().any(fits)
}

/// How many of the keywords are in no dialogue.
fn never_said(matches: &Matches) -> usize {
    let mut said = ClauseSet::EMPTY;
    for found in matches
        .texts
        .iter()
        .filter(|found| found.facts.kind.is_dialogue())
    {
        said.insert_all(found.clauses);
    }
    matches.weights.len().saturating_sub(said.count())
}
