//! Tells when nothing fits a query well. Nearly any sentence shares some word with the archive, so
//! there are results even for a subject that it lacks.

use super::words::Ranking;
use super::words::passages::Passage;

/// So few keywords are answered by any session that has them all, in a tool's output too.
const FEW_KEYWORDS: usize = 2;

/// What one passage must reach.
struct Bar {
    /// The share of the query that it has.
    by_words: f32,
    /// Its similarity with half of that share added, where the model has given one.
    by_meaning: f32,
}

const USUAL: Bar = Bar {
    by_words: 0.33,
    by_meaning: 0.45,
};
/// A word that is in no session is most often the subject.
const WITH_A_MISSING_WORD: Bar = Bar {
    by_words: 0.6,
    by_meaning: 0.5,
};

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
    let bar = if missing.is_empty() {
        USUAL
    } else {
        WITH_A_MISSING_WORD
    };
    !ranking
        .passages
        .iter()
        .any(|passage| bar.is_reached_by(passage))
}

impl Bar {
    fn is_reached_by(&self, passage: &Passage) -> bool {
        match passage.similarity {
            None => passage.coverage >= self.by_words,
            Some(similarity) => similarity + passage.coverage / 2.0 >= self.by_meaning,
        }
    }
}
