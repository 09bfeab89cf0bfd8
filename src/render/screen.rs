//! Small pieces of text for a terminal's columns.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::model::Timestamp;
use crate::model::ellipsis::cut_before;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const WEEK: u64 = 7 * DAY;

/// At most `width` columns, with an ellipsis where it was cut.
pub fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let Some(mut room) = width.checked_sub("…".width()) else {
        return String::new();
    };
    let mut end = 0;
    for letter in text.graphemes(true) {
        if letter.width() > room {
            break;
        }
        room -= letter.width();
        end += letter.len();
    }
    cut_before(text, end)
}

/// How long ago, or the date once that says more. A time in the future also gets its date.
pub fn ago(time: Timestamp) -> String {
    let now = Timestamp::now();
    let is_in_future = time.since(now).as_secs() >= MINUTE;
    match now.since(time).as_secs() {
        0..MINUTE if !is_in_future => "just now".into(),
        seconds @ MINUTE..HOUR => format!("{}m ago", seconds / MINUTE),
        seconds @ HOUR..DAY => format!("{}h ago", seconds / HOUR),
        seconds @ DAY..WEEK => format!("{}d ago", seconds / DAY),
        _ => time.local().format("%Y-%m-%d").to_string(),
    }
}

/// A snippet in pieces, each with whether it is part of the match. The first never is, and may be
/// empty.
pub fn pieces<'a>(snippet: &'a str, highlights: &[Range<usize>]) -> Vec<(&'a str, bool)> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for range in highlights {
        if let Some(before) = snippet.get(done..range.start)
            && let Some(found) = snippet.get(range.clone())
        {
            pieces.push((before, false));
            pieces.push((found, true));
            done = range.end;
        }
    }
    pieces.push((&snippet[done..], false));
    pieces
}

/// The same in at most `width` columns, starting late enough for the first match to show.
pub fn pieces_within(
    snippet: &str,
    highlights: &[Range<usize>],
    width: usize,
) -> Vec<(String, bool)> {
    let mut pieces: Vec<_> = pieces(snippet, highlights)
        .into_iter()
        .map(|(text, is_match)| (text.to_owned(), is_match))
        .collect();
    if let [(lead, _), _first_match, ..] = &mut pieces[..] {
        // What comes before the match gets a third of the width, or more if the rest leaves more.
        let rest = snippet.width().saturating_sub(lead.width());
        *lead = fit_last_words(lead, width.saturating_sub(rest).max(width / 3));
    }
    let mut room = width;
    for (text, _) in &mut pieces {
        let wanted = text.width();
        *text = fit(text, room);
        room = room.saturating_sub(wanted);
    }
    pieces
}

/// Like [`fit`], but drops whole words from the start.
fn fit_last_words(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let kept = text
        .split_word_bound_indices()
        .map(|(start, _)| &text[start..])
        .find(|rest| rest.width() < width)
        .unwrap_or_default();
    format!("…{}", kept.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_letters_count_twice_and_are_never_split() {
        assert_eq!(
            [fit("连接池泄漏", 10), fit("连接池泄漏", 6), fit("👩‍💻 ok", 3)],
            ["连接池泄漏", "连接…", "👩‍💻…"]
        );
    }

    #[test]
    fn a_late_match_is_brought_into_view() {
        let snippet = format!("{}needle and more words after it", "word ".repeat(20));
        let shown = pieces_within(&snippet, std::slice::from_ref(&(100..106)), 30);
        assert_eq!(shown[1], ("needle".into(), true));
        assert!(shown.iter().map(|(text, _)| text.width()).sum::<usize>() <= 30);
    }
}
