//! The parts of the BM25 formula. A document is a text when texts are scored, and a whole session
//! when sessions are.

use crate::model::Kind;

/// BM25's `k1`: the lower it is, the sooner further uses of a term stop counting.
const SATURATION: f32 = 1.2;

/// What a term is worth that `holding` of all `documents` have. The rarer it is, the more.
pub fn inverse_document_frequency(documents: f32, holding: f32) -> f32 {
    let lacking = (documents - holding).max(0.0);
    (1.0 + (lacking + 0.5) / (holding + 0.5)).ln()
}

/// Grows with a document's length, so that a long one needs more uses of a term for the same
/// score. `length_weight` is BM25's `b`: from 0, where length does not count, to 1.
pub fn length_norm(length: f32, average_length: f32, length_weight: f32) -> f32 {
    SATURATION * (1.0 - length_weight + length_weight * length / average_length)
}

/// What a term of this `weight` adds to a document that has it `term_frequency` times.
pub fn term_score(weight: f32, term_frequency: f32, length_norm: f32) -> f32 {
    weight * term_frequency * (SATURATION + 1.0) / (term_frequency + length_norm)
}

/// How much a match counts in each kind of message.
pub fn kind_weight(kind: Kind) -> f32 {
    match kind {
        Kind::Title => 1.3,
        Kind::Prompt | Kind::Event => 1.0,
        Kind::Reply => 0.9,
        Kind::Summary => 0.8,
        Kind::Thinking | Kind::ToolCall => 0.55,
        Kind::ToolResult | Kind::Attachment => 0.45,
        Kind::Context | Kind::Snapshot => 0.2,
    }
}
