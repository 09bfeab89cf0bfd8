//! Gathers the matching texts of one top-level session and its sub-agents.

use super::matches::Match;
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
    /// That of its best text at first. Ranking adds to it.
    pub score: f32,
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
    quality: Quality,
}

/// How good a hit a text makes. The fields are compared in this order.
#[derive(PartialEq, PartialOrd)]
struct Quality {
    is_exact: bool,
    /// A title is on the page anyway, so any message makes a better hit.
    is_message: bool,
    score: f32,
}

/// How much a match counts in each kind of message.
pub fn kind_weight(kind: Kind) -> f32 {
    match kind {
        Kind::Title => 1.3,
        Kind::Prompt | Kind::Event => 1.0,
        Kind::Reply => 0.9,
        Kind::Summary => 0.8,
        Kind::Thinking | Kind::ToolCall => 0.55,
        Kind::ToolResult | Kind::Attachment => 0.45,
        Kind::Context | Kind::Snapshot => 0.2,
    }
}

impl Candidate {
    pub fn new(top_level: SessionRow, keywords: usize) -> Self {
        Self {
            top_level,
            clauses: ClauseSet::EMPTY,
            is_exact: false,
            has_phrase: false,
            best: Vec::new(),
            score: 0.0,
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
            is_message: occurrence.kind != Kind::Title,
            score,
        };
        self.keep_if_good(
            BestText {
                text: found.text,
                session: occurrence.session,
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
