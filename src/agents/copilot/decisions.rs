//! How Copilot CLI words a refusal, and the answer to `ask_user`.

use serde_json::Value;

use crate::agents::support::decisions::{Answer, Wording};
use crate::agents::support::json::Lenient;
use crate::model::Message;

const REFUSAL: &str = "The user rejected this tool call";
const ANSWER_OPENINGS: [&str; 2] = ["User selected: ", "User responded: "];

pub const WORDING: Wording = Wording {
    refusals: &[REFUSAL],
    reason,
    answers,
};

fn reason(result: &Message) -> Option<String> {
    let rest = result.text.strip_prefix(REFUSAL)?;
    let words = rest.strip_prefix(". User feedback: ")?;
    result.failed.then(|| words.into())
}

/// A call asks one question.
fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    let question = arguments.get("question").unwrap_or(&arguments["message"]);
    ANSWER_OPENINGS
        .iter()
        .filter_map(|opening| result.strip_prefix(opening))
        .map(|text| Answer {
            question: question.text().into(),
            text: text.into(),
        })
        .collect()
}
