//! Splits clean text into folded words, with their places.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::characters::{
    LONGEST_WORD, continues_identifier, fold_grapheme, fold_word, is_alphanumeric, is_folded,
    is_unspaced,
};

/// Only an identifier of this length is looked at as the possible start of base64.
const SHORTEST_BASE64_START: usize = 12;
const SHORTEST_BASE64: usize = 72;
/// Two in five characters of base64 are capitals. Names and paths have far fewer.
const LEAST_PERCENT_CAPITALS: usize = 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One of the sequence of words that phrases are matched against.
    Part,
    /// Another way to ask for parts already given: the whole of `maxRetries`, or `next` in a
    /// literal `\nnext`.
    Alias,
}

#[derive(Debug)]
pub struct Word<'a> {
    /// In lower case and without accents, but not stemmed.
    pub folded: &'a str,
    pub range: Range<usize>,
    pub role: Role,
}

/// Calls `each` for every word of `text`, in order.
pub fn words(text: &str, each: impl FnMut(Word<'_>)) {
    let mut splitter = Splitter {
        text,
        each,
        folded: String::new(),
        not_base64_until: 0,
    };
    let mut at = 0;
    while let Some(&byte) = text.as_bytes().get(at) {
        at = if byte.is_ascii_alphanumeric() {
            splitter.read_identifier(at)
        } else if byte.is_ascii() {
            at + 1
        } else {
            match text[at..].chars().next() {
                Some(c) if !is_alphanumeric(c) => at + c.len_utf8(),
                Some(c) if is_unspaced(c) => splitter.read_grapheme(at),
                _ => splitter.read_identifier(at),
            }
        };
    }
}

struct Splitter<'a, F> {
    text: &'a str,
    each: F,
    /// Holds each folded word in turn, so that a word costs no allocation.
    folded: String,
    /// The end of a run already found not to be base64, which keeps the scan linear.
    not_base64_until: usize,
}

