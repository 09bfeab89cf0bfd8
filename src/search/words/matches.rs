//! Scores every text that matches, from row ids and packed facts alone. FTS5's own ranking reads a
//! size and the positions of each row, and is several times slower.
//!
//! Only keywords add to a score: the distinct clauses of a query that are not stop words. Every
//! [`ClauseSet`] here holds positions in the list of keywords.

use foldhash::HashSet;

use super::bm25;
use super::postings::{Extent, QueryPostings};
use crate::error::Result;
use crate::search::clause_set::ClauseSet;
use crate::search::corpus::Corpus;
use crate::search::query::Query;
use crate::search::scope::{Scope, SharedText};
use crate::store::{TextFacts, TextId};

/// BM25's `b` for texts, and the number of words that it takes as their average.
const LENGTH_WEIGHT: f32 = 0.6;
const AVERAGE_WORDS: f32 = 60.0;
/// The index tells only whether a term is repeated. This is how often it is then taken to occur.
const REPEATED_FREQUENCY: f32 = 3.0;
const EXACT_BONUS: f32 = 1.2;
const PHRASE_BONUS: f32 = 2.0;
/// A corrected word counts for less, because the correction is a guess.
const CORRECTED_WEIGHT: f32 = 0.5;
/// Words such as `the` are in every text, and rank none above another. The latest are enough.
const MOST_STOP_WORD_MATCHES: usize = 2000;
/// From this many clauses on, a query is a sentence, which nobody remembers word for word.
const SHORTEST_SENTENCE: usize = 4;

/// A text that has at least one keyword.
pub struct Match {
    pub text: TextId,
    pub facts: TextFacts,
    /// Before its kind is weighed.
    pub score: f32,
    /// The keywords that it has.
    pub clauses: ClauseSet,
    /// Those of them that it repeats.
    repeated: ClauseSet,
    /// It has every clause, stop words included.
    pub is_exact: bool,
    /// It has all words in the order that they were typed.
    pub is_phrase: bool,
}

impl Match {
    /// How often it is taken to use a keyword that it has.
    pub fn term_frequency(&self, keyword: usize) -> f32 {
        term_frequency(self.repeated, keyword)
    }
}

#[derive(Default)]
pub struct Matches {
    /// By ascending id, where they come from keywords.
    pub texts: Vec<Match>,
    /// How much each keyword counts, apart from how rare it is.
    pub weights: Vec<f32>,
    /// The keywords that every result must have.
    pub required: ClauseSet,
    /// The keywords that stand in for a misspelt word.
    pub corrected: ClauseSet,
    pub is_sentence: bool,
    /// Old tool output that has only common words was spared.
    pub is_partial: bool,
}

impl Matches {
    pub fn of_text(&self, text: TextId) -> Option<&Match> {
        let position = self.texts.binary_search_by_key(&text, |found| found.text);
        self.texts.get(position.ok()?)
    }
}

pub fn of_query(query: &Query, scope: &mut Scope, extent: Extent) -> Result<Matches> {
    if query.clauses.is_empty() {
        return Ok(Matches::default());
    }
    let corpus = scope.corpus;
    let keywords = query.keywords();
    if keywords.is_empty() {
        return of_stop_words(corpus, query, scope);
    }

    let mut matches = Matches {
        is_sentence: query.clauses.len() >= SHORTEST_SENTENCE,
        ..Matches::default()
    };
    for (index, keyword) in keywords.iter().enumerate() {
        if keyword.terms.iter().all(|term| term.is_quoted) {
            matches.required.insert(index);
        }
        if keyword.is_corrected {
            matches.corrected.insert(index);
            matches.weights.push(CORRECTED_WEIGHT);
        } else {
            matches.weights.push(1.0);
        }
    }
    let mut postings = QueryPostings::read(corpus, query, extent)?;
    matches.is_partial = postings.keywords.iter().any(|keyword| keyword.is_spared);
    matches.texts = score_texts(corpus, &mut postings, &matches.weights)?;
    reward_complete_matches(&mut matches.texts, &mut postings);
    Ok(matches)
}

fn term_frequency(repeated: ClauseSet, keyword: usize) -> f32 {
    if repeated.contains(keyword) {
        REPEATED_FREQUENCY
    } else {
        1.0
    }
}

