//! Shortens a line at the end of a word.

use unicode_segmentation::UnicodeSegmentation;

/// At most `limit` characters as a reader counts them, with an ellipsis where it was cut.
pub(crate) fn cut_at_word(text: &str, limit: usize) -> String {
    let mut starts = text.grapheme_indices(true).map(|(start, _)| start);
    // The ellipsis takes the place of the last character that fits.
    match (starts.nth(limit.saturating_sub(1)), starts.next()) {
        (Some(end), Some(_)) => cut_before(text, end),
        _ => text.into(),
    }
}

/// The whole words before the byte `end`, and an ellipsis. A word is cut only if leaving it out would
/// waste much of the room, as with a URL or a script without spaces.
pub(crate) fn cut_before(text: &str, end: usize) -> String {
    let (start, rest) = text.split_at(end);
    let kept = match start.rfind(' ') {
        Some(space) if !rest.starts_with(' ') && 3 * space >= 2 * end => &start[..space],
        _ => start,
    };
    format!("{}…", kept.trim_end_matches([' ', ',', ';', ':', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_falls_between_words_unless_one_is_very_long() {
        for (text, limit, expected) in [
            ("rotate the log files", 20, "rotate the log files"),
            ("rotate the log files", 19, "rotate the log…"),
            ("rotate the log files", 15, "rotate the log…"),
            ("rotate the log, then", 18, "rotate the log…"),
            ("see https://example.com/a", 20, "see https://example…"),
            ("数据库迁移失败", 4, "数据库…"),
            ("ab", 0, "…"),
        ] {
            assert_eq!(cut_at_word(text, limit), expected);
        }
    }
}
