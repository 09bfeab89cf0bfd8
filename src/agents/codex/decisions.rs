//! How Codex words a refusal, and the answers to `request_user_input`. What the person says after a
//! refusal is a prompt like any other.

use serde_json::Value;

use crate::agents::support::decisions::{Answer, Wording, questions_in};
use crate::agents::support::json::Lenient;

pub const WORDING: Wording = Wording {
    refusals: &[
        "exec command rejected by user",
        "patch rejected by user",
        r#"Rejected(\"rejected by user"#,
    ],
    answers,
    ..Wording::NONE
};

/// The result lists the choices and notes for each question under its id.
fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    let result: Value = serde_json::from_str(result).unwrap_or_default();
    let answer_to = |entry: &Value| {
        let given = result["answers"][entry["id"].text()]["answers"].items();
        let lines: Vec<_> = given
            .iter()
            .map(|line| line.text().trim_start_matches("user_note: "))
            .collect();
        Answer {
            question: entry["question"].text().into(),
            text: lines.join("\n"),
        }
    };
    // What was asked for as a secret is not repeated in the dialogue.
    questions_in(arguments)
        .filter(|entry| entry["isSecret"] != true)
        .map(answer_to)
        .collect()
}
