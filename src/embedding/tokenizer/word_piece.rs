//! BERT's tokenizer: words and punctuation marks, each cut into the longest pieces that it knows.

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::Error;
use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization;

#[derive(Deserialize)]
struct Normalizer {
    clean_text: bool,
    handle_chinese_chars: bool,
    /// Unless it is given, accents go when case does.
    strip_accents: Option<bool>,
    lowercase: bool,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<Box<str>, u32>,
    unk_token: String,
    /// Marks the pieces that do not start a word.
    continuing_subword_prefix: String,
    max_input_chars_per_word: u16,
}

pub struct WordPiece {
    normalizer: Normalizer,
    vocabulary: Vocabulary,
    unknown: u32,
}

impl WordPiece {
    pub fn parse(model: &str, normalizer: &serde_json::Value) -> serde_json::Result<Self> {
        let vocabulary: Vocabulary = serde_json::from_str(model)?;
        let Some(&unknown) = vocabulary.vocab.get(vocabulary.unk_token.as_str()) else {
            return Err(Error::custom("it has no token for an unknown word"));
        };
        Ok(Self {
            normalizer: Normalizer::deserialize(normalizer)?,
            vocabulary,
            unknown,
        })
    }

    pub fn encode(&self, text: &str, tokens: &mut Vec<u32>) {
        for word in self.normalizer.apply(text).split_whitespace() {
            match self.pieces_of(word) {
                Some(pieces) => tokens.extend(pieces),
                None => tokens.push(self.unknown),
            }
        }
    }

    /// `None` for a word that is too long, or has a part that no piece covers.
    fn pieces_of(&self, word: &str) -> Option<Vec<u32>> {
        let vocabulary = &self.vocabulary;
        if word.chars().count() > usize::from(vocabulary.max_input_chars_per_word) {
            return None;
        }
        let mut pieces = Vec::new();
        let mut prefix = "";
        let mut rest = word;
        while !rest.is_empty() {
            let mut candidate = format!("{prefix}{rest}");
            while !vocabulary.vocab.contains_key(candidate.as_str()) {
                candidate.pop();
                if candidate.len() == prefix.len() {
                    return None;
                }
            }
            pieces.push(vocabulary.vocab[candidate.as_str()]);
            rest = &rest[candidate.len() - prefix.len()..];
            prefix = &vocabulary.continuing_subword_prefix;
        }
        Some(pieces)
    }
}

impl Normalizer {
    /// The text as the vocabulary spells it, with spaces around whatever is a word by itself.
    fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        if self.clean_text {
            text.retain(|character| !is_invisible(character));
        }
        if self.strip_accents.unwrap_or(self.lowercase) {
            let is_accent = |mark| get_general_category(mark) == GeneralCategory::NonspacingMark;
            text = text.nfd().filter(|&mark| !is_accent(mark)).collect();
        }
        if self.lowercase {
            // `str::to_lowercase` would give a final sigma its own form, and BERT does not.
            text = text.chars().flat_map(char::to_lowercase).collect();
        }
        let mut spaced = String::new();
        for character in text.chars() {
            if is_punctuation(character) || (self.handle_chinese_chars && is_han(character)) {
                spaced.extend([' ', character, ' ']);
            } else {
                spaced.push(character);
            }
        }
        spaced
    }
}

fn is_invisible(character: char) -> bool {
    use GeneralCategory::{Control, Format, PrivateUse};
    match character {
        '\t' | '\n' | '\r' => false,
        char::REPLACEMENT_CHARACTER => true,
        _ => matches!(
            get_general_category(character),
            Control | Format | PrivateUse
        ),
    }
}

/// ASCII's symbols count too.
fn is_punctuation(character: char) -> bool {
    let category = get_general_category(character).abbreviation();
    character.is_ascii_punctuation() || category.starts_with('P')
}

/// The ranges that the models were trained with, which are not quite Unicode's.
fn is_han(character: char) -> bool {
    matches!(
        u32::from(character),
        0x3400..=0x4DBF
            | 0x4E00..=0x9FFF
            | 0xF900..=0xFAFF
            | 0x20000..=0x2A6DF
            | 0x2A700..=0x2B81F
            | 0x2B920..=0x2CEAF
            | 0x2F800..=0x2FA1F
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn encode(text: &str) -> Vec<u32> {
        let model = json!({
            "vocab": {"[UNK]": 0, "cafe": 1, "ca": 2, "##s": 3, "!": 4, "池": 5, "##fe": 6},
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 8,
        });
        let normalizer =
            json!({"clean_text": true, "handle_chinese_chars": true, "lowercase": true});
        let family = WordPiece::parse(&model.to_string(), &normalizer).unwrap();
        let mut tokens = Vec::new();
        family.encode(text, &mut tokens);
        tokens
    }

    #[test]
    fn words_are_folded_and_cut_into_their_longest_pieces() {
        assert_eq!(encode("CAFÉs!池池\nca\u{200b}fe"), [1, 3, 4, 5, 5, 1]);
    }

    #[test]
    fn a_word_is_unknown_as_a_whole() {
        assert_eq!(encode("cafex cafesssss é"), [0, 0, 0]);
    }
}
