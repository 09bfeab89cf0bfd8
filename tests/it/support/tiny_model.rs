//! An embedding model that tests can write: a real ONNX network, which looks each word up in a
//! table. The words of one topic mean the same, and no other word means anything.

use std::path::Path;

use serde_json::json;

/// Tokens for an unknown word, and for the start and the end of a text.
const SPECIAL_TOKENS: [&str; 3] = ["[UNK]", "[CLS]", "[SEP]"];

/// Each topic is some lower-case words with spaces between them.
pub fn write_tiny_model(folder: &Path, topics: &[&str]) {
    let mut vocabulary = serde_json::Map::new();
    let mut table = Vec::new();
    let mut add = |word: &str, own_topic: Option<usize>| {
        vocabulary.insert(word.into(), vocabulary.len().into());
        for topic in 0..topics.len() {
            table.extend(f32::from(own_topic == Some(topic)).to_le_bytes());
        }
    };
    for token in SPECIAL_TOKENS {
        add(token, None);
    }
    for (topic, words) in topics.iter().enumerate() {
        words.split(' ').for_each(|word| add(word, Some(topic)));
    }
    let network = network([vocabulary.len(), topics.len()], &table);
    let tokenizer = json!({
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": true,
            "handle_chinese_chars": true,
            "lowercase": true,
        },
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "vocab": vocabulary,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    });
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("model.onnx"), network).unwrap();
    std::fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
}

/// The field numbers are those of `onnx.proto`.
fn network([rows, columns]: [usize; 2], table: &[u8]) -> Vec<u8> {
    const FLOAT: usize = 1;
    const INT64: usize = 7;
    let tensor_named = |name: &str, element_type| {
        let tensor_type = bytes(1, number(1, element_type));
        [bytes(1, name), bytes(2, tensor_type)].concat()
    };
    let lookup = [
        bytes(1, "table"),
        bytes(1, "input_ids"),
        bytes(2, "last_hidden_state"),
        bytes(4, "Gather"),
    ];
    let weights = [
        number(1, rows),
        number(1, columns),
        number(2, FLOAT),
        bytes(8, "table"),
        bytes(9, table),
    ];
    let graph = [
        bytes(1, lookup.concat()),
        bytes(5, weights.concat()),
        bytes(11, tensor_named("input_ids", INT64)),
        bytes(12, tensor_named("last_hidden_state", FLOAT)),
    ];
    let format_version = number(1, 8);
    let operator_set = bytes(8, number(2, 14));
    [format_version, bytes(7, graph.concat()), operator_set].concat()
}

fn number(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn bytes(field: usize, value: impl AsRef<[u8]>) -> Vec<u8> {
    let value = value.as_ref();
    [varint(field << 3 | 2), varint(value.len()), value.to_vec()].concat()
}

fn varint(mut value: usize) -> Vec<u8> {
    let mut encoded = Vec::new();
    while value >= 0x80 {
        encoded.push(value as u8 | 0x80);
        value >>= 7;
    }
    encoded.push(value as u8);
    encoded
}
