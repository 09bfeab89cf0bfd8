//! Ranks sessions by their best message and by all their messages together. The sum does better than either.

use foldhash::HashMap;

use super::matches::{Match, Matches, REPEATS, SATURATION, rarity};
use crate::error::Result;
use crate::model::{Kind, Timestamp};
use crate::search::scope::Scope;
use crate::search::{HITS_PER_SESSION, SearchMode, SearchOptions};
use crate::store::{SessionRow, TextId};

const SESSION_LENGTH_WEIGHT: f32 = 0.5;
/// What a word is worth to a session that has it only outside its dialogue.
const PAYLOAD_WEIGHT: f32 = 0.3;
/// Enough to decide between near equals, and no more.
const RECENCY_BONUS: f32 = 0.02;
const RECENCY_DAYS: f32 = 90.0;
/// How many of the best shared texts have all their holders looked up, for each result that is wanted.
const SHARED_PER_RESULT: usize = 12;

fn weight(kind: Kind) -> f32 {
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

#[derive(Clone, Copy)]
pub struct Place {
    pub text: TextId,
    pub session: SessionRow,
    is_exact: bool,
    is_title: bool,
    score: f32,
}

impl Place {
    /// A title is on the page anyway, so any message makes a better hit.
    fn worth(&self) -> (bool, bool, f32) {
        (self.is_exact, !self.is_title, self.score)
    }
}

pub struct Ranked {
    pub top: SessionRow,
    pub words: u64,
    pub is_exact: bool,
    pub best: Vec<Place>,
    has_phrase: bool,
    score: f32,
    last_active: Timestamp,
    /// For each ranking clause, how often dialogue has it, and how often the rest.
    counts: Vec<[f32; 2]>,
}

impl Ranked {
    fn new(top: SessionRow, clauses: usize) -> Self {
        let (words, is_exact, best, has_phrase, score, last_active) = Default::default();
        Self {
            top,
            words,
            is_exact,
            best,
            has_phrase,
            score,
            last_active,
            counts: vec![[0.0; 2]; clauses],
        }
    }

    fn add(&mut self, found: &Match, session: SessionRow, kind: Kind, most_hits: usize) {
        let (is_title, score) = (kind == Kind::Title, found.score * weight(kind));
        let place = Place {
            text: found.text,
            session,
            is_exact: found.is_exact,
            is_title,
            score,
        };
        (self.words, self.score) = (self.words | found.words, self.score.max(place.score));
        (self.is_exact, self.has_phrase) = (
            self.is_exact || found.is_exact,
            self.has_phrase || found.is_phrase,
        );
        for (bit, counts) in self
            .counts
            .iter_mut()
            .enumerate()
            .filter(|(bit, _)| found.words >> bit & 1 == 1)
        {
            counts[usize::from(!kind.is_dialogue())] += if found.repeated >> bit & 1 == 1 {
                REPEATS
            } else {
                1.0
            };
        }
        let at = self
            .best
            .partition_point(|held| held.worth() >= place.worth());
        if at < most_hits
            && !self
                .best
                .iter()
                .any(|held| (held.text, held.session) == (place.text, place.session))
        {
            self.best.insert(at, place);
            self.best.truncate(most_hits);
        }
    }
}

/// The sessions that are results, best first.
pub fn rank(scope: &mut Scope, matches: &Matches, options: &SearchOptions) -> Result<Vec<Ranked>> {
    // A text that many sessions share costs a lookup. Those that score too low to reach the page are spared it.
    let mut shared: Vec<f32> = matches
        .texts
        .iter()
        .filter(|found| found.facts.shared)
        .map(merit)
        .collect();
    let budget = options.limit.saturating_mul(SHARED_PER_RESULT);
    let mut sessions = Vec::new();
    if shared.len() > budget && !scope.is_narrowed() {
        let floor = *shared
            .select_nth_unstable_by(budget, |a, b| b.total_cmp(a))
            .1;
        sessions = results(scope, matches, options, floor)?;
    }
    if !scope.is_filled_by(sessions.len()) {
        sessions = results(scope, matches, options, f32::MIN)?;
    }
    let newest = sessions
        .iter()
        .map(|session| session.last_active)
        .max()
        .unwrap_or_default();
    for session in &mut sessions {
        let days = newest.since(session.last_active).as_secs_f32() / 86_400.0;
        session.score *= 1.0 + RECENCY_BONUS * (-days / RECENCY_DAYS).exp();
        if session.is_exact {
            session.best.retain(|place| place.is_exact);
        }
        if session.best.iter().any(|place| !place.is_title) {
            session.best.retain(|place| !place.is_title);
        }
    }
    let is_loose = is_loose(matches, &sessions);
    let tier = |session: &Ranked| !is_loose && session.is_exact;
    sessions.sort_by(|a, b| {
        let by_time = b.last_active.cmp(&a.last_active).then(a.top.cmp(&b.top));
        tier(b).cmp(&tier(a)).then(if options.by_recency {
            by_time
        } else {
            b.score.total_cmp(&a.score).then(by_time)
        })
    });
    Ok(sessions)
}

fn merit(found: &Match) -> f32 {
    found.score * weight(found.facts.kind) * if found.is_exact { 100.0 } else { 1.0 }
}

/// A sentence that no text holds word for word is ranked by score alone: a long dump may hold all its words by chance.
fn is_loose(matches: &Matches, sessions: &[Ranked]) -> bool {
    matches.is_sentence && !sessions.iter().any(|session| session.has_phrase)
}

fn results(
    scope: &mut Scope,
    matches: &Matches,
    options: &SearchOptions,
    floor: f32,
) -> Result<Vec<Ranked>> {
    let most_hits = if scope.is_one_session() {
        usize::MAX
    } else {
        HITS_PER_SESSION
    };
    let mut sessions: HashMap<SessionRow, Ranked> = HashMap::default();
    for found in matches
        .texts
        .iter()
        .filter(|found| found.is_exact || options.mode != SearchMode::Exact)
    {
        scope.each_place(
            found.text,
            found.facts,
            merit(found) > floor,
            |session, top, kind| {
                sessions
                    .entry(top)
                    .or_insert_with(|| Ranked::new(top, matches.weights.len()))
                    .add(found, session, kind, most_hits);
            },
        )?;
    }
    let mut sessions: Vec<_> = sessions.into_values().collect();
    score_as_wholes(scope, matches, &mut sessions)?;

    sessions.retain(|session| session.words & matches.required == matches.required);
    let has_all = |session: &Ranked| session.words.count_ones() as usize == matches.weights.len();
    if !is_loose(matches, &sessions) && sessions.iter().any(has_all) {
        // Sessions that hold the words apart come in only to fill a page that has too little.
        const ENOUGH: usize = 3;
        let is_enough = sessions.iter().filter(|session| session.is_exact).count() >= ENOUGH;
        sessions.retain(|session| session.is_exact || (has_all(session) && !is_enough));
    }
    Ok(sessions)
}

/// Adds each session's BM25 as one document.
fn score_as_wholes(scope: &mut Scope, matches: &Matches, sessions: &mut [Ranked]) -> Result<()> {
    let mut lengths = Vec::new();
    for session in sessions.iter_mut() {
        let node = scope.node(session.top)?;
        session.last_active = node.map(|node| node.last_active).unwrap_or_default();
        lengths.push(node.map_or(0, |node| node.messages).max(1) as f32);
    }
    let (all, usual) = (
        scope.db.index_size()?.1 as f32,
        lengths.iter().sum::<f32>() / lengths.len() as f32,
    );
    for (bit, weight) in matches.weights.iter().enumerate() {
        let rarity = weight
            * rarity(
                all,
                sessions
                    .iter()
                    .filter(|session| session.words >> bit & 1 == 1)
                    .count() as f32,
            );
        for (session, length) in sessions.iter_mut().zip(&lengths) {
            let norm =
                SATURATION * (1.0 - SESSION_LENGTH_WEIGHT + SESSION_LENGTH_WEIGHT * length / usual);
            let [dialogue, payload] =
                session.counts[bit].map(|count| count * (SATURATION + 1.0) / (count + norm));
            session.score += rarity * dialogue.max(PAYLOAD_WEIGHT * payload);
        }
    }
    Ok(())
}
