//! How Kimi Code words a refusal, and the answers to `AskUserQuestion`.

use serde_json::Value;

use crate::agents::support::decisions::{Answer, Wording, questions_in, up_to};
use crate::agents::support::json::Lenient;
use crate::model::Message;

const PLAN_FEEDBACK: &str = "User rejected the plan. Feedback:";

pub const WORDING: Wording = Wording {
    refusals: &[
        "\" was not run because the user rejected",
        "\" was not run because the approval request",
        "Plan rejected by user.",
        PLAN_FEEDBACK,
    ],
    reason,
    answers,
};

fn reason(result: &Message) -> Option<String> {
    if let Some(words) = result.text.strip_prefix(PLAN_FEEDBACK) {
        return Some(words.into());
    }
    let refusal = result.text.strip_prefix("Tool \"")?;
    let (_, words) = refusal.split_once(" the approval request. Reason: ")?;
    Some(up_to(words, &[" Try a different approach"]).into())
}

/// The result has each answer under the text of its question.
fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    let result: Value = serde_json::from_str(result).unwrap_or_default();
    let answer_to = |entry: &Value| {
        let question = entry["question"].text();
        Answer {
            question: question.into(),
            text: result["answers"][question].verbatim(),
        }
    };
    questions_in(arguments).map(answer_to).collect()
}