/// Walks all keywords' postings side by side, and gives each text in them its BM25.
fn score_texts(
    corpus: &Corpus,
    postings: &mut QueryPostings,
    weights: &[f32],
) -> Result<Vec<Match>> {
    let (text_count, _) = corpus.index_size()?;
    let mut weighted_idfs = Vec::new();
    for (keyword, weight) in postings.keywords.iter().zip(weights) {
        let holding = keyword.document_frequency;
        weighted_idfs.push(weight * bm25::inverse_document_frequency(text_count as f32, holding));
    }
    // A text's length is stored in one byte, so all norms can be worked out beforehand.
    let length_norms: [f32; 256] = std::array::from_fn(|length| {
        bm25::length_norm(TextFacts::words(length as u8), AVERAGE_WORDS, LENGTH_WEIGHT)
    });

    let mut texts = Vec::new();
    while let Some(text) = postings.next_text() {
        let facts = corpus.facts(text)?;
        let length_norm = length_norms[usize::from(facts.map_or(0, |facts| facts.length))];
        let mut score = 0.0;
        let mut clauses = ClauseSet::EMPTY;
        let mut repeated = ClauseSet::EMPTY;
        for (index, keyword) in postings.keywords.iter_mut().enumerate() {
            if !keyword.holding.advance_past(text) {
                continue;
            }
            clauses.insert(index);
            if keyword.repeating.advance_past(text) {
                repeated.insert(index);
            }
            let frequency = term_frequency(repeated, index);
            score += bm25::term_score(weighted_idfs[index], frequency, length_norm);
        }
        // Postings that were read on another connection may name a text that `db` does not see.
        if let Some(facts) = facts {
            texts.push(Match {
                text,
                facts,
                score,
                clauses,
                repeated,
                is_exact: false,
                is_phrase: false,
            });
        }
    }
    Ok(texts)
}

/// Marks the texts that have the whole query, or have it as a phrase, and raises their scores.
fn reward_complete_matches(texts: &mut [Match], postings: &mut QueryPostings) {
    for found in texts {
        if found.clauses.count() < postings.keywords.len() {
            continue;
        }
        found.is_exact = match &mut postings.every_clause {
            Some(every_clause) => every_clause.advance_past(found.text),
            None => true,
        };
        found.is_phrase = postings.phrase.advance_past(found.text);
        if found.is_phrase {
            found.score *= PHRASE_BONUS;
        } else if found.is_exact {
            found.score *= EXACT_BONUS;
        }
    }
}

/// Answers a query of nothing but stop words.
fn of_stop_words(corpus: &Corpus, query: &Query, scope: &mut Scope) -> Result<Matches> {
    // `to be or not to be` is best answered as a phrase.
    if let Some(phrase) = query.phrase_expression() {
        let texts = latest_texts(corpus, &phrase, scope)?;
        if !texts.is_empty() {
            return of_texts(corpus, &texts);
        }
    }
    of_texts(corpus, &latest_texts(corpus, &query.expression(), scope)?)
}

/// The newest texts in scope that match. Once there are many, older ones are taken only to fill
/// the page: one for each further session, or all when one session is searched.
fn latest_texts(corpus: &Corpus, expression: &str, scope: &mut Scope) -> Result<Vec<TextId>> {
    let shared = if scope.is_narrowed() {
        SharedText::AllHolders
    } else {
        SharedText::OneHolder
    };
    let mut texts = Vec::new();
    let mut sessions = HashSet::default();
    corpus.latest_matches(expression, |text| {
        if let Some(facts) = corpus.facts(text)? {
            let mut is_in_scope = false;
            let mut adds_session = false;
            scope.each_occurrence(text, facts, shared, |occurrence| {
                is_in_scope = true;
                adds_session |= sessions.insert(occurrence.top_level);
            })?;
            let has_room = texts.len() < MOST_STOP_WORD_MATCHES || scope.is_one_session();
            if is_in_scope && (has_room || adds_session) {
                texts.push(text);
            }
        }
        let has_enough =
            texts.len() >= MOST_STOP_WORD_MATCHES && scope.is_filled_by(sessions.len());
        Ok(!has_enough)
    })?;
    Ok(texts)
}

/// Texts that all match equally well. They are taken to have one keyword, of no weight.
pub fn of_texts(corpus: &Corpus, ids: &[TextId]) -> Result<Matches> {
    let mut texts = Vec::new();
    for &text in ids {
        if let Some(facts) = corpus.facts(text)? {
            texts.push(Match {
                text,
                facts,
                score: 1.0,
                clauses: ClauseSet::FIRST,
                repeated: ClauseSet::EMPTY,
                is_exact: true,
                is_phrase: false,
            });
        }
    }
    Ok(Matches {
        texts,
        weights: vec![0.0],
        ..Matches::default()
    })
}
