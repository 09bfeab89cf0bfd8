//! Small pieces of text for a terminal's columns.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::model::Timestamp;

/// At most `width` columns, with an ellipsis where it was cut.
pub fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let fits = |letter: &&str| {
        used += letter.width();
        used < width
    };
    text.graphemes(true)
        .take_while(fits)
        .chain((width > 0).then_some("…"))
        .collect()
}

/// How long ago, or the date once that says more.
pub fn ago(time: Timestamp) -> String {
    match Timestamp::now().since(time).as_secs() / 60 {
        0 if time.since(Timestamp::now()).as_secs() < 60 => "just now".into(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..1440 => format!("{}h ago", minutes / 60),
        minutes @ 1440..10_080 => format!("{}d ago", minutes / 1440),
        _ => time.local().format("%Y-%m-%d").to_string(),
    }
}

/// A snippet in pieces, each with whether it is part of the match.
pub fn pieces<'a>(snippet: &'a str, highlights: &[Range<usize>]) -> Vec<(&'a str, bool)> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for range in highlights {
        if let (Some(before), Some(found)) =
            (snippet.get(done..range.start), snippet.get(range.clone()))
        {
            pieces.extend([(before, false), (found, true)]);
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
        .map(|(text, is)| (text.to_owned(), is))
        .collect();
    let lead_room =
        (width / 3).max(width.saturating_sub(snippet.width().saturating_sub(pieces[0].0.width())));
    if let [(lead, _), _, ..] = &mut pieces[..]
        && lead.width() > lead_room
    {
        let mut starts = lead
            .split_word_bound_indices()
            .map(|(start, _)| &lead[start..]);
        *lead = format!(
            "…{}",
            starts
                .find(|rest| rest.width() < lead_room)
                .unwrap_or_default()
                .trim_start()
        );
    }
    let mut room = width;
    for (text, _) in &mut pieces {
        let is_cut = text.width() > room;
        *text = fit(text, room);
        room = if is_cut { 0 } else { room - text.width() };
    }
    pieces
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
