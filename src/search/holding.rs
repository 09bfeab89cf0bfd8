//! Asks the index which messages may hold some words, for callers that then read them.

use super::query::Clause;
use super::term::Term;
use crate::error::Result;
use crate::store::{Db, Holder};

/// More words narrow the answer no further, and each costs a lookup.
const MOST_WORDS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WordMatch {
    Whole,
    Start,
}

/// The messages that have all of `words`, without those that a fork inherited. `None` if there is
/// nothing in them that the index holds.
pub fn messages_with(db: &Db, words: &[String], how: WordMatch) -> Result<Option<Vec<Holder>>> {
    let terms = words.iter().filter_map(|word| Term::parse_quoted(word));
    let mut clauses = Vec::new();
    for mut term in terms.take(MOST_WORDS) {
        term.is_prefix = how == WordMatch::Start;
        clauses.push(Clause::of(term).expression());
    }
    if clauses.is_empty() {
        return Ok(None);
    }
    let mut holders = Vec::new();
    for text in db.matches(&clauses.join(" AND "))? {
        holders.extend(db.holders(text)?);
    }
    holders.retain(|holder| !holder.inherited);
    Ok(Some(holders))
}