impl<F: FnMut(Word<'_>)> Splitter<'_, F> {
    /// Emits the character of a script without spaces at `start`, and returns its end.
    fn read_grapheme(&mut self, start: usize) -> usize {
        let grapheme = self.text[start..]
            .graphemes(true)
            .next()
            .unwrap_or_default();
        let end = start + grapheme.len();
        fold_grapheme(grapheme, &mut self.folded);
        if !self.folded.is_empty() {
            (self.each)(Word {
                folded: &self.folded,
                range: start..end,
                role: Role::Part,
            });
        }
        end
    }

    /// Emits the run of letters, digits and underscores at `start`, and returns its end.
    fn read_identifier(&mut self, start: usize) -> usize {
        let rest = &self.text.as_bytes()[start..];
        if let Some(length) = line_number_length(self.text.as_bytes(), start) {
            return start + length;
        }
        if let Some(length) = simple_word_length(rest) {
            let end = start + length + language_suffix_length(rest);
            self.emit(start..end, Role::Part);
            self.emit_without_escape(start..end);
            return end;
        }
        let end = start + identifier_length(&self.text[start..]);
        if let Some(base64_end) = self.base64_end(start..end) {
            return base64_end;
        }
        if self.emit_parts(start..end) > 1 {
            self.emit(start..end, Role::Alias);
        }
        self.emit_without_escape(start..end);
        end
    }

    /// Where a word's first letter belongs to an escape, as in `\nnext`, emits the rest as well.
    fn emit_without_escape(&mut self, word: Range<usize>) {
        let bytes = self.text.as_bytes();
        let starts_with_escape = word.len() > 2
            && word.start > 0
            && bytes[word.start - 1] == b'\\'
            && matches!(bytes[word.start], b'n' | b't' | b'r');
        if starts_with_escape {
            let start = word.start + 1;
            let rest = &self.text[start..word.end];
            let length = rest.find('_').unwrap_or(rest.len());
            self.emit(start..start + length, Role::Alias);
        }
    }

    /// Splits at underscores and where the case changes, as in `parse|HTTP|Header`. Returns the
    /// number of parts.
    fn emit_parts(&mut self, identifier: Range<usize>) -> usize {
        let text = self.text;
        let mut count = 0;
        let mut part_start = identifier.start;
        let mut previous = '_';
        for (offset, c) in text[identifier.clone()].char_indices() {
            let at = identifier.start + offset;
            let next = at + c.len_utf8();
            if c == '_' {
                count += self.emit(part_start..at, Role::Part);
                part_start = next;
            } else if c.is_uppercase()
                && (previous.is_lowercase() || continues_in_lower_case(&text[next..identifier.end]))
            {
                count += self.emit(part_start..at, Role::Part);
                part_start = at;
            }
            previous = c;
        }
        count + self.emit(part_start..identifier.end, Role::Part)
    }

    /// The end of the base64 that `identifier` begins, if it does.
    fn base64_end(&mut self, identifier: Range<usize>) -> Option<usize> {
        if identifier.len() < SHORTEST_BASE64_START || identifier.start < self.not_base64_until {
            return None;
        }
        let rest = &self.text.as_bytes()[identifier.start..];
        let is_in_alphabet = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
        let length = rest.iter().take_while(is_in_alphabet).count();
        let end = identifier.start + length;
        if looks_like_base64(&rest[..length]) {
            return Some(end);
        }
        self.not_base64_until = end;
        None
    }

    /// Folds and emits a word. Returns how many it emitted: none if folding left nothing.
    fn emit(&mut self, range: Range<usize>, role: Role) -> usize {
        let written = &self.text[range.clone()];
        let folded = if written.bytes().all(is_folded) {
            written
        } else {
            fold_word(written, &mut self.folded);
            &self.folded
        };
        let folded = &folded[..folded.floor_char_boundary(LONGEST_WORD)];
        if folded.is_empty() {
            return 0;
        }
        (self.each)(Word {
            folded,
            range,
            role,
        });
        1
    }
}

/// The length of the number and the arrow that a tool has put before a line of a file, if they stand
/// at `start`. Nobody searches for these, and they would break every phrase at the end of its line.
fn line_number_length(text: &[u8], start: usize) -> Option<usize> {
    const ARROW: &[u8] = "→".as_bytes();
    let (before, rest) = text.split_at(start);
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if digits == 0 || !rest[digits..].starts_with(ARROW) {
        return None;
    }
    let opens_line = before.iter().rfind(|byte| **byte != b' ') == Some(&b'\n');
    opens_line.then_some(digits + ARROW.len())
}

/// The length of the word that `text` starts with, if it is ASCII and has no parts, as in `word` or
/// `Word2`. Most words are such, and need no decoding.
fn simple_word_length(text: &[u8]) -> Option<usize> {
    let (first, rest) = text.split_first()?;
    if !first.is_ascii() {
        return None;
    }
    let length = 1 + rest.iter().take_while(|byte| is_folded(**byte)).count();
    match text.get(length) {
        Some(next) if next.is_ascii_uppercase() || *next == b'_' || !next.is_ascii() => None,
        _ => Some(length),
    }
}

/// The length in bytes of the identifier that `text` starts with.
fn identifier_length(text: &str) -> usize {
    let mut after_first = text.char_indices().skip(1);
    let outside = after_first.find(|(_, c)| !continues_identifier(*c));
    outside.map_or(text.len(), |(at, _)| at)
}

/// Whether `rest` makes the capital before it the start of a word, as `eader` does in `HTTPHeader`.
fn continues_in_lower_case(rest: &str) -> bool {
    let mut chars = rest.chars();
    match chars.next() {
        // The `s` of `URLs` is a plural, not the rest of a word.
        Some('s') => chars.next().is_some_and(|c| c.is_ascii_lowercase()),
        Some(c) => c.is_lowercase(),
        None => false,
    }
}

fn looks_like_base64(run: &[u8]) -> bool {
    if run.len() < SHORTEST_BASE64 {
        return false;
    }
    let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    capitals * 100 / run.len() >= LEAST_PERCENT_CAPITALS
        && run.iter().any(u8::is_ascii_digit)
        && run.iter().any(u8::is_ascii_lowercase)
}

/// The length of the `++` or `#` that makes a one-letter word the name of another language.
fn language_suffix_length(word: &[u8]) -> usize {
    match word {
        [b'c' | b'C' | b'g' | b'G', b'+', b'+', ..] => 2,
        [b'c' | b'C' | b'f' | b'F', b'#', ..] => 1,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> String {
        let mut out = Vec::new();
        words(text, |word| {
            out.push(if word.role == Role::Alias {
                format!("({})", word.folded)
            } else {
                word.folded.into()
            })
        });
        out.join(" ")
    }

    #[test]
    fn text_splits_as_people_search_it() {
        for (text, expected) in [
            (
                "parseHTTPHeader max_retries",
                "parse http header (parsehttpheader) max retries (maxretries)",
            ),
            (
                "URLs __init__ E0277 base64Encode",
                "urls init e0277 base64 encode (base64encode)",
            ),
            ("C++ and C#, not C", "c++ and c# not c"),
            (
                "Café cafe\u{301} Straße Łódź ＡＢＣ",
                "cafe cafe strasse lodz abc",
            ),
            ("调用reindex之后", "调 用 reindex 之 后"),
            ("ｶﾞ カ\u{3099} \u{1112}\u{1161}\u{11ab}", "ガ ガ 한"),
            ("one\\ntwo", "one ntwo (two)"),
            ("1→2\n   9→let x\n  10→= 4→5", "1 2 let x 4 5"),
            ("हिन्दी", "हिन्दी"),
            ("كَتَبَ كتـــب أحمد שָׁלוֹם", "كتب كتب احمد שלום"),
        ] {
            assert_eq!(split(text), expected);
        }
    }

    #[test]
    fn base64_is_skipped_and_long_paths_are_not() {
        let noise = "iVBORw0KGgoAAAANSUhEUgAAAOAAAADgCAIAAACVT/22AAAgAElEQVR4nOy9d5xk+V3e/z6pcnV1";
        assert_eq!(split(&format!("see {noise} here")), "see here");
        let path =
            "AccountService/src/main/java/com/example/v2/billing/InvoiceTotalsCalculatorFactory";
        assert!(split(path).contains("invoice totals calculator factory"));
    }
}
