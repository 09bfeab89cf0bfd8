//! Ranks sessions by their best message and by all their messages together. The sum does better
//! than either.

use foldhash::HashMap;

use super::bm25::{self, kind_weight};
use super::candidate::Candidate;
use super::matches::{Match, Matches};
use super::passages::Passage;
use crate::error::Result;
use crate::search::options::{SearchMode, SearchOptions};
use crate::search::scope::{Scope, SharedText};
use crate::store::SessionRow;

const HITS_PER_SESSION: usize = 3;
/// BM25's `b` for sessions, whose length is their number of messages.
const LENGTH_WEIGHT: f32 = 0.5;
/// What a word is worth to a session that has it only outside its dialogue.
const PAYLOAD_WEIGHT: f32 = 0.3;
/// What the scores of whole texts and sessions are worth where passages are scored too.
const BESIDE_PASSAGES: f32 = 0.5;
/// Enough to decide between near equals, and no more.
const RECENCY_BONUS: f32 = 0.02;
/// The bonus decays exponentially, to about a third in this many days.
const RECENCY_DAYS: f32 = 90.0;
const SECONDS_PER_DAY: f32 = 86_400.0;
/// For each result that is wanted, this many shared texts have all their holders looked up.
const SHARED_PER_RESULT: usize = 12;
/// Puts exact matches ahead of partial ones when shared texts are chosen for that lookup.
const EXACT_PRIORITY: f32 = 100.0;
/// With this many exact results, sessions that have the words only apart are left out.
const ENOUGH_EXACT_RESULTS: usize = 3;

/// The sessions that are results, best first.
pub fn rank(
    scope: &mut Scope,
    matches: &Matches,
    passages: &[Passage],
    options: &SearchOptions,
) -> Result<Vec<Candidate>> {
    // A text that many sessions share costs a lookup. Those that score too low to reach the page
    // are spared it, unless the page then turns out not to be full.
    let mut candidates = Vec::new();
    if !scope.is_narrowed()
        && let Some(threshold) = lookup_threshold(matches, options.limit)
    {
        candidates = scored_candidates(scope, matches, options, threshold)?;
    }
    if !scope.is_filled_by(candidates.len()) {
        candidates = scored_candidates(scope, matches, options, f32::MIN)?;
    }
    add_passages(scope, matches, passages, &mut candidates)?;
    let prefers_exact = prefers_exact(matches, &candidates);
    for candidate in &mut candidates {
        candidate.drop_lesser_hits();
        if passages.is_empty() {
            candidate.score += candidate.session_score;
        } else {
            let best = candidate
                .passage_score
                .max(BESIDE_PASSAGES * candidate.score);
            candidate.score = best + BESIDE_PASSAGES * candidate.session_score;
        }
        if !(prefers_exact && candidate.is_exact) {
            candidate.show_passages(most_hits(scope));
        }
    }
    add_recency_bonus(&mut candidates);
    sort(&mut candidates, matches, options);
    Ok(candidates)
}

fn most_hits(scope: &Scope) -> usize {
    if scope.is_one_session() {
        usize::MAX
    } else {
        HITS_PER_SESSION
    }
}

/// A passage that was found by its meaning may bring a session that has none of the words.
fn add_passages(
    scope: &mut Scope,
    matches: &Matches,
    passages: &[Passage],
    candidates: &mut Vec<Candidate>,
) -> Result<()> {
    let most_hits = most_hits(scope);
    let sessions = candidates.iter().map(|candidate| candidate.top_level);
    let mut positions: HashMap<SessionRow, usize> = sessions.zip(0..).collect();
    for passage in passages {
        let mut occurrences = Vec::new();
        let visit = |occurrence| occurrences.push(occurrence);
        scope.each_occurrence(passage.text, passage.facts, SharedText::AllHolders, visit)?;
        let may_bring_session = passage.similarity.is_some() && matches.required.count() == 0;
        for occurrence in occurrences {
            let session = occurrence.top_level;
            if may_bring_session && !positions.contains_key(&session) {
                let mut candidate = Candidate::new(session, matches.weights.len());
                candidate.last_active = scope
                    .node(session)?
                    .map(|node| node.last_active)
                    .unwrap_or_default();
                positions.insert(session, candidates.len());
                candidates.push(candidate);
            }
            if let Some(&position) = positions.get(&session) {
                candidates[position].add_passage(passage, occurrence, most_hits);
            }
        }
    }
    Ok(())
}

/// How likely a text is to reach the page.
fn lookup_priority(found: &Match) -> f32 {
    let score = found.score * kind_weight(found.facts.kind);
    if found.is_exact {
        score * EXACT_PRIORITY
    } else {
        score
    }
}

/// The priority above which a shared text is looked up. `None` if there are few enough for all.
fn lookup_threshold(matches: &Matches, limit: usize) -> Option<f32> {
    let shared = matches.texts.iter().filter(|found| found.facts.shared);
    let mut priorities: Vec<f32> = shared.map(lookup_priority).collect();
    let budget = limit.saturating_mul(SHARED_PER_RESULT);
    if priorities.len() <= budget {
        return None;
    }
    let (_, threshold, _) = priorities.select_nth_unstable_by(budget, |a, b| b.total_cmp(a));
    Some(*threshold)
}

