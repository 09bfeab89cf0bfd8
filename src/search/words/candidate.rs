//! Gathers the matching texts of one top-level session and its sub-agents.

use std::cmp::Ordering;

use super::bm25::kind_weight;
use super::matches::Match;
use super::passages::Passage;
use crate::model::{Kind, Timestamp};
use crate::search::clause_set::ClauseSet;
use crate::search::scope::Occurrence;
use crate::store::{SessionRow, TextId};

/// A session that has matching texts, and may become a result.
pub struct Candidate {
    pub top_level: SessionRow,
    /// The keywords that any of its texts has.
    pub clauses: ClauseSet,
    /// One of its texts has the whole query.
    pub is_exact: bool,
    /// One of its texts has the query as a phrase.
    pub has_phrase: bool,
    /// The texts to show as hits, best first.
    pub best: Vec<BestText>,
    /// Its best passages, until they are shown.
    passages: Vec<BestText>,
    /// That of its best text at first. Ranking adds to it.
    pub score: f32,
    /// Its BM25 as one document.
    pub session_score: f32,
    /// That of its best passage of dialogue, where passages were scored.
    pub passage_score: f32,
    /// The model has compared one of its passages with the query.
    pub is_by_meaning: bool,
    pub last_active: Timestamp,
    /// One for each keyword.
    pub frequencies: Vec<TermFrequency>,
}

/// How often a session uses a keyword.
#[derive(Clone, Copy, Default)]
pub struct TermFrequency {
    pub in_dialogue: f32,
    /// In everything else, such as tools' calls and results.
    pub in_payloads: f32,
}

pub struct BestText {
    pub text: TextId,
    /// The session that holds it, which may be a sub-agent's.
    pub session: SessionRow,
    /// The position of the passage that it is shown for.
    pub passage: Option<usize>,
    quality: Quality,
}

/// How good a hit a text makes. The fields are compared in this order.
#[derive(PartialEq, PartialOrd)]
struct Quality {
    is_exact: bool,
    /// It was written in the period that was asked for.
    is_in_period: bool,
    /// A title is on the page anyway, so any message makes a better hit.
    is_message: bool,
    score: f32,
}

impl Candidate {
    pub fn new(top_level: SessionRow, keywords: usize) -> Self {
        Self {
            top_level,
            clauses: ClauseSet::EMPTY,
            is_exact: false,
            has_phrase: false,
            best: Vec::new(),
            passages: Vec::new(),
            score: 0.0,
            session_score: 0.0,
            passage_score: 0.0,
            is_by_meaning: false,
            last_active: Timestamp::default(),
            frequencies: vec![TermFrequency::default(); keywords],
        }
    }

    /// Counts one occurrence of a matching text, and keeps it if it is among the `most_hits` best.
    pub fn add(&mut self, found: &Match, occurrence: Occurrence, most_hits: usize) {
        let score = found.score * kind_weight(occurrence.kind);
        self.score = self.score.max(score);
        self.clauses.insert_all(found.clauses);
        self.is_exact |= found.is_exact;
        self.has_phrase |= found.is_phrase;
        for (keyword, frequency) in self.frequencies.iter_mut().enumerate() {
            if !found.clauses.contains(keyword) {
                continue;
            }
            if occurrence.kind.is_dialogue() {
                frequency.in_dialogue += found.term_frequency(keyword);
            } else {
                frequency.in_payloads += found.term_frequency(keyword);
            }
        }
        let quality = Quality {
            is_exact: found.is_exact,
            is_in_period: occurrence.is_in_period,
            is_message: occurrence.kind != Kind::Title,
            score,
        };
        self.keep_if_good(
            BestText {
                text: found.text,
                session: occurrence.session,
                passage: None,
                quality,
            },
            most_hits,
        );
    }

    fn keep_if_good(&mut self, new: BestText, most_hits: usize) {
        let position = self
            .best
            .partition_point(|kept| kept.quality >= new.quality);
        let is_same = |kept: &BestText| kept.text == new.text && kept.session == new.session;
        if position < most_hits && !self.best.iter().any(is_same) {
            self.best.insert(position, new);
            self.best.truncate(most_hits);
        }
    }

    /// Counts a passage, and shows it in place of whole texts, which may have the words by chance.
    pub fn add_passage(&mut self, passage: &Passage, occurrence: Occurrence, most_hits: usize) {
        self.passage_score = self.passage_score.max(passage.score);
        self.is_by_meaning |= passage.similarity.is_some();
        let quality = Quality {
            is_exact: true,
            is_in_period: occurrence.is_in_period,
            is_message: occurrence.kind != Kind::Title,
            score: passage.score,
        };
        let new = BestText {
            text: passage.text,
            session: occurrence.session,
            passage: Some(passage.index),
            quality,
        };
        self.passages.push(new);
        self.passages
            .sort_by(|a, b| b.quality.partial_cmp(&a.quality).unwrap_or(Ordering::Equal));
        self.passages.truncate(most_hits);
    }

    /// Puts its passages before its other hits, except for those from the period asked for.
    pub fn show_passages(&mut self, most_hits: usize) {
        let mut passages = std::mem::take(&mut self.passages);
        passages.retain(|passage| passage.quality.is_message);
        let mut hits: Vec<BestText> = Vec::new();
        for hit in passages.into_iter().chain(self.best.drain(..)) {
            if !hits
                .iter()
                .any(|kept| kept.text == hit.text && kept.session == hit.session)
            {
                hits.push(hit);
            }
        }
        hits.sort_by_key(|hit| !hit.quality.is_in_period);
        hits.truncate(most_hits);
        self.best = hits;
    }

    /// True if its first hit is from the period that was asked for.
    pub fn is_in_period(&self) -> bool {
        self.best
            .first()
            .is_some_and(|best| best.quality.is_in_period)
    }

    /// Drops partial hits where there are exact ones, and then the title where there are messages.
    pub fn drop_lesser_hits(&mut self) {
        if self.is_exact {
            self.best.retain(|best| best.quality.is_exact);
        }
        if self.best.iter().any(|best| best.quality.is_message) {
            self.best.retain(|best| best.quality.is_message);
        }
    }
}
