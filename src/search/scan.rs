//! Literal and regular-expression search, which read every text.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use super::marks::{self, Mark};
use crate::error::{Error, Result};
use crate::store::{Db, Store, TextId};
use crate::text::clean;

/// How many text ids a thread takes at a time.
const BATCH: u32 = 1024;
const MOST_THREADS: usize = 16;

/// At worst, a regular expression costs its own length for each byte that is searched.
const MOST_REGEX_CHARS: usize = 4096;
/// Lets the fast engine hold the states of the longest expression, where it would give up.
const REGEX_CACHE_BYTES: usize = 64 << 20;
/// How much of a literal is made into a regular expression.
const LITERAL_START_CHARS: usize = 64;

/// Finds a regular expression or a literal in a text.
pub struct Matcher {
    /// For a long literal, this matches only its start, and so rules out most texts.
    regex: Regex,
    long_literal: Option<LongLiteral>,
}

/// A literal that is looked for by a substring search, which takes linear time at any length.
enum LongLiteral {
    Exact(String),
    /// Its case is folded.
    AnyCase(String),
}

impl Matcher {
    pub fn is_match(&self, text: &str) -> bool {
        if !self.regex.is_match(text) {
            return false;
        }
        match &self.long_literal {
            Some(literal) => literal.find(text).is_some(),
            None => true,
        }
    }

    /// Where `text` matches. A long literal fills a snippet, so only its first place is given.
    pub(super) fn marks(&self, text: &str) -> Vec<Mark> {
        let Some(literal) = &self.long_literal else {
            return marks::of_regex(&self.regex, text);
        };
        let mark = |range| Mark {
            range,
            clause: 0,
            is_stop_word: false,
        };
        literal.find(text).map(mark).into_iter().collect()
    }
}

impl LongLiteral {
    fn find(&self, text: &str) -> Option<Range<usize>> {
        match self {
            Self::Exact(literal) => {
                let start = memchr::memmem::find(text.as_bytes(), literal.as_bytes())?;
                Some(start..start + literal.len())
            }
            Self::AnyCase(literal) => {
                let folded: String = text.chars().map(fold_case).collect();
                let found = memchr::memmem::find(folded.as_bytes(), literal.as_bytes())?;
                // Folding keeps the number of characters, but not that of bytes.
                let start = bytes_of_first(text, folded[..found].chars().count());
                Some(start..start + bytes_of_first(&text[start..], literal.chars().count()))
            }
        }
    }
}

fn bytes_of_first(text: &str, chars: usize) -> usize {
    text.chars().take(chars).map(char::len_utf8).sum()
}

/// One character for all the cases of a letter. Going by way of the capital joins `ς` with `σ`.
fn fold_case(c: char) -> char {
    // The Turkish dotless i has the capital of `i`, but is another letter.
    if c.is_ascii() || c == 'ı' {
        return c.to_ascii_lowercase();
    }
    let upper = only(c.to_uppercase()).unwrap_or(c);
    only(upper.to_lowercase()).unwrap_or(c)
}

fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if chars.len() == 1 { chars.next() } else { None }
}

pub fn regex(pattern: &str) -> Result<Matcher> {
    if pattern.chars().count() > MOST_REGEX_CHARS {
        return Err(Error::invalid(
            format!("the pattern is longer than the limit of {MOST_REGEX_CHARS} characters"),
            "-F searches for text of any length as it stands",
        ));
    }
    Ok(Matcher {
        regex: compile(pattern)?,
        long_literal: None,
    })
}

fn compile(pattern: &str) -> Result<Regex> {
    RegexBuilder::new(pattern)
        .multi_line(true)
        .dfa_size_limit(REGEX_CACHE_BYTES)
        .build()
        .map_err(|error| {
            // The report draws the pattern over several lines, and gives the cause in its last.
            let report = error.to_string();
            let last_line = report.lines().last().unwrap_or_default();
            let cause = last_line.trim_start_matches("error: ");
            Error::invalid(
                format!("the pattern cannot be used: {cause}"),
                "-F searches for text as it stands",
            )
        })
}

/// Matches `text` as it stands. Case counts only if it has a capital.
pub fn literal(text: &str) -> Result<Matcher> {
    let has_capital = text.contains(char::is_uppercase);
    let text = clean(text);
    let start = &text[..bytes_of_first(&text, LITERAL_START_CHARS)];
    let flags = if has_capital { "" } else { "(?i)" };
    let long_literal = if start.len() == text.len() {
        None
    } else if has_capital {
        Some(LongLiteral::Exact(text.to_string()))
    } else {
        Some(LongLiteral::AnyCase(text.chars().map(fold_case).collect()))
    };
    Ok(Matcher {
        regex: compile(&format!("{flags}{}", regex::escape(start)))?,
        long_literal,
    })
}

/// The texts that match, by ascending id.
pub fn scan(store: &Store, db: &Db, matcher: &Matcher) -> Result<Vec<TextId>> {
    let batch_starts: Vec<u32> = (0..=db.last_text()?.0).step_by(BATCH as usize).collect();
    let batches = store.read_each(db, &batch_starts, MOST_THREADS, |db, &first| {
        let last = first.saturating_add(BATCH - 1);
        let mut found = Vec::new();
        db.scan_texts(TextId(first)..=TextId(last), |id, text| {
            if matcher.is_match(&clean(text)) {
                found.push(id);
            }
        })?;
        Ok(found)
    })?;
    Ok(batches.concat())
}
