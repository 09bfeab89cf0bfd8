//! Cuts one line from a text, around the place where most of the query's words meet.

use std::cmp::Reverse;
use std::ops::Range;

use super::clause_set::ClauseSet;
use super::marks::Mark;

/// The most bytes of text in a snippet.
const WIDTH: usize = 170;
/// How many bytes may come before the first match.
const LEAD: usize = 30;
/// How many bytes a snippet may lose so as to end with a whole word.
const MOST_TRIMMED: usize = 30;

/// How good a snippet is that starts at a given mark. The fields are compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Quality {
    distinct_keywords: usize,
    starts_with_keyword: bool,
    distinct_stop_words: usize,
    earliness: Reverse<usize>,
}

/// One line of `text`, and the bytes of that line that are marked. `marks` must be in order.
/// Without any, the line starts at the byte `otherwise`.
pub fn cut(text: &str, marks: &[Mark], otherwise: usize) -> (String, Vec<Range<usize>>) {
    let best = (0..marks.len()).max_by_key(|first| quality(marks, *first));
    let anchor = best.map_or(otherwise..otherwise, |first| marks[first].range.clone());
    let start = window_start(text, anchor.start);
    let end = window_end(text, start, anchor.end);
    on_one_line(text, start..end, marks)
}

/// The marks as ranges that do not overlap.
pub fn highlights(marks: &[Mark]) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for mark in marks {
        match ranges.last_mut() {
            Some(last) if mark.range.start <= last.end => last.end = last.end.max(mark.range.end),
            _ => ranges.push(mark.range.clone()),
        }
    }
    ranges
}

fn quality(marks: &[Mark], first: usize) -> Quality {
    let end = marks[first].range.start + WIDTH - LEAD;
    let mut keywords = ClauseSet::EMPTY;
    let mut stop_words = ClauseSet::EMPTY;
    for mark in marks[first..]
        .iter()
        .take_while(|mark| mark.range.start < end)
    {
        if mark.is_stop_word {
            stop_words.insert(mark.clause);
        } else {
            keywords.insert(mark.clause);
        }
    }
    Quality {
        distinct_keywords: keywords.count(),
        starts_with_keyword: !marks[first].is_stop_word,
        distinct_stop_words: stop_words.count(),
        earliness: Reverse(first),
    }
}

/// The start of the match's line where that is near, else of a word shortly before the match.
fn window_start(text: &str, match_start: usize) -> usize {
    let earliest = text.floor_char_boundary(match_start.saturating_sub(LEAD));
    let lead = &text[earliest..match_start];
    if let Some(newline) = lead.rfind('\n') {
        return earliest + newline + 1;
    }
    match lead.find(' ') {
        Some(space) if earliest > 0 => earliest + space + 1,
        _ => earliest,
    }
}

/// The end of the last whole word that fits, unless stopping there loses the match or much text.
fn window_end(text: &str, start: usize, match_end: usize) -> usize {
    let latest = text.floor_char_boundary(start + WIDTH);
    if latest == text.len() {
        return latest;
    }
    let last_space = text[start..latest]
        .rfind(char::is_whitespace)
        .map(|offset| start + offset);
    match last_space {
        Some(space) if space >= match_end && latest - space < MOST_TRIMMED => space,
        _ => latest,
    }
}

/// The window with each run of white space as one space, and the marks as ranges of that line.
fn on_one_line(text: &str, window: Range<usize>, marks: &[Mark]) -> (String, Vec<Range<usize>>) {
    let visible: Vec<&Mark> = marks
        .iter()
        .filter(|mark| mark.range.start < window.end && mark.range.end > window.start)
        .collect();
    let mut line = String::new();
    let mut highlights: Vec<Range<usize>> = Vec::new();
    if !text[..window.start].trim().is_empty() {
        line.push('…');
    }
    for (offset, c) in text[window.clone()].char_indices() {
        if c.is_whitespace() && (line.is_empty() || line.ends_with([' ', '…'])) {
            continue;
        }
        let in_text = window.start + offset;
        let in_line = line.len();
        line.push(if c.is_whitespace() { ' ' } else { c });
        if visible.iter().any(|mark| mark.range.contains(&in_text)) {
            match highlights.last_mut() {
                Some(last) if last.end == in_line => last.end = line.len(),
                _ => highlights.push(in_line..line.len()),
            }
        }
    }
    line.truncate(line.trim_end().len());
    for highlight in &mut highlights {
        highlight.start = highlight.start.min(line.len());
        highlight.end = highlight.end.min(line.len());
    }
    if !text[window.end..].trim().is_empty() {
        line.push('…');
    }
    (line, highlights)
}