fn scored_candidates(
    scope: &mut Scope,
    matches: &Matches,
    options: &SearchOptions,
    lookup_threshold: f32,
) -> Result<Vec<Candidate>> {
    let mut candidates = group_by_session(scope, matches, options, lookup_threshold)?;
    add_session_scores(scope, matches, &mut candidates)?;
    drop_poor_fits(&mut candidates, matches);
    Ok(candidates)
}

fn group_by_session(
    scope: &mut Scope,
    matches: &Matches,
    options: &SearchOptions,
    lookup_threshold: f32,
) -> Result<Vec<Candidate>> {
    let most_hits = most_hits(scope);
    let mut candidates: HashMap<SessionRow, Candidate> = HashMap::default();
    for found in &matches.texts {
        if options.mode == SearchMode::Exact && !found.is_exact {
            continue;
        }
        let shared = if lookup_priority(found) > lookup_threshold {
            SharedText::AllHolders
        } else {
            SharedText::OneHolder
        };
        scope.each_occurrence(found.text, found.facts, shared, |occurrence| {
            candidates
                .entry(occurrence.top_level)
                .or_insert_with(|| Candidate::new(occurrence.top_level, matches.weights.len()))
                .add(found, occurrence, most_hits);
        })?;
    }
    Ok(candidates.into_values().collect())
}

/// Adds each session's BM25 as one document, and notes when it was last active.
fn add_session_scores(
    scope: &mut Scope,
    matches: &Matches,
    candidates: &mut [Candidate],
) -> Result<()> {
    let mut lengths = Vec::new();
    for candidate in candidates.iter_mut() {
        let node = scope.node(candidate.top_level)?;
        candidate.last_active = node.map(|node| node.last_active).unwrap_or_default();
        let messages = node.map_or(0, |node| node.messages);
        lengths.push(messages.max(1) as f32);
    }
    let average_length = lengths.iter().sum::<f32>() / lengths.len() as f32;
    let (_, session_count) = scope.corpus.index_size()?;

    for (keyword, weight) in matches.weights.iter().enumerate() {
        let has_keyword = |candidate: &&Candidate| candidate.clauses.contains(keyword);
        let holding = candidates.iter().filter(has_keyword).count();
        let weighted_idf =
            weight * bm25::inverse_document_frequency(session_count as f32, holding as f32);
        for (candidate, &length) in candidates.iter_mut().zip(&lengths) {
            let length_norm = bm25::length_norm(length, average_length, LENGTH_WEIGHT);
            let frequency = candidate.frequencies[keyword];
            let dialogue = bm25::term_score(1.0, frequency.in_dialogue, length_norm);
            let payloads = bm25::term_score(1.0, frequency.in_payloads, length_norm);
            candidate.session_score += weighted_idf * dialogue.max(PAYLOAD_WEIGHT * payloads);
        }
    }
    Ok(())
}

/// Drops the sessions that lack a quoted term, and those that others fit clearly better.
fn drop_poor_fits(candidates: &mut Vec<Candidate>, matches: &Matches) {
    candidates.retain(|candidate| candidate.clauses.contains_all(matches.required));

    let has_every_keyword =
        |candidate: &Candidate| candidate.clauses.count() == matches.weights.len();
    if !prefers_exact(matches, candidates) || !candidates.iter().any(has_every_keyword) {
        return;
    }
    let exact = candidates
        .iter()
        .filter(|candidate| candidate.is_exact)
        .count();
    if exact >= ENOUGH_EXACT_RESULTS {
        candidates.retain(|candidate| candidate.is_exact);
    } else {
        candidates.retain(|candidate| candidate.is_exact || has_every_keyword(candidate));
    }
}

/// Whether having every word in one text puts a session ahead. It does not for a sentence that no
/// text has word for word, since a long dump may hold all its words by chance.
fn prefers_exact(matches: &Matches, candidates: &[Candidate]) -> bool {
    !matches.is_sentence || candidates.iter().any(|candidate| candidate.has_phrase)
}

fn add_recency_bonus(candidates: &mut [Candidate]) {
    let times = candidates.iter().map(|candidate| candidate.last_active);
    let newest = times.max().unwrap_or_default();
    for candidate in candidates {
        let days = newest.since(candidate.last_active).as_secs_f32() / SECONDS_PER_DAY;
        candidate.score *= 1.0 + RECENCY_BONUS * (-days / RECENCY_DAYS).exp();
    }
}

fn sort(candidates: &mut [Candidate], matches: &Matches, options: &SearchOptions) {
    let prefers_exact = prefers_exact(matches, candidates);
    candidates.sort_by(|a, b| {
        let mut order = std::cmp::Ordering::Equal;
        if prefers_exact {
            order = b.is_exact.cmp(&a.is_exact);
        }
        order = order.then(b.is_in_period().cmp(&a.is_in_period()));
        if !options.by_recency {
            order = order.then(b.score.total_cmp(&a.score));
        }
        order
            .then(b.last_active.cmp(&a.last_active))
            .then(a.top_level.cmp(&b.top_level))
    });
}
