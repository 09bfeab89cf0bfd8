//! Turns text into a model's token ids, as its `tokenizer.json` says.
//!
//! Small embedding models come in two families, BERT's ([`word_piece`]) and SentencePiece's
//! ([`unigram`]), and only those are read. A text that spells a special token, such as `[SEP]`,
//! stays text.

mod character_map;
mod unigram;
mod word_piece;

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use unigram::Unigram;
use word_piece::WordPiece;

/// Small models are trained on no more, and a passage seldom has as many.
const MOST_TOKENS: usize = 256;
/// Far more than those tokens span. The rest of a text is not looked at.
const MOST_BYTES: usize = 16 << 10;

pub struct Tokenizer {
    family: Family,
    /// The special tokens that stand before and after every text.
    opening: u32,
    closing: u32,
}

enum Family {
    WordPiece(WordPiece),
    Unigram(Unigram),
}

#[derive(Deserialize)]
struct File<'a> {
    #[serde(default)]
    normalizer: Value,
    post_processor: PostProcessor,
    #[serde(borrow)]
    model: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum PostProcessor {
    #[serde(rename = "TemplateProcessing")]
    Template {
        single: Vec<TemplatePart>,
        special_tokens: HashMap<String, SpecialToken>,
    },
    #[serde(rename = "BertProcessing", alias = "RobertaProcessing")]
    Pair {
        cls: (String, u32),
        sep: (String, u32),
    },
}

#[derive(Deserialize)]
enum TemplatePart {
    SpecialToken { id: String },
    Sequence {},
}

#[derive(Deserialize)]
struct SpecialToken {
    ids: [u32; 1],
}

impl PostProcessor {
    fn opening_and_closing(&self) -> Option<(u32, u32)> {
        match self {
            Self::Pair { cls, sep } => Some((cls.1, sep.1)),
            Self::Template {
                single,
                special_tokens,
            } => {
                let id_of = |part: &TemplatePart| match part {
                    TemplatePart::SpecialToken { id } => Some(special_tokens.get(id)?.ids[0]),
                    TemplatePart::Sequence {} => None,
                };
                let [opening, _text, closing] = &single[..] else {
                    return None;
                };
                id_of(opening).zip(id_of(closing))
            }
        }
    }
}

impl Tokenizer {
    pub fn parse(json: &[u8]) -> Result<Self> {
        Self::from_json(json).map_err(|cause| {
            Error::damaged_input(format!("its tokenizer cannot be read: {cause}"), "")
        })
    }

    fn from_json(json: &[u8]) -> serde_json::Result<Self> {
        use serde::de::Error;

        let file: File = serde_json::from_slice(json)?;
        let model = file.model.get();
        let family = if file.normalizer["type"] == "BertNormalizer" {
            Family::WordPiece(WordPiece::parse(model, &file.normalizer)?)
        } else if let Some(map) = character_map::find_in(&file.normalizer) {
            Family::Unigram(Unigram::parse(model, map)?)
        } else {
            return Err(Error::custom("it is neither BERT's nor SentencePiece's"));
        };
        let Some((opening, closing)) = file.post_processor.opening_and_closing() else {
            return Err(Error::custom("it does not put a text between two tokens"));
        };
        Ok(Self {
            family,
            opening,
            closing,
        })
    }

    pub fn encode(&self, text: &str) -> Vec<u32> {
        let text = &text[..text.floor_char_boundary(MOST_BYTES)];
        let mut tokens = vec![self.opening];
        match &self.family {
            Family::WordPiece(family) => family.encode(text, &mut tokens),
            Family::Unigram(family) => family.encode(text, &mut tokens),
        }
        tokens.truncate(MOST_TOKENS - 1);
        tokens.push(self.closing);
        tokens
    }
}
