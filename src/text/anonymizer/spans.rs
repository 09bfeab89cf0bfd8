//! What the searches for folders and for names share.

use std::ops::Range;

use regex::{Captures, Regex};

use crate::error::{Error, Result};

/// Stands where a user name was.
pub const USER: &str = "USER";
/// A user name without spaces.
pub const NAME: &str = r"\w(?:[\w.-]*\w)?";

/// Only the size of a pattern can be at fault, which grows with the number of names.
pub fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|_| {
        Error::invalid(
            "these sessions name too many home folders to anonymize",
            "export fewer at a time",
        )
    })
}

/// A pattern for any of these, which tries the longest first. With none, it never matches.
pub fn any_of(patterns: impl Iterator<Item = String>) -> String {
    let mut patterns: Vec<String> = patterns.collect();
    if patterns.is_empty() {
        return r"[^\s\S]".into();
    }
    patterns.sort_by_key(|pattern| std::cmp::Reverse(pattern.len()));
    format!("(?:{})", patterns.join("|"))
}

/// Replaces the span that `decide` gives for each match, if it gives one.
pub fn replace(
    text: &str,
    pattern: &Regex,
    decide: impl Fn(&Captures) -> Option<(Range<usize>, &'static str)>,
) -> String {
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for found in pattern.captures_iter(text) {
        if let Some((span, replacement)) = decide(&found) {
            out.extend([&text[copied..span.start], replacement]);
            copied = span.end;
        }
    }
    out + &text[copied..]
}

/// True when no word runs on from `before`. The letters of an escape, as in `\n` or `%2F`, are none.
pub fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        [.., b'\\', b'u', _, _, _, _] => true,
        _ => !before.ends_with(is_word_character),
    }
}

/// True when no word runs on into `after`.
pub fn ends_word(after: &str) -> bool {
    !after.starts_with(is_word_character)
}

/// Chinese and Japanese put no space around a name or a path.
fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() && !crate::text::is_unspaced(c)
}
