//! Corrects a misspelt word. Scanning the index's vocabulary would be slow, so every spelling that
//! is one edit away is looked up instead.
//!
//! A word that the archive lacks is as often a subject that it lacks, and `helm` is no slip for
//! `help`. So only what fingers and spellers really do is tried.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::error::Result;
use crate::search::corpus::Corpus;
use crate::search::term::quote;
use crate::text::{is_stop_word, stem};

const SHORTEST_CORRECTED: usize = 4;
/// Nearly every shorter word is one letter away from another word.
const SHORTEST_WITH_A_WRONG_LETTER: usize = 6;
const KEYBOARD_ROWS: [&str; 3] = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];
const VOWELS: &str = "aeiou";
const LONGEST_CORRECTED: usize = 24;
/// Spellings that are in this many texts or more count as equally common.
const MOST_COUNTED: u32 = 500;
const MOST_TEXTS_READ: usize = 100;

/// The most used word that is one edit away from `word`, by the likeliest kind of edit.
pub fn correct(corpus: &Corpus, word: &str) -> Result<Option<String>> {
    let has_correctable_length = (SHORTEST_CORRECTED..=LONGEST_CORRECTED).contains(&word.len());
    if !has_correctable_length || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Ok(None);
    }
    let mut absent_stems = BTreeSet::new();
    // The likeliest edits come first. They are also the fewest.
    let kinds = [swaps_and_doublings, deletions_and_insertions, substitutions];
    let plausible = if word.len() < SHORTEST_WITH_A_WRONG_LETTER {
        &kinds[..1]
    } else {
        &kinds[..]
    };
    for edits in plausible {
        if let Some(spelling) = most_used(corpus, edits(word), &mut absent_stems)? {
            return Ok(Some(spelling));
        }
    }
    Ok(None)
}

/// The spelling that most texts have. A tie goes to the last in the alphabet.
fn most_used(
    corpus: &Corpus,
    spellings: Vec<String>,
    absent_stems: &mut BTreeSet<String>,
) -> Result<Option<String>> {
    if corpus.team.is_some() {
        let expression = |spelling: &String| quote(&[stem(spelling).into_owned()]);
        corpus.will_ask(&Vec::from_iter(spellings.iter().map(expression)))?;
    }
    let mut counted = Vec::new();
    for spelling in spellings {
        if spelling.len() < SHORTEST_CORRECTED || is_stop_word(&spelling) {
            continue;
        }
        let term = stem(&spelling).into_owned();
        if absent_stems.contains(&term) {
            continue;
        }
        let expression = quote(std::slice::from_ref(&term));
        let count = corpus.count_matches(&expression, MOST_COUNTED)?;
        if count == 0 {
            absent_stems.insert(term);
        } else if term == spelling || is_written(corpus, &expression, &spelling)? {
            counted.push((count, spelling));
        }
    }
    Ok(counted.into_iter().max().map(|(_, spelling)| spelling))
}

/// The index has only stems, and `braed` has that of `bra`. So some text must have the spelling itself.
fn is_written(corpus: &Corpus, expression: &str, spelling: &str) -> Result<bool> {
    let mut texts_read = 0;
    let mut is_found = false;
    corpus.latest_matches(expression, |text| {
        is_found = corpus
            .searchable_text(text)?
            .to_lowercase()
            .contains(spelling);
        texts_read += 1;
        Ok(!is_found && texts_read < MOST_TEXTS_READ)
    })?;
    Ok(is_found)
}

/// Two neighbours swapped, a letter doubled, or a double letter made single.
fn swaps_and_doublings(word: &str) -> Vec<String> {
    let letters: Vec<char> = word.chars().collect();
    let mut spellings = Vec::new();
    for (at, pair) in letters.windows(2).enumerate() {
        spellings.push(replace(word, at..at + 2, &[pair[1], pair[0]]));
    }
    for (at, &letter) in letters.iter().enumerate() {
        spellings.push(replace(word, at..at + 1, &[letter, letter]));
    }
    for (at, pair) in letters.windows(2).enumerate() {
        if pair[0] == pair[1] {
            spellings.push(replace(word, at..at + 2, &[pair[0]]));
        }
    }
    spellings
}

/// A key that was brushed along with its neighbour, or a letter that was left out. The first letter
/// is seldom wrong, and neither is the last, where one more makes another word.
fn deletions_and_insertions(word: &str) -> Vec<String> {
    let letters: Vec<char> = word.chars().collect();
    let mut spellings = Vec::new();
    for at in 1..letters.len() {
        let beside = [letters.get(at - 1), letters.get(at + 1)];
        if beside
            .into_iter()
            .flatten()
            .any(|&other| are_neighbours(letters[at], other))
        {
            spellings.push(replace(word, at..at + 1, &[]));
        }
        for letter in 'a'..='z' {
            spellings.push(replace(word, at..at, &[letter]));
        }
    }
    spellings
}

/// The key beside the right one, or one vowel for another, inside the word.
fn substitutions(word: &str) -> Vec<String> {
    let mut spellings = Vec::new();
    for (at, typed) in word.char_indices().take(word.len() - 1).skip(1) {
        for letter in 'a'..='z' {
            let are_vowels = VOWELS.contains(typed) && VOWELS.contains(letter);
            if are_vowels || are_neighbours(typed, letter) {
                spellings.push(replace(word, at..at + 1, &[letter]));
            }
        }
    }
    spellings
}

/// True for keys that lie side by side.
fn are_neighbours(a: char, b: char) -> bool {
    KEYBOARD_ROWS
        .iter()
        .any(|row| match (row.find(a), row.find(b)) {
            (Some(a), Some(b)) => a.abs_diff(b) == 1,
            _ => false,
        })
}

/// `word` with `letters` in place of `range`. It is ASCII, so any range falls between letters.
fn replace(word: &str, range: Range<usize>, letters: &[char]) -> String {
    let mut spelling = word[..range.start].to_owned();
    spelling.extend(letters);
    spelling.push_str(&word[range.end..]);
    spelling
}
