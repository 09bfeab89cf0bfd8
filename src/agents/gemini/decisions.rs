//! How Gemini CLI words a refusal, and the answers to `ask_user`.

use serde_json::Value;

use crate::agents::support::decisions::{Answer, Wording, questions_in, up_to};
use crate::agents::support::json::Lenient;
use crate::agents::tools::ToolKind;
use crate::model::Message;

pub const WORDING: Wording = Wording {
    refusals: &[
        "[Operation Cancelled]",
        "Plan rejected. ",
        "Command was cancelled by user",
    ],
    reason,
    answers,
};

/// Only a plan can be refused with words.
fn reason(result: &Message) -> Option<String> {
    let words = result.text.strip_prefix("Plan rejected. User feedback: ")?;
    let is_plan = ToolKind::named(result.tool_name()) == ToolKind::Plan;
    is_plan.then(|| up_to(words, &["\n\nThe plan is stored at: "]).into())
}

/// The result has each answer under the index of its question.
fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    let result: Value = serde_json::from_str(result).unwrap_or_default();
    let answer_to = |(index, entry): (usize, &Value)| Answer {
        question: entry["question"].text().into(),
        text: result["answers"][index.to_string()].text().into(),
    };
    questions_in(arguments).enumerate().map(answer_to).collect()
}
