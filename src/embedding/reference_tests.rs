//! Compares the real models with what Hugging Face's `tokenizers` and ONNX Runtime made of the same
//! texts. `tests/data/embedding/make_reference.py` wrote that down.

use std::path::PathBuf;

use serde::Deserialize;

use super::layout::{ModelFiles, TOKENIZER};
use super::tokenizer::Tokenizer;
use super::{Model, Vector};

#[derive(Deserialize)]
struct Reference {
    text: String,
    default_tokens: Vec<u32>,
    multilingual_tokens: Vec<u32>,
    vector: Vec<f32>,
}

fn references() -> Vec<Reference> {
    let lines = include_str!("../../tests/data/embedding/reference.jsonl").lines();
    let parse = |line| serde_json::from_str(line).unwrap();
    lines.map(parse).collect()
}

fn folder(model: &str) -> PathBuf {
    let tools = std::env::var_os("SESSIONS_TOOLS").expect("set SESSIONS_TOOLS, as .ci/run does");
    PathBuf::from(tools).join("models").join(model)
}

#[test]
#[ignore = "needs the real models"]
fn both_families_give_the_reference_tokens() {
    let tokenizer = |model| {
        let json = std::fs::read(folder(model).join(TOKENIZER)).unwrap();
        Tokenizer::parse(&json).unwrap()
    };
    let default = tokenizer("default");
    let multilingual = tokenizer("multilingual");
    for case in references() {
        let text = &case.text;
        assert_eq!(default.encode(text), case.default_tokens, "{text}");
        assert_eq!(
            multilingual.encode(text),
            case.multilingual_tokens,
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs the real model"]
fn a_text_gets_the_reference_vector_whatever_is_embedded_with_it() {
    let model = Model::load(&ModelFiles::find(&folder("default")).unwrap()).unwrap();
    let cases = references();
    let texts: Vec<_> = cases.iter().map(|case| &*case.text).collect();
    for (case, vector) in cases.iter().zip(model.embed(&texts).unwrap()) {
        let expected = Vector::of(&case.vector).unwrap();
        let similarity = vector.similarity(expected.as_bytes()).unwrap();
        // Two runtimes round a few numbers differently in each layer.
        assert!(similarity > 0.98, "{similarity} for {}", case.text);
        assert_eq!(model.embed(&[&case.text]).unwrap(), [vector]);
    }
}
