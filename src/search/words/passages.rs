//! Scores passages of dialogue. A sentence describes one moment of a conversation, so its words
//! should stand close together, and not merely somewhere in a long message.
//!
//! The index knows only whole texts. The likeliest of those are read, and cut into passages here.

use super::bm25::{self, kind_weight};
use super::matches::{Match, Matches};
use crate::error::Result;
use crate::model::Kind;
use crate::search::clause_set::ClauseSet;
use crate::search::corpus::Corpus;
use crate::search::marks;
use crate::search::query::Query;
use crate::search::scope::Scope;
use crate::store::{TextFacts, TextId};
use crate::text::passages;

const MOST_TEXTS: usize = 60;
/// Only the start of a long paste is read.
const MOST_BYTES_OF_A_TEXT: usize = 16 << 10;
/// BM25's `b` for passages, and the size that it takes as their average.
const LENGTH_WEIGHT: f32 = 0.5;
const AVERAGE_BYTES: f32 = 450.0;
/// A longer prompt is about so many things that its words say little of one reply.
const MOST_WORDS_OF_A_PROMPT: f32 = 150.0;

#[derive(Clone)]
pub struct Passage {
    pub text: TextId,
    pub facts: TextFacts,
    /// Its position among the passages of its text.
    pub index: usize,
    pub score: f32,
    /// The share of the query that it has, with each keyword weighed by its rarity.
    pub coverage: f32,
    /// From 0 to 1, where the model has compared it with the query.
    pub similarity: Option<f32>,
}

/// The passages that have a keyword, from the likeliest texts in scope.
pub fn best(scope: &mut Scope, query: &Query, matches: &Matches) -> Result<Vec<Passage>> {
    let scorer = Scorer::new(scope.corpus, query, matches)?;
    let dialogue = matches
        .texts
        .iter()
        .filter(|found| found.facts.kind.is_dialogue());
    let mut likeliest: Vec<_> = dialogue
        .map(|found| (scorer.promise(found), found))
        .collect();
    likeliest.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut texts = Vec::new();
    for (_, found) in likeliest {
        if scope.holds(found.text, found.facts)? {
            texts.push(found.text);
        }
        if texts.len() == MOST_TEXTS {
            break;
        }
    }
    scorer.passages_in(&texts)
}

/// The passages of these texts that have a keyword.
pub fn of_texts(
    corpus: &Corpus,
    query: &Query,
    matches: &Matches,
    texts: &[TextId],
) -> Result<Vec<Passage>> {
    Scorer::new(corpus, query, matches)?.passages_in(texts)
}

/// What each keyword is worth. Code has other common words than talk, so only dialogue is counted.
fn weights_in_dialogue(corpus: &Corpus, matches: &Matches) -> Result<Vec<f32>> {
    let mut holding = vec![0.0; matches.weights.len()];
    for found in matches
        .texts
        .iter()
        .filter(|found| found.facts.kind.is_dialogue())
    {
        for (keyword, count) in holding.iter_mut().enumerate() {
            *count += f32::from(found.clauses.contains(keyword));
        }
    }
    let documents = corpus.dialogue_size()?;
    let weights = holding.into_iter().zip(&matches.weights);
    Ok(weights
        .map(|(holding, weight)| weight * bm25::inverse_document_frequency(documents, holding))
        .collect())
}

struct Scorer<'a, 'c> {
    corpus: &'a Corpus<'c>,
    matches: &'a Matches,
    /// The query without its stop words, so that a clause's position is that of its keyword.
    keywords: Query,
    weights: Vec<f32>,
}

impl<'a, 'c> Scorer<'a, 'c> {
    fn new(corpus: &'a Corpus<'c>, query: &Query, matches: &'a Matches) -> Result<Self> {
        Ok(Self {
            corpus,
            matches,
            keywords: Query {
                clauses: query.keywords().into_iter().cloned().collect(),
                ..Query::default()
            },
            weights: weights_in_dialogue(corpus, matches)?,
        })
    }

    fn weight_of(&self, clauses: ClauseSet) -> f32 {
        let weights = self.weights.iter().enumerate();
        let held = weights.filter(|(keyword, _)| clauses.contains(*keyword));
        held.map(|(_, weight)| weight).sum()
    }

    /// A guess at a text's best passage. The longer it is, the less likely its keywords meet in one.
    fn promise(&self, found: &Match) -> f32 {
        const WORDS_PER_PASSAGE: f32 = 100.0;
        let passages = TextFacts::words(found.facts.length) / WORDS_PER_PASSAGE;
        self.weight_of(found.clauses) / passages.max(1.0).powf(0.25)
    }

    /// The keywords of the prompt that a reply answers. The reply is about those too.
    fn keywords_of_prompt(&self, found: &Match) -> Result<ClauseSet> {
        let session = found.facts.session;
        if found.facts.kind == Kind::Reply
            && let Some(prompt) = self.corpus.prompt_before(found.text, session)?
            && let Some(prompt) = self.matches.of_text(prompt)
            && TextFacts::words(prompt.facts.length) <= MOST_WORDS_OF_A_PROMPT
        {
            return Ok(prompt.clauses);
        }
        Ok(ClauseSet::EMPTY)
    }

    fn passages_in(&self, texts: &[TextId]) -> Result<Vec<Passage>> {
        self.corpus.will_read(texts, &[])?;
        let mut scored = Vec::new();
        for found in texts.iter().filter_map(|text| self.matches.of_text(*text)) {
            scored.extend(self.passages_of(found)?);
        }
        Ok(scored)
    }

    fn passages_of(&self, found: &Match) -> Result<Vec<Passage>> {
        let text = self.corpus.searchable_text(found.text)?;
        let text = &text[..text.floor_char_boundary(MOST_BYTES_OF_A_TEXT)];
        let mut marks = marks::of_query(&self.keywords, text).into_iter().peekable();
        let of_prompt = self.keywords_of_prompt(found)?;
        let whole_query: f32 = self.weights.iter().sum();

        let mut scored = Vec::new();
        for (index, range) in passages(text).into_iter().enumerate() {
            let mut frequencies = vec![0.0; self.weights.len()];
            let mut clauses = ClauseSet::EMPTY;
            while let Some(mark) = marks.next_if(|mark| mark.range.start < range.end) {
                frequencies[mark.clause] += 1.0;
                clauses.insert(mark.clause);
            }
            if clauses == ClauseSet::EMPTY {
                continue;
            }
            let norm = bm25::length_norm(range.len() as f32, AVERAGE_BYTES, LENGTH_WEIGHT);
            let mut score = 0.0;
            for (keyword, frequency) in frequencies.into_iter().enumerate() {
                let from_prompt = f32::from(of_prompt.contains(keyword));
                score += bm25::term_score(self.weights[keyword], frequency + from_prompt, norm);
            }
            clauses.insert_all(of_prompt);
            scored.push(Passage {
                text: found.text,
                facts: found.facts,
                index,
                score: score * kind_weight(found.facts.kind).min(1.0),
                coverage: self.weight_of(clauses) / whole_query,
                similarity: None,
            });
        }
        Ok(scored)
    }
}
