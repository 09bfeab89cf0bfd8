//! Splits clean text into folded words, with their places.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

/// A SHA-256 in hexadecimal fits. Longer words are cut, in queries too.
const LONGEST_WORD: usize = 64;
const SHORTEST_BASE64: usize = 72;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One of the sequence of words that phrases are matched against.
    Part,
    /// Another way to ask for parts already given: the whole of `maxRetries`, or `next` in a literal `\nnext`.
    Alias,
}

#[derive(Debug)]
pub struct Word<'a> {
    /// In lower case and without accents, but not stemmed.
    pub folded: &'a str,
    pub range: Range<usize>,
    pub role: Role,
}

/// Scripts that put no spaces between words. Each character is a word, and a query for several is a phrase.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{0eff}' | '\u{1000}'..='\u{109f}' | '\u{1100}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}'
        | '\u{2e80}'..='\u{9fff}' | '\u{ac00}'..='\u{d7ff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ffdc}'
        | '\u{20000}'..='\u{3ffff}')
}

/// Spares the slow table lookup for what tool output is full of: arrows before line numbers, boxes, and ideographs.
fn is_alphanumeric(c: char) -> bool {
    match c {
        '\u{2190}'..='\u{21ff}' | '\u{2500}'..='\u{259f}' => false,
        '\u{4e00}'..='\u{9fff}' => true,
        _ => c.is_alphanumeric(),
    }
}

/// Calls `each` for every word of `text`, in order.
pub fn words(text: &str, each: impl FnMut(Word<'_>)) {
    let mut splitter = Splitter {
        text,
        each,
        folded: String::new(),
        plain_until: 0,
    };
    let (bytes, mut at) = (text.as_bytes(), 0);
    while let Some(&byte) = bytes.get(at) {
        at = if byte.is_ascii_alphanumeric() {
            splitter.identifier(at)
        } else if byte.is_ascii() {
            at + 1
        } else {
            match text[at..].chars().next() {
                Some(c) if !is_alphanumeric(c) => at + c.len_utf8(),
                Some(c) if is_unspaced(c) => splitter.character(at),
                _ => splitter.identifier(at),
            }
        };
    }
}

struct Splitter<'a, F> {
    text: &'a str,
    each: F,
    folded: String,
    /// The end of a run already found not to be base64, which keeps the scan linear.
    plain_until: usize,
}

