//! Adds meaning to a ranking by words.
//!
//! A passage's similarity to the query is added to its score by words, and sessions are then ranked
//! again. The passages are the best by words, which are embedded now if need be, and the nearest of
//! those that have a vector. So it works before anything has been embedded.

use foldhash::HashSet;

use super::meaning::Embedder;
use super::options::{SearchBasis, SearchMode, SearchOptions};
use super::query::Query;
use super::scope::Scope;
use super::words::passages::{self, Passage};
use super::words::{Ranking, rank};
use crate::embedding::Vector;
use crate::error::Result;
use crate::store::{PassageId, Store};

const NEAREST: usize = 60;
/// The most passages that one search embeds.
const MOST_EMBEDDED: usize = 40;
/// What a similarity of 1 is worth, where the best score by words is worth 1.
const SIMILARITY_WEIGHT: f32 = 3.0;
/// Stands for the best score by words where that is lower, or no passage has a word.
const LEAST_SCALE: f32 = 1.0;

pub fn is_wanted(scope: &Scope, query: &Query, ranking: &Ranking, options: &SearchOptions) -> bool {
    if options.mode != SearchMode::Smart || !scope.admits_dialogue() {
        return false;
    }
    match options.basis {
        SearchBasis::Words => false,
        SearchBasis::Meaning => true,
        // A list of all hits, or one by date, has no order in which the near would come last.
        SearchBasis::Auto => {
            let is_ranked = !scope.is_one_session() && !options.by_recency;
            is_ranked && !ranking.is_literal && query.is_prose
        }
    }
}

pub struct Fusion<'a> {
    pub store: &'a Store,
    pub embedder: &'a Embedder,
    pub query: &'a Query,
    /// Of the query as it was typed.
    pub vector: Vector,
}

impl Fusion<'_> {
    pub fn rank_again(
        &self,
        scope: &mut Scope,
        ranking: &mut Ranking,
        options: &SearchOptions,
    ) -> Result<()> {
        let mut passages = ranking.passages.clone();
        if ranking.is_literal {
            passages = passages::best(scope, self.query, &ranking.matches)?;
        }
        passages.sort_by(|a, b| b.score.total_cmp(&a.score));
        let scale = passages
            .first()
            .map_or(0.0, |best| best.score)
            .max(LEAST_SCALE);
        self.add_nearest(scope, ranking, &mut passages)?;

        let ids: Vec<_> = passages.iter().map(id_of).collect();
        let embedder = self.embedder;
        let similarities = embedder.similarities(
            self.store,
            scope.corpus.db,
            &self.vector,
            &ids,
            MOST_EMBEDDED,
        )?;
        for (passage, similarity) in passages.iter_mut().zip(similarities) {
            passage.similarity = similarity.map(|similarity| embedder.above_chance(similarity));
            passage.score += scale * SIMILARITY_WEIGHT * passage.similarity.unwrap_or(0.0);
        }
        ranking.candidates = rank::rank(scope, &ranking.matches, &passages, options)?;
        ranking.passages = passages;
        Ok(())
    }

    /// Appends the nearest passages in scope that are not among `passages`, with their scores by words.
    fn add_nearest(
        &self,
        scope: &mut Scope,
        ranking: &Ranking,
        passages: &mut Vec<Passage>,
    ) -> Result<()> {
        let corpus = scope.corpus;
        let is_in_scope = |text| match corpus.facts(text)? {
            Some(facts) => scope.holds(text, facts),
            None => Ok(false),
        };
        let nearest =
            self.embedder
                .nearest(self.store, corpus.db, &self.vector, NEAREST, is_in_scope)?;

        let mut texts_read: HashSet<_> = passages.iter().map(|passage| passage.text).collect();
        let texts = nearest.iter().map(|neighbour| neighbour.passage.text);
        let unread: Vec<_> = texts.filter(|text| texts_read.insert(*text)).collect();
        passages.extend(passages::of_texts(
            corpus,
            self.query,
            &ranking.matches,
            &unread,
        )?);

        let scored: HashSet<_> = passages.iter().map(id_of).collect();
        for neighbour in nearest {
            let PassageId { text, index } = neighbour.passage;
            if !scored.contains(&neighbour.passage)
                && let Some(facts) = corpus.facts(text)?
            {
                passages.push(Passage {
                    text,
                    facts,
                    index,
                    score: 0.0,
                    coverage: 0.0,
                    similarity: None,
                });
            }
        }
        Ok(())
    }
}

fn id_of(passage: &Passage) -> PassageId {
    PassageId {
        text: passage.text,
        index: passage.index,
    }
}
