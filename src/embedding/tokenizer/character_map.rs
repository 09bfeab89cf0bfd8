//! The replacements that SentencePiece makes before it cuts a text, such as `ﬁ` to `fi`.
//!
//! The map is the byte length of a trie, the trie as a double array of 32-bit units, and the
//! replacements, each ended by a zero byte. All numbers are little-endian.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;

/// A longer cluster of characters is replaced one character at a time.
const LONGEST_CLUSTER_BYTES: usize = 5;

#[derive(Default)]
pub struct CharacterMap {
    trie: Vec<Unit>,
    replacements: String,
}

/// A node of the trie, or the value of one.
#[derive(Clone, Copy)]
struct Unit(u32);

impl Unit {
    const IS_VALUE: u32 = 1 << 31;
    const ENDS_A_KEY: u32 = 1 << 8;
    const HAS_FAR_CHILDREN: u32 = 1 << 9;

    fn is_reached_by(self, byte: u8) -> bool {
        self.0 & (Self::IS_VALUE | 0xff) == u32::from(byte)
    }

    /// The place of the node's value. That of a child differs from it by the child's byte.
    fn base(self, own_place: usize) -> usize {
        let is_far = self.0 & Self::HAS_FAR_CHILDREN != 0;
        let shift = if is_far { 8 } else { 0 };
        own_place ^ ((self.0 >> 10) << shift) as usize
    }
}

/// The map in a tokenizer's normalizer. Other steps beside it only tidy white space.
pub fn find_in(normalizer: &Value) -> Option<CharacterMap> {
    if let Some(steps) = normalizer["normalizers"].as_array() {
        let is_known = |step: &Value| {
            let kind = step["type"].as_str();
            matches!(kind, Some("Precompiled" | "Replace" | "Strip"))
        };
        let map = steps.iter().find_map(find_in);
        return map.filter(|_| steps.iter().all(is_known));
    }
    let encoded = normalizer["precompiled_charsmap"].as_str()?;
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    let (length, rest) = bytes.split_first_chunk()?;
    let (trie, replacements) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    let units = trie.as_chunks().0.iter();
    Some(CharacterMap {
        trie: units.map(|unit| Unit(u32::from_le_bytes(*unit))).collect(),
        replacements: String::from_utf8(replacements.to_vec()).ok()?,
    })
}

impl CharacterMap {
    pub fn apply(&self, text: &str) -> String {
        let mut replaced = String::new();
        for cluster in text.graphemes(true) {
            if cluster.len() <= LONGEST_CLUSTER_BYTES
                && let Some(replacement) = self.replacement_of(cluster)
            {
                replaced += replacement;
                continue;
            }
            for character in cluster.split_inclusive(|_| true) {
                replaced += self.replacement_of(character).unwrap_or(character);
            }
        }
        replaced
    }

    /// The replacement of the shortest key that `text` starts with.
    fn replacement_of(&self, text: &str) -> Option<&str> {
        let mut base = self.trie.first()?.base(0);
        for byte in text.bytes().take_while(|byte| *byte != 0) {
            let place = base ^ usize::from(byte);
            let node = self
                .trie
                .get(place)
                .filter(|node| node.is_reached_by(byte))?;
            base = node.base(place);
            if node.0 & Unit::ENDS_A_KEY != 0 {
                let start = self.trie.get(base)?.0 & !Unit::IS_VALUE;
                return self.replacements.get(start as usize..)?.split('\0').next();
            }
        }
        None
    }
}
