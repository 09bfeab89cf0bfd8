//! Turns words into the terms that the index holds.

use std::borrow::Cow;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

use super::{Role, clean, words};

/// Added to a term that a piece of dialogue uses three times or more. Ranking reads only row ids from the index,
/// and this is how it learns that a message dwells on a word.
pub const REPEATED: char = '^';

/// The English stem of a folded word. Anything but plain letters is its own stem.
pub fn stem(folded: &str) -> Cow<'_, str> {
    if has_stem(folded) {
        Stemmer::create(Algorithm::English).stem(folded)
    } else {
        folded.into()
    }
}

fn has_stem(folded: &str) -> bool {
    // Every suffix that the stemmer knows ends in one of these. Most words do not, and are spared the lookup.
    let may_have_suffix = matches!(
        folded.as_bytes(),
        [_, _, .., b's' | b'e' | b'y' | b'i']
            | [_, .., b'e', b'd' | b'r']
            | [_, .., b'n', b'g' | b't']
            | [_, .., b'a' | b'u' | b'l', b'l']
            | [_, .., b'o', b'r' | b'n']
            | [_, .., b'i', b'c']
            | [_, .., b's', b'm']
    );
    may_have_suffix && folded.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Words that say nothing about a text's subject. They are indexed and matched, but do not rank.
pub fn is_stop_word(folded: &str) -> bool {
    const WORDS: &str = "a about am an and any are as at be been but by can could d did do does for from had has have he \
        her him his how i if in into is it its ll m me my not of on or our re s she should so t than that the their \
        them then there these they this those to us ve was we were what when where which who whom why will with would \
        you your";
    WORDS.split(' ').any(|word| word == folded)
}

/// Makes the documents that feed the index. Keep one for each thread: it remembers stems.
#[derive(Default)]
pub struct Analyzer {
    /// Words of up to 25 letters, packed into numbers, so that a lookup follows no pointer.
    stems: HashMap<u128, Ending>,
}

/// A stem, as the length that it shares with its word and the letters that follow that.
#[derive(Clone, Copy)]
struct Ending {
    shared: u8,
    letters: [u8; 7],
}

impl Ending {
    fn of(word: &str) -> Self {
        let stem = stem(word);
        let (shared, mut letters) = (
            word.bytes()
                .zip(stem.bytes())
                .take_while(|(a, b)| a == b)
                .count(),
            [0; 7],
        );
        letters
            .iter_mut()
            .zip(stem.bytes().skip(shared))
            .for_each(|(slot, letter)| *slot = letter);
        Self {
            shared: shared as u8,
            letters,
        }
    }
}

impl Analyzer {
    const MOST_STEMS: usize = 100_000;

    /// The terms of `text` in order, then its aliases, separated by spaces.
    pub fn document(&mut self, text: &str, is_dialogue: bool) -> String {
        let text = clean(text);
        let (mut terms, mut aliases) = (String::with_capacity(text.len()), String::new());
        words(&text, |word| {
            let out = if word.role == Role::Part {
                &mut terms
            } else {
                &mut aliases
            };
            self.push_stem(word.folded, out);
            out.push(' ');
        });
        if is_dialogue {
            let mut counts: HashMap<&str, u32> = HashMap::default();
            for term in terms.split(' ').filter(|term| term.len() > 2) {
                let count = counts.entry(term).or_default();
                *count += 1;
                if *count == 3 {
                    aliases.extend([REPEATED].into_iter().chain(term.chars()).chain([' ']));
                }
            }
        }
        if !aliases.is_empty() {
            // No query has this term, so no phrase runs from the text into its aliases.
            terms.extend([REPEATED, ' ']);
        }
        terms + &aliases
    }

    fn push_stem(&mut self, folded: &str, out: &mut String) {
        if !has_stem(folded) {
            out.push_str(folded);
        } else if folded.len() > 25 {
            out.push_str(&stem(folded));
        } else {
            if self.stems.len() >= Self::MOST_STEMS {
                self.stems.clear();
            }
            let key = folded
                .bytes()
                .fold(0, |key, letter| key << 5 | u128::from(letter & 31));
            let ending = *self.stems.entry(key).or_insert_with(|| Ending::of(folded));
            out.push_str(&folded[..ending.shared.into()]);
            out.extend(
                ending
                    .letters
                    .into_iter()
                    .take_while(|letter| *letter != 0)
                    .map(char::from),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SUFFIXES: &str = "(|s|ies|ed|eed|ing|ly|y|ational|ization|fulness|ement|ant|ism|ic|ion|ator|er|ful|ll|al|iti)";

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
            prop_assert_eq!(Analyzer::default().document(&word, false), format!("{wanted} "));
        }
    }
}
