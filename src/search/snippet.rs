//! Finds a match again in its text, and cuts one line around it.

use std::collections::VecDeque;
use std::ops::Range;

use regex::Regex;

use super::words::query::Query;
use crate::text::{Role, stem, words};

const WIDTH: usize = 170;
/// How much comes before the first match.
const LEAD: usize = 30;
/// Enough to find a good window in any text.
const MOST_MARKS: usize = 2000;

pub enum Pattern {
    Words(Query),
    Regex(Regex),
}

/// Where a clause matched.
struct Mark {
    range: Range<usize>,
    clause: usize,
    is_filler: bool,
}

impl Pattern {
    pub fn is_in(&self, text: &str) -> bool {
        match self {
            Self::Regex(regex) => regex.is_match(text),
            Self::Words(query) => {
                let marks = marks(query, text);
                let mut needed = query
                    .clauses
                    .iter()
                    .enumerate()
                    .filter(|(_, clause)| !clause.is_filler());
                !marks.is_empty()
                    && needed.all(|(index, _)| marks.iter().any(|mark| mark.clause == index))
            }
        }
    }

    /// One line of clean `text`, and the bytes of it that matched.
    pub fn snippet(&self, text: &str) -> (String, Vec<Range<usize>>) {
        let marks = match self {
            Self::Words(query) => marks(query, text),
            Self::Regex(regex) => regex
                .find_iter(text)
                .take(20)
                .map(|found| Mark {
                    range: found.range(),
                    clause: 0,
                    is_filler: false,
                })
                .collect(),
        };
        let worth = |first: usize| {
            let within = marks[first..]
                .iter()
                .take_while(|mark| mark.range.start < marks[first].range.start + WIDTH - LEAD);
            let [words, fillers] = within.fold([0_u64; 2], |mut seen, mark| {
                seen[usize::from(mark.is_filler)] |= 1 << mark.clause;
                seen
            });
            (
                words.count_ones(),
                !marks[first].is_filler,
                fillers.count_ones(),
                std::cmp::Reverse(first),
            )
        };
        let anchor = (0..marks.len())
            .max_by_key(|first| worth(*first))
            .map_or(0..0, |first| marks[first].range.clone());
        cut(text, window(text, anchor), &marks)
    }
}

fn marks(query: &Query, text: &str) -> Vec<Mark> {
    let mut wanted = Vec::new();
    for (index, clause) in query.clauses.iter().enumerate() {
        for term in &clause.terms {
            let spellings = term.spellings().into_iter().enumerate();
            wanted.extend(spellings.map(|(nth, terms)| {
                (index, clause.is_filler(), terms, term.is_prefix && nth == 0)
            }));
        }
    }
    let terms: Vec<&[u8]> = wanted
        .iter()
        .flat_map(|(_, _, terms, _)| terms)
        .map(String::as_bytes)
        .collect();
    let longest = wanted
        .iter()
        .map(|(_, _, terms, _)| terms.len())
        .max()
        .unwrap_or(0);
    let (mut marks, mut recent) = (Vec::new(), VecDeque::<(String, usize)>::new());
    words(text, |word| {
        // Stemming is the cost here, and it changes only a word's end.
        let may_match = |term: &&[u8]| {
            word.folded
                .as_bytes()
                .starts_with(&term[..term.len().saturating_sub(2).max(1).min(term.len())])
        };
        if marks.len() >= MOST_MARKS || !terms.iter().any(may_match) {
            recent.retain(|_| word.role == Role::Alias);
            return;
        }
        let stemmed = stem(word.folded);
        for (clause, is_filler, terms, is_prefix) in &wanted {
            let Some((last, before)) = terms.split_last() else {
                continue;
            };
            let ends = if *is_prefix {
                stemmed.starts_with(last.as_str())
            } else {
                stemmed == *last
            };
            let earlier = recent
                .len()
                .checked_sub(before.len())
                .filter(|_| ends && (before.is_empty() || word.role == Role::Part));
            if let Some(first) =
                earlier.filter(|first| recent.range(first..).map(|(term, _)| term).eq(before))
            {
                let start = recent
                    .get(first)
                    .map_or(word.range.start, |(_, start)| *start);
                marks.push(Mark {
                    range: start..word.range.end,
                    clause: *clause,
                    is_filler: *is_filler,
                });
            }
        }
        if word.role == Role::Part {
            recent.push_back((stemmed.into(), word.range.start));
            recent.drain(..recent.len().saturating_sub(longest));
        }
    });
    marks.sort_by_key(|mark| mark.range.start);
    marks
}

/// Whole words around `anchor`, from the start of its line where that is near.
fn window(text: &str, anchor: Range<usize>) -> Range<usize> {
    let lead = text.floor_char_boundary(anchor.start.saturating_sub(LEAD));
    let before = &text[lead..anchor.start];
    let start = before
        .rfind('\n')
        .or(before.find(' ').filter(|_| lead > 0))
        .map_or(lead, |at| lead + at + 1);
    let end = text.floor_char_boundary(start + WIDTH);
    let space = text[start..end]
        .rfind(char::is_whitespace)
        .map(|at| start + at);
    start
        ..space
            .filter(|space| end < text.len() && *space >= anchor.end && *space + LEAD > end)
            .unwrap_or(end)
}

/// The window on one line, with the marks moved along.
fn cut(text: &str, window: Range<usize>, marks: &[Mark]) -> (String, Vec<Range<usize>>) {
    let marks: Vec<_> = marks
        .iter()
        .filter(|mark| mark.range.start < window.end && mark.range.end > window.start)
        .collect();
    let (mut line, mut highlights) = (String::new(), Vec::<Range<usize>>::new());
    if !text[..window.start].trim().is_empty() {
        line.push('…');
    }
    for (at, c) in text[window.clone()]
        .char_indices()
        .map(|(at, c)| (window.start + at, c))
    {
        if c.is_whitespace() && (line.is_empty() || line.ends_with([' ', '…'])) {
            continue;
        }
        let start = line.len();
        line.push(if c.is_whitespace() { ' ' } else { c });
        if marks.iter().any(|mark| mark.range.contains(&at)) {
            match highlights.last_mut().filter(|last| last.end == start) {
                Some(last) => last.end = line.len(),
                None => highlights.push(start..line.len()),
            }
        }
    }
    line.truncate(line.trim_end().len());
    highlights
        .iter_mut()
        .for_each(|range| *range = range.start.min(line.len())..range.end.min(line.len()));
    if !text[window.end..].trim().is_empty() {
        line.push('…');
    }
    (line, highlights)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(query: &str, text: &str) -> String {
        let (mut line, highlights) = Pattern::Words(Query::parse(query)).snippet(text);
        for range in highlights.into_iter().rev() {
            line.insert(range.end, ']');
            line.insert(range.start, '[');
        }
        line
    }

    #[test]
    fn matches_are_marked_as_they_were_written() {
        assert_eq!(
            marked("retry cafe", "max_retries\n  in the Café"),
            "max_[retries] in the [Café]"
        );
        assert_eq!(marked("库存", "检查库存同步"), "检查[库存]同步");
        assert_eq!(
            marked("tax.rs", "tax is in src/tax.rs"),
            "tax is in src/[tax.rs]"
        );
        assert_eq!(
            marked("maxretries conf*", "maxRetries, configured"),
            "[maxRetries], [configured]"
        );
    }

    #[test]
    fn the_window_is_where_most_words_meet() {
        let text = format!("pool {0}\nthe pool leaks {0}", "filler ".repeat(60));
        assert!(marked("pool leak", &text).starts_with("…the [pool] [leaks] filler"));
    }
}
