//! Scores every text that matches, from row ids and packed facts alone. FTS5's own ranking reads a size and the
//! positions of each row, and is several times slower.

use super::query::{Clause, Query, quote};
use crate::error::Result;
use crate::search::scope::Scope;
use crate::store::{Db, FactReader, Store, TextFacts, TextId};
use crate::text::{REPEATED, stem};

/// BM25's constants: how soon repeats stop counting, and how much length does.
pub const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.6;
const USUAL_WORDS: f32 = 60.0;
/// What a word that is marked as repeated is taken to occur.
pub const REPEATS: f32 = 3.0;
const EXACT_BONUS: f32 = 1.2;
const PHRASE_BONUS: f32 = 2.0;
/// A correction is a guess.
const CORRECTED_WEIGHT: f32 = 0.5;
/// Words such as `the` are in every text, and rank none above another. The latest are enough.
const MOST_FILLER_MATCHES: usize = 2000;
/// From this many clauses on, a query is a sentence, which nobody remembers word for word.
const SENTENCE: usize = 4;
const MOST_THREADS: usize = 4;

pub struct Match {
    pub text: TextId,
    pub facts: TextFacts,
    /// Before its kind is weighed.
    pub score: f32,
    /// A bit for each ranking clause that it holds, and for each that it dwells on.
    pub words: u64,
    pub repeated: u64,
    pub is_exact: bool,
    pub is_phrase: bool,
}

#[derive(Default)]
pub struct Matches {
    pub texts: Vec<Match>,
    /// One for each ranking clause.
    pub weights: Vec<f32>,
    /// The clauses that every result must hold, and those that were corrected.
    pub required: u64,
    pub corrected: u64,
    pub is_sentence: bool,
}

/// Ids in ascending order, asked about in that order.
struct Postings(std::iter::Peekable<std::vec::IntoIter<TextId>>);

impl Postings {
    fn of(db: &Db, expression: &Option<String>) -> Result<Self> {
        let mut ids = Vec::new();
        expression.as_ref().map_or(Ok(()), |expression| {
            db.each_match(expression, |id| ids.push(id))
        })?;
        Ok(Self(ids.into_iter().peekable()))
    }

    fn has(&mut self, id: TextId) -> bool {
        while self.0.next_if(|next| *next < id).is_some() {}
        self.0.next_if_eq(&id).is_some()
    }
}

pub fn rarity(all: f32, holding: f32) -> f32 {
    (1.0 + ((all - holding).max(0.0) + 0.5) / (holding + 0.5)).ln()
}

fn repeated(clause: &Clause) -> Option<String> {
    match &clause.plain()?.parts[..] {
        [word] => Some(quote(&[format!("{REPEATED}{}", stem(word))])),
        _ => None,
    }
}

