//! How OpenCode words a refusal, and the answers to `question`.

use serde_json::Value;

use crate::agents::support::decisions::{Answer, Wording, listed_answers, unquoted, up_to};
use crate::model::Message;

pub const WORDING: Wording = Wording {
    refusals: &[REFUSAL, "The user dismissed this question"],
    reason,
    answers,
};

const REFUSAL: &str = "The user rejected permission to use this specific tool call";

fn reason(result: &Message) -> Option<String> {
    let words = result
        .text
        .trim_start_matches("Error: ")
        .strip_prefix(REFUSAL)?
        .strip_prefix(" with the following feedback: ")?;
    result.failed.then(|| words.into())
}

fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    let list = up_to(result, &[". You can now continue with the user's answers"]);
    let mut answers = listed_answers(arguments, list);
    for answer in &mut answers {
        let given = unquoted(&answer.text).filter(|text| *text != "Unanswered");
        answer.text = given.unwrap_or_default().into();
    }
    answers
}
