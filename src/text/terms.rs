//! Turns words into the terms that the index holds.

use foldhash::HashMap;

use super::clean::clean;
use super::stem::StemCache;
use super::words::{Role, words};

/// Starts an extra term for each that a piece of dialogue uses often. Ranking reads only row ids
/// from the index, and this is how it learns that a term's frequency is high.
pub const REPEATED: char = '^';
/// Starts an extra term for each that a piece of dialogue has. A common word's dialogue can then be
/// found without reading through all the tool output that has it.
pub const IN_DIALOGUE: char = '#';
/// How often a text must use a term for it to be marked as [`REPEATED`].
const LEAST_REPEATS: u32 = 3;
/// Shorter terms, in bytes, are never marked.
const SHORTEST_REPEATED: usize = 3;

const STOP_WORDS: &[&str] = &[
    "a", "about", "am", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by", "can",
    "could", "d", "did", "do", "does", "for", "from", "had", "has", "have", "he", "her", "him",
    "his", "how", "i", "if", "in", "into", "is", "it", "its", "ll", "m", "me", "my", "not", "of",
    "on", "or", "our", "re", "s", "she", "should", "so", "t", "than", "that", "the", "their",
    "them", "then", "there", "these", "they", "this", "those", "to", "us", "ve", "was", "we",
    "were", "what", "when", "where", "which", "who", "whom", "why", "will", "with", "would", "you",
    "your",
];

/// Words that say nothing about a text's subject. They are indexed and matched, but do not rank.
pub fn is_stop_word(folded: &str) -> bool {
    STOP_WORDS.contains(&folded)
}

/// Only dialogue gets [`IN_DIALOGUE`] and [`REPEATED`] terms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Dialogue,
    Payload,
}

/// Makes the documents that feed the index. Keep one for each thread: it remembers stems.
#[derive(Default)]
pub struct Analyzer {
    stems: StemCache,
}

impl Analyzer {
    /// The terms of `text` in order, then its aliases, separated by spaces.
    pub fn document(&mut self, text: &str, source: Source) -> String {
        let text = clean(text);
        let mut terms = String::with_capacity(text.len());
        let mut aliases = String::new();
        words(&text, |word| {
            let out = match word.role {
                Role::Part => &mut terms,
                Role::Alias => &mut aliases,
            };
            self.stems.push_stem(word.folded, out);
            out.push(' ');
        });
        if source == Source::Dialogue {
            let marked = marked_terms(&terms, &aliases);
            aliases += &marked;
        }
        if !aliases.is_empty() {
            // No query has this term, so no phrase runs from the text into its aliases.
            terms.extend([REPEATED, ' ']);
        }
        // An alias is no part of a phrase, so the index needs each only once.
        let mut seen = foldhash::HashSet::default();
        terms.extend(
            aliases
                .split_inclusive(' ')
                .filter(|alias| seen.insert(*alias)),
        );
        terms
    }
}

/// The extra terms of a piece of dialogue.
fn marked_terms(terms: &str, aliases: &str) -> String {
    let mut marked = String::new();
    let mut counts: HashMap<&str, u32> = HashMap::default();
    for term in terms
        .split_terminator(' ')
        .chain(aliases.split_terminator(' '))
    {
        let count = counts.entry(term).or_default();
        *count += 1;
        let mark = match *count {
            1 => IN_DIALOGUE,
            LEAST_REPEATS if term.len() >= SHORTEST_REPEATED => REPEATED,
            _ => continue,
        };
        marked.push(mark);
        marked.push_str(term);
        marked.push(' ');
    }
    marked
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rust_stemmers::{Algorithm, Stemmer};

    use super::*;
    use crate::text::stem;

    const SUFFIXES: &str = "(|s|ies|ed|eed|ing|ly|y|ational|ization|fulness|ement|\
        ant|ism|ic|ion|ator|er|ful|ll|al|iti)";

    proptest! {
        #![proptest_config(crate::seeded(4000))]

        #[test]
        fn shortcuts_give_the_stemmers_own_stem(
            start in "[a-z]{3,20}",
            suffix in proptest::string::string_regex(SUFFIXES).unwrap(),
        ) {
            let word = start + &suffix;
            let wanted = Stemmer::create(Algorithm::English).stem(&word);
            prop_assert_eq!(&stem(&word), &wanted);
            let document = Analyzer::default().document(&word, Source::Payload);
            prop_assert_eq!(document, format!("{wanted} "));
        }
    }
}
