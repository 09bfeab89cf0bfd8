//! The names that one model goes by.
//!
//! Only what says where a model ran, or on which day it was released, is ever taken off. A name
//! that merely resembles a known one may be a model of quite another price.

/// These run models on the user's own machine, where no maker's price applies.
const LOCAL_PROVIDERS: [&str; 5] = [
    "ollama",
    "ollama_chat",
    "lmstudio",
    "lm_studio",
    "llama.cpp",
];
/// A release's date, with a `0` for each digit.
const DATE_SHAPES: [&str; 3] = ["-00000000", "@00000000", "-0000-00-00"];
const BEDROCK_VERSION_SHAPE: &str = "-v0:0";

/// The names under which a model's price is looked for, the most exact first.
pub(super) fn spellings(model: &str) -> Vec<String> {
    let whole = model.to_lowercase();
    let (provider, _) = whole.split_once('/').unwrap_or_default();
    if LOCAL_PROVIDERS.contains(&provider) {
        return vec![whole];
    }
    let mut bare = without_provider(&whole).to_owned();
    // Gateways write `claude-opus-4.5` for Anthropic's `claude-opus-4-5`.
    if bare.starts_with("claude-") {
        bare = bare.replace('.', "-");
    }
    let undated = DATE_SHAPES
        .iter()
        .find_map(|shape| without_suffix(&bare, shape))
        .map(str::to_owned);
    [whole, bare].into_iter().chain(undated).collect()
}

fn without_provider(name: &str) -> &str {
    let name = name.rsplit('/').next().unwrap_or(name);
    // Claude Code marks the larger context window so, and the model is the same.
    let name = name.strip_suffix("[1m]").unwrap_or(name);
    // Bedrock writes `us.anthropic.claude-opus-4-5-20251101-v1:0`.
    match name.split_once("anthropic.") {
        Some((_, name)) => without_suffix(name, BEDROCK_VERSION_SHAPE)
            .or_else(|| without_suffix(name, "-v0"))
            .unwrap_or(name),
        None => name,
    }
}

/// `None` unless the name ends in this shape, in which `0` stands for any digit.
fn without_suffix<'a>(name: &'a str, shape: &str) -> Option<&'a str> {
    let (stem, suffix) = name.split_at_checked(name.len().checked_sub(shape.len())?)?;
    let fits = |(byte, wanted): (u8, u8)| match wanted {
        b'0' => byte.is_ascii_digit(),
        _ => byte == wanted,
    };
    suffix.bytes().zip(shape.bytes()).all(fits).then_some(stem)
}
