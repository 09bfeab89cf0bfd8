//! English stemming, and a cache that keeps it from being the main cost of an import.

use std::borrow::Cow;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

/// Five bits tell the 26 letters apart: the low five of ASCII `a` to `z` are 1 to 26.
const BITS_PER_LETTER: u32 = 5;
const LETTER_MASK: u8 = (1 << BITS_PER_LETTER) - 1;
const LONGEST_CACHED_WORD: usize = (u128::BITS / BITS_PER_LETTER) as usize;
const MOST_CACHED_WORDS: usize = 100_000;

/// The English stem of a folded word. Anything but plain letters is its own stem.
pub fn stem(folded: &str) -> Cow<'_, str> {
    if needs_stemmer(folded) {
        Stemmer::create(Algorithm::English).stem(folded)
    } else {
        folded.into()
    }
}

fn needs_stemmer(folded: &str) -> bool {
    // Every suffix that the stemmer knows ends in one of these. Most words do not, and are spared
    // the call.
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

/// Remembers stems. Keys and values are plain numbers and bytes, so a lookup follows no pointer.
#[derive(Default)]
pub struct StemCache {
    stems: HashMap<PackedWord, CachedStem>,
}

/// A word of up to [`LONGEST_CACHED_WORD`] lower-case ASCII letters, as one number.
#[derive(PartialEq, Eq, Hash)]
struct PackedWord(u128);

/// A stem, told by how it differs from its word.
#[derive(Clone, Copy)]
struct CachedStem {
    /// How many letters at the start are the word's own.
    shared: u8,
    /// The letters that follow those, padded with zeros.
    ending: [u8; 7],
}

impl StemCache {
    /// Appends the [`stem`] of a folded word to `out`.
    pub fn push_stem(&mut self, folded: &str, out: &mut String) {
        if !needs_stemmer(folded) {
            out.push_str(folded);
            return;
        }
        if folded.len() > LONGEST_CACHED_WORD {
            out.push_str(&stem(folded));
            return;
        }
        if self.stems.len() >= MOST_CACHED_WORDS {
            self.stems.clear();
        }
        let entry = self.stems.entry(PackedWord::of(folded));
        let cached = *entry.or_insert_with(|| CachedStem::of(folded));
        out.push_str(&folded[..usize::from(cached.shared)]);
        let ending = cached.ending.into_iter().take_while(|letter| *letter != 0);
        out.extend(ending.map(char::from));
    }
}

impl PackedWord {
    fn of(word: &str) -> Self {
        let mut packed = 0;
        for letter in word.bytes() {
            packed = (packed << BITS_PER_LETTER) | u128::from(letter & LETTER_MASK);
        }
        Self(packed)
    }
}

impl CachedStem {
    fn of(word: &str) -> Self {
        let stem = stem(word);
        let pairs = word.bytes().zip(stem.bytes());
        let shared = pairs.take_while(|(a, b)| a == b).count();
        let mut ending = [0; 7];
        for (slot, letter) in ending.iter_mut().zip(stem.bytes().skip(shared)) {
            *slot = letter;
        }
        Self {
            shared: shared as u8,
            ending,
        }
    }
}