impl<F: FnMut(Word<'_>)> Splitter<'_, F> {
    fn character(&mut self, start: usize) -> usize {
        let grapheme = self.text[start..]
            .graphemes(true)
            .next()
            .unwrap_or_default();
        self.folded.clear();
        self.folded.extend(
            grapheme
                .nfkc()
                .filter(|c| !c.is_ascii() && !is_decoration(*c))
                .take(8),
        );
        let range = start..start + grapheme.len();
        if !self.folded.is_empty() {
            (self.each)(Word {
                folded: &self.folded,
                range: range.clone(),
                role: Role::Part,
            });
        }
        range.end
    }

    /// Emits the run of letters, digits and underscores at `start`, and returns its end.
    fn identifier(&mut self, start: usize) -> usize {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let is_plain = |byte: &&u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        let plain_end = start + 1 + bytes[start + 1..].iter().take_while(is_plain).count();
        let goes_on = |byte: &u8| byte.is_ascii_uppercase() || *byte == b'_' || !byte.is_ascii();
        let is_simple = bytes[start].is_ascii() && !bytes.get(plain_end).is_some_and(goes_on);
        let mut end = plain_end;
        if is_simple {
            end += language_suffix(&bytes[start..]);
            self.emit(start..end, Role::Part);
        } else {
            let is_inside = |c: char| match c {
                '\0'..='\x7f' => c == '_' || c.is_ascii_alphanumeric(),
                _ => is_combining_mark(c) || (!is_unspaced(c) && is_alphanumeric(c)),
            };
            end = text[start..]
                .char_indices()
                .skip(1)
                .find(|(_, c)| !is_inside(*c))
                .map_or(text.len(), |(at, _)| start + at);
            if let Some(after) = self.base64_end(start, end) {
                return after;
            }
            if self.parts(start..end) > 1 {
                self.emit(start..end, Role::Alias);
            }
        }
        if end > start + 2
            && start > 0
            && bytes[start - 1] == b'\\'
            && matches!(bytes[start], b'n' | b't' | b'r')
        {
            let first_part = text[start + 1..end]
                .find('_')
                .map_or(end, |length| start + 1 + length);
            self.emit(start + 1..first_part, Role::Alias);
        }
        end
    }

    /// Splits at underscores and where the case changes, as in `parse|HTTP|Header`. Returns the number of parts.
    fn parts(&mut self, range: Range<usize>) -> usize {
        let mut chars = self.text[range.clone()]
            .char_indices()
            .map(|(at, c)| (range.start + at, c))
            .peekable();
        let (mut start, mut previous, mut count) = (range.start, '_', 0);
        while let Some((at, c)) = chars.next() {
            let starts_word = |(next_at, next): &(usize, char)| {
                // The `s` of `URLs` is a plural, not the start of a word.
                let is_plural = *next == 's'
                    && !self
                        .text
                        .as_bytes()
                        .get(next_at + 1)
                        .is_some_and(u8::is_ascii_lowercase);
                next.is_lowercase() && !is_plural
            };
            if c == '_'
                || (c.is_uppercase()
                    && (previous.is_lowercase() || chars.peek().is_some_and(starts_word)))
            {
                count += self.emit(start..at, Role::Part);
                start = at + usize::from(c == '_');
            }
            previous = c;
        }
        count + self.emit(start..range.end, Role::Part)
    }

    /// The end of the base64 that the identifier at `start` begins, if it does.
    fn base64_end(&mut self, start: usize, end: usize) -> Option<usize> {
        if end - start < 12 || start < self.plain_until {
            return None;
        }
        let rest = &self.text.as_bytes()[start..];
        let run = &rest[..rest
            .iter()
            .take_while(|b| b.is_ascii_alphanumeric() || b"+/=".contains(b))
            .count()];
        // Two in five characters of base64 are capitals. Names and paths have far fewer, and no digits among them.
        let share =
            |test: fn(&u8) -> bool| run.iter().filter(|byte| test(byte)).count() * 100 / run.len();
        let is_base64 = run.len() >= SHORTEST_BASE64
            && share(u8::is_ascii_uppercase) >= 28
            && run.iter().any(u8::is_ascii_digit)
            && run.iter().any(u8::is_ascii_lowercase);
        self.plain_until = start + run.len();
        is_base64.then_some(self.plain_until)
    }

    fn emit(&mut self, range: Range<usize>, role: Role) -> usize {
        let raw = &self.text[range.clone()];
        let folded = if raw
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        {
            raw
        } else {
            fold(raw, &mut self.folded);
            &self.folded
        };
        let folded = &folded[..folded.floor_char_boundary(LONGEST_WORD)];
        if !folded.is_empty() {
            (self.each)(Word {
                folded,
                range,
                role,
            });
        }
        usize::from(!folded.is_empty())
    }
}

/// The length of the `++` or `#` that makes a one-letter word the name of another language.
fn language_suffix(word: &[u8]) -> usize {
    match word {
        [b'c' | b'C' | b'g' | b'G', b'+', b'+', ..] => 2,
        [b'c' | b'C' | b'f' | b'F', b'#', ..] => 1,
        _ => 0,
    }
}

/// Accents and variation selectors. The marks of other scripts spell the word, and stay.
fn is_decoration(c: char) -> bool {
    matches!(c, '\u{0300}'..='\u{036f}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

fn fold(raw: &str, out: &mut String) {
    out.clear();
    if raw.is_ascii() {
        out.extend(
            raw.bytes()
                .filter(|byte| *byte != b'_')
                .take(LONGEST_WORD)
                .map(|b| char::from(b.to_ascii_lowercase())),
        );
        return;
    }
    for c in raw
        .nfkd()
        .flat_map(char::to_lowercase)
        .filter(|c| !is_decoration(*c))
        .take(2 * LONGEST_WORD)
    {
        match c {
            'ß' => out.push_str("ss"),
            'æ' => out.push_str("ae"),
            'œ' => out.push_str("oe"),
            'ø' => out.push('o'),
            'ł' => out.push('l'),
            'đ' => out.push('d'),
            'ı' => out.push('i'),
            'ς' => out.push('σ'),
            c if c.is_alphanumeric() || is_combining_mark(c) => out.push(c),
            _ => {}
        }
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
            ("हिन्दी", "हिन्दी"),
        ] {
            assert_eq!(split(text), expected);
        }
    }

    #[test]
    fn the_shortcut_agrees_with_unicode() {
        assert_eq!(
            ('\0'..='\u{ffff}').find(|c| is_alphanumeric(*c) != c.is_alphanumeric()),
            None
        );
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
