//! How Qwen Code words a refusal, and the answers to `ask_user_question`.

use serde_json::Value;

use crate::agents::support::decisions::{Answer, Wording, questions_in, up_to};
use crate::agents::support::json::Lenient;

pub const WORDING: Wording = Wording {
    refusals: &["[Operation Cancelled]", "Plan execution was not approved."],
    answers,
    ..Wording::NONE
};

/// Each answer begins a line of the result, after its question's header in bold.
fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    let label_of = |(index, entry): (usize, &Value)| match entry["header"].text() {
        "" => format!("\n**Question {}**: ", index + 1),
        header => format!("\n**{header}**: "),
    };
    let labels: Vec<_> = questions_in(arguments).enumerate().map(label_of).collect();
    let labels: Vec<_> = labels.iter().map(String::as_str).collect();
    let answer_to = |(entry, label): (&Value, &&str)| {
        let (_, rest) = result.split_once(*label)?;
        Some(Answer {
            question: entry["question"].text().into(),
            text: up_to(rest, &labels).into(),
        })
    };
    let labelled = questions_in(arguments).zip(&labels);
    labelled.filter_map(answer_to).collect()
}
