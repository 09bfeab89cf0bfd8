//! Finds where a query matches in one text. The index says which texts match, but not where.

use std::collections::VecDeque;
use std::ops::Range;

use regex::Regex;

use super::query::Query;
use super::term::Spelling;
use crate::text::{Role, Word, stem, words};

/// Enough to find a good snippet in any text.
const MOST_MARKS: usize = 2000;
/// A regular expression is one clause, so its first match makes the snippet. These fill its line.
const MOST_REGEX_MARKS: usize = 20;
/// A stem differs from the start of its word in no more than this many of its last letters.
const UNSTABLE_LETTERS: usize = 2;

/// Where a clause matched.
pub struct Mark {
    pub range: Range<usize>,
    /// The clause's position in the query.
    pub clause: usize,
    pub is_stop_word: bool,
}

/// One way in which a clause can match.
struct Target {
    spelling: Spelling,
    clause: usize,
    is_stop_word: bool,
}

/// A word that came just before the current one, and may be the start of a phrase.
struct EarlierWord {
    term: String,
    start: usize,
}

pub fn of_regex(regex: &Regex, text: &str) -> Vec<Mark> {
    regex
        .find_iter(text)
        .take(MOST_REGEX_MARKS)
        .map(|found| Mark {
            range: found.range(),
            clause: 0,
            is_stop_word: false,
        })
        .collect()
}

/// The places in `text` where a clause of `query` matches, in order.
pub fn of_query(query: &Query, text: &str) -> Vec<Mark> {
    let targets = targets_of(query);
    let term_lists = targets.iter().map(|target| &target.spelling.terms);
    let longest_phrase = term_lists.clone().map(Vec::len).max().unwrap_or(0);
    let beginnings: Vec<&[u8]> = term_lists
        .flatten()
        .map(|term| stable_beginning(term))
        .collect();

    let mut marks = Vec::new();
    let mut earlier = VecDeque::new();
    words(text, |word| {
        // Stemming is the cost here, so a word that begins like none of the terms is spared it.
        let may_match = |beginning: &&[u8]| word.folded.as_bytes().starts_with(beginning);
        if marks.len() >= MOST_MARKS || !beginnings.iter().any(may_match) {
            // Such a word breaks any phrase. An alias does not, as it is outside the sequence.
            if word.role == Role::Part {
                earlier.clear();
            }
            return;
        }
        let term = stem(word.folded);
        for target in &targets {
            if let Some(start) = start_of_match(&target.spelling, &earlier, &word, &term) {
                marks.push(Mark {
                    range: start..word.range.end,
                    clause: target.clause,
                    is_stop_word: target.is_stop_word,
                });
            }
        }
        if word.role == Role::Part {
            earlier.push_back(EarlierWord {
                term: term.into_owned(),
                start: word.range.start,
            });
            if earlier.len() > longest_phrase {
                earlier.pop_front();
            }
        }
    });
    marks.sort_by_key(|mark| mark.range.start);
    marks
}

fn targets_of(query: &Query) -> Vec<Target> {
    let mut targets = Vec::new();
    for (index, clause) in query.clauses.iter().enumerate() {
        let is_stop_word = clause.is_stop_word();
        for spelling in clause.terms.iter().flat_map(|term| term.spellings()) {
            targets.push(Target {
                spelling,
                clause: index,
                is_stop_word,
            });
        }
    }
    targets
}

/// The bytes that every word with this stem starts with.
fn stable_beginning(term: &str) -> &[u8] {
    let length = term.len().saturating_sub(UNSTABLE_LETTERS).max(1);
    &term.as_bytes()[..length.min(term.len())]
}

/// Where `spelling` starts in the text, if it ends with `word`, whose stem is `term`.
fn start_of_match(
    spelling: &Spelling,
    earlier: &VecDeque<EarlierWord>,
    word: &Word,
    term: &str,
) -> Option<usize> {
    let (last, leading) = spelling.terms.split_last()?;
    let ends_here = if spelling.is_prefix {
        term.starts_with(last.as_str())
    } else {
        term == last
    };
    if !ends_here {
        return None;
    }
    if leading.is_empty() {
        return Some(word.range.start);
    }
    if word.role == Role::Alias {
        return None;
    }
    let first = earlier.len().checked_sub(leading.len())?;
    let is_phrase = earlier.range(first..).map(|word| &word.term).eq(leading);
    is_phrase.then(|| earlier[first].start)
}
