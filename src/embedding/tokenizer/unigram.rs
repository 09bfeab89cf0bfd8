//! SentencePiece's tokenizer: each word is cut into the pieces that are likeliest together.

use foldhash::HashMap;
use serde::Deserialize;

use super::character_map::CharacterMap;

/// Stands for the space before a word.
const WORD_START: char = '▁';
/// How much less likely an unknown character is than the rarest piece.
const UNKNOWN_PENALTY: f64 = 10.0;

#[derive(Clone, Copy)]
struct Piece {
    id: u32,
    /// The logarithm of its probability.
    score: f64,
}

/// The last step of the best way to cut the start of a word.
#[derive(Clone, Copy)]
struct Step {
    id: u32,
    start: usize,
    total_score: f64,
}

pub struct Unigram {
    character_map: CharacterMap,
    pieces: HashMap<Box<str>, Piece>,
    longest_piece: usize,
    unknown: Piece,
}

impl Unigram {
    pub fn parse(model: &str, character_map: CharacterMap) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Vocabulary {
            vocab: Vec<(Box<str>, f64)>,
            unk_id: u32,
        }
        let Vocabulary { vocab, unk_id } = serde_json::from_str(model)?;
        let longest_piece = vocab.iter().map(|(text, _)| text.len()).max();
        let lowest_score = vocab.iter().map(|(_, score)| *score).fold(0.0, f64::min);
        let mut pieces = HashMap::default();
        pieces.reserve(vocab.len());
        for (id, (text, score)) in (0..).zip(vocab) {
            // Only special tokens are certain.
            if score < 0.0 {
                pieces.insert(text, Piece { id, score });
            }
        }
        Ok(Self {
            character_map,
            pieces,
            longest_piece: longest_piece.unwrap_or_default(),
            unknown: Piece {
                id: unk_id,
                score: lowest_score - UNKNOWN_PENALTY,
            },
        })
    }

    pub fn encode(&self, text: &str, tokens: &mut Vec<u32>) {
        for word in self.character_map.apply(text).split_whitespace() {
            tokens.extend(self.pieces_of(&format!("{WORD_START}{word}")));
        }
    }

    fn pieces_of(&self, word: &str) -> Vec<u32> {
        let steps = self.best_steps(word);
        let mut pieces = Vec::new();
        let mut end = word.len();
        while let Some(step) = steps[end] {
            pieces.push(step.id);
            end = step.start;
        }
        pieces.reverse();
        // A run of unknown characters is one token.
        pieces.dedup_by(|next, last| next == last && *last == self.unknown.id);
        pieces
    }

    /// For each byte offset, the step that ends there on the best way from the word's start.
    fn best_steps(&self, word: &str) -> Vec<Option<Step>> {
        let mut steps: Vec<Option<Step>> = vec![None; word.len() + 1];
        for (start, first) in word.char_indices() {
            let score_so_far = steps[start].map_or(0.0, |step| step.total_score);
            let after_first = start + first.len_utf8();
            let last_end = after_first.max(start + self.longest_piece);
            for (end, best) in (after_first..=last_end).zip(&mut steps[after_first..]) {
                let known = word.get(start..end).and_then(|text| self.pieces.get(text));
                let piece = match known {
                    Some(piece) => *piece,
                    None if end == after_first => self.unknown,
                    None => continue,
                };
                let total_score = score_so_far + piece.score;
                if best.is_none_or(|best| total_score > best.total_score) {
                    *best = Some(Step {
                        id: piece.id,
                        start,
                        total_score,
                    });
                }
            }
        }
        steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likeliest_cut_wins_and_unknown_characters_are_one_token() {
        let model = r#"{"unk_id": 0, "vocab": [["<unk>", 0.0], ["▁", -1.0], ["▁ab", -9.0],
                        ["▁a", -2.0], ["b", -2.0], ["bc", -3.0], ["c", -2.0]]}"#;
        let family = Unigram::parse(model, CharacterMap::default()).unwrap();
        let mut tokens = Vec::new();
        family.encode(" abc\n池池bb", &mut tokens);
        assert_eq!(tokens, [3, 5, 1, 0, 4, 4]);
    }
}
