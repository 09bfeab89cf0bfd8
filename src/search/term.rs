//! One term of a query, and the ways in which the index may have spelt it.

use std::collections::BTreeSet;

use crate::text::{IN_DIALOGUE, Role, is_unspaced, stem, words};

const MOST_PARTS: usize = 128;
/// What may follow a prefix to complete its word. The empty one is for a prefix that is whole.
const ENDINGS: &[&str] = &[
    "", "e", "d", "s", "n", "g", "y", "ed", "es", "ng", "on", "ly", "er", "al", "ing", "ion",
    "ies", "ive", "ity", "ent", "tion", "ment", "ation",
];
/// A shorter stem has too little of the prefix left to stand for it.
const SHORTEST_STEM_OF_PREFIX: usize = 4;
/// Git abbreviates a commit's hash to no fewer characters.
const SHORTEST_HASH: usize = 7;

/// One thing that was typed without a space, or in quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// Folded words that must follow each other.
    pub parts: Vec<String>,
    /// The last part may go on.
    pub is_prefix: bool,
    /// Never split or corrected, and required even of a relaxed result.
    pub is_quoted: bool,
    /// It also matches any longer or shorter form of the same commit hash.
    pub is_hash: bool,
}

/// A sequence of index terms that counts as a match for a [`Term`].
pub struct Spelling {
    pub terms: Vec<String>,
    /// The last term is not a stem, and matches any that starts with it.
    pub is_prefix: bool,
}

impl Term {
    /// A term that is neither quoted nor a prefix.
    pub fn plain(parts: Vec<String>) -> Self {
        Self {
            parts,
            is_prefix: false,
            is_quoted: false,
            is_hash: false,
        }
    }

    /// Reads what stood between quotes. `None` if it has no words.
    pub fn parse_quoted(text: &str) -> Option<Self> {
        Some(Self {
            is_quoted: true,
            ..Self::plain(parts_of(text)?)
        })
    }

    /// Reads what stood between spaces. `None` if it has no words.
    pub fn parse_unquoted(text: &str) -> Option<Self> {
        let ends_with_star = text
            .strip_suffix('*')
            .is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
        // Stars on both sides are Markdown's emphasis.
        let is_prefix = ends_with_star && !text.starts_with('*');
        let mut term = Self::plain(parts_of(text)?);
        // Digits alone are more likely a number, and letters alone a word.
        let has = |kind: fn(&u8) -> bool| text.bytes().any(|byte| kind(&byte));
        term.is_hash =
            term.may_be_hash() && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
        term.is_prefix = is_prefix;
        Some(term)
    }

    pub fn may_be_hash(&self) -> bool {
        matches!(&self.parts[..], [word] if word.len() >= SHORTEST_HASH
            && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }

    /// Every spelling that matches, starting with the one that was typed.
    pub fn spellings(&self) -> Vec<Spelling> {
        let Some((last, leading)) = self.parts.split_last() else {
            return Vec::new();
        };
        let ending_with = |last: String| {
            let leading_stems = leading.iter().map(|part| stem(part).into_owned());
            leading_stems.chain([last]).collect()
        };
        let mut spellings = Vec::new();
        if self.is_hash {
            spellings.push(Spelling {
                terms: vec![last.clone()],
                is_prefix: true,
            });
            for length in SHORTEST_HASH..last.len() {
                spellings.push(Spelling::whole(vec![stem(&last[..length]).into_owned()]));
            }
            return spellings;
        }
        if self.is_prefix {
            spellings.push(Spelling {
                terms: ending_with(last.clone()),
                is_prefix: true,
            });
            for stem in stems_missed_by(last) {
                spellings.push(Spelling::whole(ending_with(stem)));
            }
            return spellings;
        }
        spellings.push(Spelling::whole(ending_with(stem(last).into_owned())));
        if !leading.is_empty() && !self.is_quoted {
            // `maxRetries` also finds `MAXRETRIES`.
            let joined = self.parts.concat();
            if !joined.contains(is_unspaced) {
                spellings.push(Spelling::whole(vec![stem(&joined).into_owned()]));
            }
        }
        spellings
    }

    /// The FTS5 expression for any of its spellings.
    pub fn expression(&self) -> String {
        let phrases: Vec<_> = self.spellings().iter().map(Spelling::expression).collect();
        phrases.join(" OR ")
    }

    /// The same in dialogue alone. `None` for a phrase, which the index cannot tell so.
    pub fn expression_in_dialogue(&self) -> Option<String> {
        let mut words = Vec::new();
        for mut spelling in self.spellings() {
            let [term] = &mut spelling.terms[..] else {
                return None;
            };
            term.insert(0, IN_DIALOGUE);
            words.push(spelling.expression());
        }
        Some(words.join(" OR "))
    }
}

impl Spelling {
    fn whole(terms: Vec<String>) -> Self {
        Self {
            terms,
            is_prefix: false,
        }
    }

    fn expression(&self) -> String {
        let mut phrase = quote(&self.terms);
        if self.is_prefix {
            phrase.push('*');
        }
        phrase
    }
}

/// Index terms as an FTS5 phrase, in which nothing is read as syntax.
pub fn quote(terms: &[String]) -> String {
    format!("\"{}\"", terms.join(" ").replace('"', " "))
}

/// The folded words of `text`, or `None` if it has none.
fn parts_of(text: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    words(text, |word| {
        if word.role == Role::Part && parts.len() < MOST_PARTS {
            parts.push(word.folded.to_owned());
        }
    });
    (!parts.is_empty()).then_some(parts)
}

/// The stems of words that start with `prefix`, where the stem itself does not. The index has
/// `configur` for "configuration", which `configurat*` would miss.
fn stems_missed_by(prefix: &str) -> BTreeSet<String> {
    ENDINGS
        .iter()
        .map(|ending| stem(&format!("{prefix}{ending}")).into_owned())
        .filter(|stem| stem.len() >= SHORTEST_STEM_OF_PREFIX && !stem.starts_with(prefix))
        .collect()
}
