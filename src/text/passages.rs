//! Cuts dialogue into passages: pieces that are short enough to be about one thing.
//!
//! Stored vectors stand for passages by their position, so other cuts need another
//! [`PASSAGES_VERSION`].

use std::ops::Range;

pub const PASSAGES_VERSION: u32 = 1;

/// About 150 words of English, which every small embedding model takes whole.
const LONGEST_BYTES: usize = 700;
/// Where to cut, the best first.
const BREAKS: [&str; 5] = ["\n\n", "\n", ". ", "。", " "];

/// The byte ranges of a text's passages, in order. Together they are the whole text.
pub fn passages(text: &str) -> Vec<Range<usize>> {
    let mut passages = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = start + first_passage_length(&text[start..]);
        passages.push(start..end);
        start = end;
    }
    passages
}

fn first_passage_length(text: &str) -> usize {
    if text.len() <= LONGEST_BYTES {
        return text.len();
    }
    // A cut in the first half would leave a scrap.
    let earliest = text.floor_char_boundary(LONGEST_BYTES / 2);
    let latest = text.floor_char_boundary(LONGEST_BYTES);
    for mark in BREAKS {
        if let Some(at) = text[earliest..latest].rfind(mark) {
            return earliest + at + mark.len();
        }
    }
    latest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_paragraph_break_comes_before_any_other() {
        let paragraph = "One sentence. ".repeat(30) + "\n\n";
        let length = paragraph.len();
        assert_eq!(
            passages(&paragraph.repeat(2)),
            [0..length, length..2 * length]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(100))]

        #[test]
        fn passages_are_short_and_leave_nothing_out(text in "(\\PC{0,200}\n?){0,8}") {
            let pieces: Vec<_> = passages(&text).into_iter().map(|range| &text[range]).collect();
            prop_assert!(pieces.iter().all(|piece| (1..=LONGEST_BYTES).contains(&piece.len())));
            prop_assert_eq!(&pieces.concat(), &text);
        }
    }
}
