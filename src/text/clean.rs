//! Makes stored text fit to show: unable to act on a terminal, on one line, short, or a file name.

use std::borrow::Cow;
use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

const BELL: u8 = 0x07;
const ESCAPE: u8 = 0x1b;
const DELETE: u8 = 0x7f;
/// The bytes of an escape sequence, as ECMA-48 names them.
const INTERMEDIATE_BYTES: Range<u8> = 0x20..0x30;
const PARAMETER_AND_INTERMEDIATE_BYTES: Range<u8> = 0x20..0x40;
const FINAL_BYTES: Range<u8> = 0x30..0x7f;
/// A control string, such as a window title, that is not closed by then is taken to be text.
const LONGEST_CONTROL_STRING: usize = 4096;
const LONGEST_SLUG: usize = 48;

/// Removes escape sequences, control characters and direction overrides. Tabs and newlines stay.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !needs_cleaning(text.as_bytes()) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((at, found)) = rest.char_indices().find(|(_, c)| is_unsafe(*c)) {
        out.push_str(&rest[..at]);
        rest = &rest[at + found.len_utf8()..];
        match found {
            '\x1b' => rest = &rest[escape_length(rest.as_bytes())..],
            '\r' if rest.starts_with('\n') => {}
            // Carriage return, vertical tab, form feed and next line all end a line.
            '\r' | '\x0b' | '\x0c' | '\u{85}' => out.push('\n'),
            '\0' => out.push(' '),
            _ => {}
        }
    }
    (out + rest).into()
}

/// True for a character that a terminal would act on.
pub fn is_unsafe(c: char) -> bool {
    let changes_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (c.is_control() && c != '\n' && c != '\t') || changes_direction
}

/// Whether any character [`is_unsafe`]. It looks at bytes alone, so that the common case of clean
/// text is a vectorised scan.
fn needs_cleaning(bytes: &[u8]) -> bool {
    bytes.chunks(64).any(has_ascii_control) || has_multibyte_control(bytes)
}

/// Uses `&` and `|` and never stops early, because a branch would keep the loop from being
/// vectorised.
fn has_ascii_control(chunk: &[u8]) -> bool {
    let mut found = false;
    for &byte in chunk {
        found |= ((byte < b' ') & (byte != b'\n') & (byte != b'\t')) | (byte == DELETE);
    }
    found
}

fn has_multibyte_control(bytes: &[u8]) -> bool {
    memchr::memchr2_iter(0xc2, 0xe2, bytes).any(|at| {
        matches!(
            bytes[at..],
            [0xc2, 0x80..=0x9f, ..] // U+0080 to U+009F
            | [0xe2, 0x80, 0xaa..=0xae, ..] // U+202A to U+202E
            | [0xe2, 0x81, 0xa6..=0xa9, ..] // U+2066 to U+2069
        )
    })
}

/// How many bytes after an ESC belong to its sequence. An unfinished one hides nothing.
fn escape_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'[', rest @ ..] => 1 + length_through_final_byte(rest, PARAMETER_AND_INTERMEDIATE_BYTES),
        [b']' | b'P' | b'X' | b'^' | b'_', ..] => control_string_length(bytes),
        _ => length_through_final_byte(bytes, INTERMEDIATE_BYTES),
    }
}

/// The length of a run of `leading` bytes and the final byte after it, or 0 without a final byte.
fn length_through_final_byte(bytes: &[u8], leading: Range<u8>) -> usize {
    let length = bytes
        .iter()
        .take_while(|byte| leading.contains(byte))
        .count();
    match bytes.get(length) {
        Some(byte) if FINAL_BYTES.contains(byte) => length + 1,
        _ => 0,
    }
}

/// The length up to the BEL or ESC that closes a control string. If its line ends first, only the
/// byte that opened it counts.
fn control_string_length(bytes: &[u8]) -> usize {
    let mut within_reach = bytes.iter().take(LONGEST_CONTROL_STRING);
    match within_reach.position(|byte| matches!(*byte, BELL | ESCAPE | b'\n')) {
        Some(end) if bytes[end] != b'\n' => end,
        _ => 1,
    }
}

/// Cleans text and puts it on one line.
pub fn one_line(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain && !text.contains("  ") {
        return text.trim().into();
    }
    clean(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Cuts text to at most `limit` characters as a reader counts them, marking the cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let mut graphemes = text.grapheme_indices(true);
    // The ellipsis takes the place of the last character that fits.
    let last_that_fits = graphemes.nth(limit.saturating_sub(1));
    let has_more = graphemes.next().is_some();
    match last_that_fits {
        Some((cut, _)) if has_more => format!("{}…", text[..cut].trim_end()).into(),
        _ => text.into(),
    }
}

/// A few words of `text` that are safe in a file name on any system.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<_> = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let slug: String = words.join("-").chars().take(LONGEST_SLUG).collect();
    slug.trim_end_matches('-').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_go_and_text_stays() {
        for (text, cleaned) in [
            ("\x1b[1;31merror\x1b[0m: bad", "error: bad"),
            ("\x1b]0;title\x07after", "after"),
            ("\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"),
            ("\x1b]never closed\nnext", "never closed\nnext"),
            ("a\r\nb\rc\0d\u{9b}e\u{202e}f", "a\nb\nc def"),
            ("\x1b(Bplain\x1b", "plain"),
            ("\x1b[é", "é"),
        ] {
            assert_eq!(clean(text), cleaned);
        }
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(shorten("👩‍💻👩‍💻👩‍💻", 2), "👩‍💻…");
        assert_eq!(shorten("数据库", 3), "数据库");
    }
}