pub fn of_query(store: &Store, db: &Db, query: &Query, scope: &mut Scope) -> Result<Matches> {
    let mut ranking: Vec<&Clause> = Vec::new();
    for clause in query.clauses.iter().filter(|clause| !clause.is_filler()) {
        ranking.extend((!ranking.contains(&clause)).then_some(clause));
    }
    if ranking.is_empty() {
        return if query.clauses.is_empty() {
            Ok(Matches::default())
        } else {
            of_fillers(db, query, scope)
        };
    }
    let mask = |test: fn(&Clause) -> bool| {
        ranking
            .iter()
            .enumerate()
            .map(|(bit, clause)| u64::from(test(clause)) << bit)
            .sum()
    };
    let (all, texts) = (mask(|_| true), db.index_size()?.0 as f32);
    let mut matches = Matches {
        weights: ranking
            .iter()
            .map(|clause| {
                if clause.is_corrected {
                    CORRECTED_WEIGHT
                } else {
                    1.0
                }
            })
            .collect(),
        required: mask(|clause| clause.terms.iter().all(|term| term.is_quoted)),
        corrected: mask(|clause| clause.is_corrected),
        is_sentence: query.clauses.len() >= SENTENCE,
        texts: Vec::new(),
    };
    // The longest lookups go first, so that the others run beside them.
    let has_fillers = query.clauses.iter().any(Clause::is_filler);
    let mut expressions = vec![has_fillers.then(|| query.all()), query.phrase()];
    expressions.extend(
        ranking
            .iter()
            .flat_map(|clause| [Some(clause.expression()), repeated(clause)]),
    );
    let threads = query.clauses.len().min(MOST_THREADS);
    let mut looked_up = store
        .read_each(db, &expressions, threads, Postings::of)?
        .into_iter();
    let mut next = || {
        looked_up
            .next()
            .unwrap_or(Postings(Vec::new().into_iter().peekable()))
    };
    let (mut whole, mut phrase, mut lists) = (next(), next(), Vec::new());
    for weight in &matches.weights {
        let (postings, repeats) = (next(), next());
        lists.push((
            weight * rarity(texts, postings.0.len() as f32),
            postings,
            repeats,
        ));
    }
    let mut facts = FactReader::new(db);
    let norms: [f32; 256] = std::array::from_fn(|length| {
        SATURATION
            * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * TextFacts::words(length as u8) / USUAL_WORDS)
    });
    while let Some(text) = lists
        .iter_mut()
        .filter_map(|(_, postings, _)| postings.0.peek().copied())
        .min()
    {
        let facts = facts.get(text)?;
        let norm = norms[usize::from(facts.map_or(0, |facts| facts.length))];
        let (mut score, mut words, mut repeated) = (0.0, 0, 0);
        for (bit, (rarity, postings, repeats)) in lists.iter_mut().enumerate() {
            if postings.has(text) {
                let is_repeated = repeats.has(text);
                let count = if is_repeated { REPEATS } else { 1.0 };
                score += *rarity * count * (SATURATION + 1.0) / (count + norm);
                (words, repeated) = (words | 1 << bit, repeated | u64::from(is_repeated) << bit);
            }
        }
        matches.texts.extend(facts.map(|facts| Match {
            text,
            facts,
            score,
            words,
            repeated,
            is_exact: words == all,
            is_phrase: false,
        }));
    }
    for found in matches.texts.iter_mut().filter(|found| found.is_exact) {
        (found.is_exact, found.is_phrase) = (
            !has_fillers || whole.has(found.text),
            phrase.has(found.text),
        );
        found.score *= match (found.is_phrase, found.is_exact) {
            (true, _) => PHRASE_BONUS,
            (_, true) => EXACT_BONUS,
            _ => 1.0,
        };
    }
    Ok(matches)
}

fn of_fillers(db: &Db, query: &Query, scope: &mut Scope) -> Result<Matches> {
    // `to be or not to be` is best answered as a phrase.
    for expression in query.phrase().into_iter().chain([query.all()]) {
        let (mut facts, mut ids, mut sessions) = (
            FactReader::new(db),
            Vec::new(),
            foldhash::HashSet::default(),
        );
        db.latest_matches(&expression, |text| {
            if let Some(facts) = facts.get(text)? {
                let before = sessions.len();
                let mut is_admitted = false;
                scope.each_place(text, facts, scope.is_narrowed(), |_, top, _| {
                    is_admitted = true;
                    sessions.insert(top);
                })?;
                ids.extend(
                    (is_admitted
                        && (ids.len() < MOST_FILLER_MATCHES
                            || sessions.len() > before
                            || scope.is_one_session()))
                    .then_some(text),
                );
            }
            Ok(ids.len() < MOST_FILLER_MATCHES || !scope.is_filled_by(sessions.len()))
        })?;
        if !ids.is_empty() {
            return of_texts(db, &ids);
        }
    }
    Ok(Matches::default())
}

/// Texts that all match equally well.
pub fn of_texts(db: &Db, ids: &[TextId]) -> Result<Matches> {
    let (mut facts, mut texts) = (FactReader::new(db), Vec::new());
    for &text in ids {
        let found = |facts| Match {
            text,
            facts,
            score: 1.0,
            words: 1,
            repeated: 0,
            is_exact: true,
            is_phrase: false,
        };
        texts.extend(facts.get(text)?.map(found));
    }
    Ok(Matches {
        texts,
        weights: vec![0.0],
        ..Matches::default()
    })
}
