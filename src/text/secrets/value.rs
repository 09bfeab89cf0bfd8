//! Reads the value that starts at a place in a text, with or without quotes.

use std::ops::Range;

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// A quote that is not closed within so many bytes is taken to be left open.
const LONGEST_QUOTED: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Quoted,
    Bare,
}

pub struct Value<'a> {
    pub text: &'a str,
    pub start: usize,
    pub quoting: Quoting,
    /// All that follows the value.
    pub after: &'a str,
}

impl<'a> Value<'a> {
    pub fn read(text: &'a str, at: usize) -> Self {
        let rest = text.get(at..).unwrap_or_default();
        let opening = &rest[..quote_length(rest)];
        let inside = &rest[opening.len()..];
        let (length, quoting) = match quoted_length(inside, opening) {
            Some(length) => (length, Quoting::Quoted),
            None => (bare_length(inside), Quoting::Bare),
        };
        Self {
            text: &inside[..length],
            start: at + opening.len(),
            quoting,
            after: &inside[length..],
        }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The length of the quote that `text` starts with, including the backslashes that escape it.
pub fn quote_length(text: &str) -> usize {
    match text.trim_start_matches('\\').strip_prefix(QUOTES) {
        Some(rest) => text.len() - rest.len(),
        None => 0,
    }
}

/// The length up to the quote that matches `opening`, if that is on the same line.
fn quoted_length(inside: &str, opening: &str) -> Option<usize> {
    if opening.is_empty() {
        return None;
    }
    let bytes = inside.as_bytes();
    let mut at = 0;
    while at < LONGEST_QUOTED {
        match bytes.get(at..)? {
            rest if rest.starts_with(opening.as_bytes()) => return Some(at),
            [] | [b'\n', ..] | [b'\\', b'n', ..] => return None,
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
    None
}

fn bare_length(text: &str) -> usize {
    let mut characters = text.char_indices();
    let end = characters.find(|&(at, c)| match c {
        '&' => starts_parameter_or_command(&text[at + 1..]),
        '\\' | ',' | ';' | '|' | '<' | '>' | '(' | ')' | '[' | ']' | '{' | '}' => true,
        // General punctuation starts here, and the scripts that are written without spaces follow.
        '\u{2000}'.. => true,
        _ => c.is_whitespace() || QUOTES.contains(&c),
    });
    let word = &text[..end.map_or(text.len(), |(at, _)| at)];
    word.trim_end_matches(['.', ':']).len()
}

/// Tells the `&` of a query or a shell from one inside a password, by what follows it.
fn starts_parameter_or_command(after: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    after.starts_with(['&', ' ', '\n'])
        || after.starts_with("amp;")
        || after.trim_start_matches(is_in_name).starts_with('=')
}
