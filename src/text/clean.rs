//! Keeps stored text from acting on a terminal.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;

/// Removes escape sequences, control characters and direction overrides. Tabs and newlines stay.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !needs_cleaning(text.as_bytes()) {
        return text.into();
    }
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((at, found)) = rest.char_indices().find(|(_, c)| is_unsafe(*c)) {
        out.push_str(&rest[..at]);
        rest = &rest[at + found.len_utf8()..];
        match found {
            '\x1b' => rest = &rest[escape_length(rest.as_bytes())..],
            '\r' if rest.starts_with('\n') => {}
            '\r' | '\x0b' | '\x0c' | '\u{85}' => out.push('\n'),
            '\0' => out.push(' '),
            _ => {}
        }
    }
    (out + rest).into()
}

/// True for a character that a terminal would act on.
pub fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Looks at bytes alone, so that the common case of clean text is a vectorised scan.
fn needs_cleaning(bytes: &[u8]) -> bool {
    let is_control = |byte: u8| (byte < 0x20) & (byte != b'\n') & (byte != b'\t') | (byte == 0x7f);
    bytes.chunks(64).any(|chunk| {
        chunk
            .iter()
            .fold(false, |found, byte| found | is_control(*byte))
    }) || memchr::memchr2_iter(0xc2, 0xe2, bytes).any(|at| {
        matches!(
            bytes[at..],
            [0xc2, 0x80..=0x9f, ..] | [0xe2, 0x80, 0xaa..=0xae, ..] | [0xe2, 0x81, 0xa6..=0xa9, ..]
        )
    })
}

/// How many bytes after an ESC belong to its sequence. An unfinished one hides nothing.
fn escape_length(bytes: &[u8]) -> usize {
    const LONGEST_STRING: usize = 4096;
    let through_final = |start: usize, middle: std::ops::Range<u8>| {
        let end = start
            + bytes[start..]
                .iter()
                .take_while(|byte| middle.contains(byte))
                .count();
        if bytes
            .get(end)
            .is_some_and(|byte| (0x30..0x7f).contains(byte))
        {
            end + 1
        } else {
            start
        }
    };
    match bytes.first() {
        Some(b'[') => through_final(1, 0x20..0x40),
        Some(b']' | b'P' | b'X' | b'^' | b'_') => {
            let end = bytes
                .iter()
                .take(LONGEST_STRING)
                .position(|byte| matches!(byte, 0x07 | 0x1b | b'\n'));
            end.filter(|end| bytes[*end] != b'\n').unwrap_or(1)
        }
        _ => through_final(0, 0x20..0x30),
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
    let mut starts = text
        .grapheme_indices(true)
        .map(|(at, _)| at)
        .skip(limit.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(cut), Some(_)) => format!("{}…", text[..cut].trim_end()).into(),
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
    words
        .join("-")
        .chars()
        .take(48)
        .collect::<String>()
        .trim_end_matches('-')
        .into()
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
