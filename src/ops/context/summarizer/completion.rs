//! Reads what an OpenAI-compatible server answered, and whether it can be trusted to be whole.

use serde_json::Value;

use super::model::{Failure, Overflow};
use crate::ops::context::tokens;

/// No model's window is smaller. A lower count is that of the tokens that were not cached.
const SMALLEST_WINDOW: usize = 512;
/// Tokenizers differ, but none needs less than this share of our count, in percent.
const LEAST_PLAUSIBLE_PERCENT: usize = 60;
/// Windows come in multiples of this.
const WINDOW_STEP: usize = 1024;
/// How OpenAI, vLLM, llama.cpp and others word their refusal of a prompt that is too long.
const OVERFLOW_PHRASES: [&str; 4] = [
    "context_length_exceeded",
    "maximum context length",
    "exceed_context_size",
    "prompt is too long",
];

/// The text of a successful `answer` to `prompt`, for which `max_tokens` were allowed.
pub fn text(answer: &Value, prompt: &str, max_tokens: usize) -> Result<String, Failure> {
    if let Some(counted) = answer["usage"]["prompt_tokens"].as_u64()
        && let Ok(counted) = usize::try_from(counted)
        && counted >= SMALLEST_WINDOW
        && was_truncated(tokens::count(prompt), counted)
    {
        let tokens_read = Some(counted);
        return Err(Overflow { tokens_read }.into());
    }
    let choice = &answer["choices"][0];
    match choice["finish_reason"].as_str() {
        Some("length") => Err(format!(
            "its answer was cut off; raise summarizer.max_output_tokens ({max_tokens}), or the \
             model's context window"
        )
        .into()),
        Some("content_filter") => Err("its answer was cut off by a content filter".into()),
        _ => Ok(text_in(&choice["message"]["content"])),
    }
}

/// Whether the body of an error says that the prompt is too long for the model.
pub fn tells_of_overflow(body: &str) -> bool {
    OVERFLOW_PHRASES.iter().any(|phrase| body.contains(phrase))
}

/// Ollama drops what does not fit its window, and answers as if nothing had happened. Only its
/// count of tokens tells: that is far too low, or fills a window to the brim.
fn was_truncated(sent: usize, counted: usize) -> bool {
    let fills_a_window = [0, WINDOW_STEP - 1].contains(&(counted % WINDOW_STEP));
    counted < sent * LEAST_PLAUSIBLE_PERCENT / 100 || fills_a_window
}

/// Content is a text, or a list of parts of which some hold the model's reasoning.
fn text_in(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts
            .iter()
            .filter(|part| part["type"] == "text")
            .filter_map(|part| part["text"].as_str())
            .collect(),
        _ => content.as_str().unwrap_or_default().into(),
    }
}
