//! How Claude Code words a refusal, and the answers to `AskUserQuestion`.

use serde_json::Value;

use crate::agents::support::decisions::{Answer, Wording, listed_answers, unquoted, up_to};
use crate::model::Message;

pub const WORDING: Wording = Wording {
    refusals: REFUSALS,
    reason,
    answers,
};

const REFUSALS: &[&str] = &[
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Permission for this tool use was denied",
    "[Request interrupted by user for tool use]",
];

/// The client gives this as the reason when the person chooses to talk a question over.
const CLARIFICATION: &str = "The user wants to clarify these questions";
/// Opens an answer that was typed in place of all the choices.
const FREE_RESPONSE: &str = "The user responded: ";

/// What the client may add after the person's words.
const ADDITIONS: &[&str] = &[
    "\n<system-reminder>",
    "\nNote: The user's next message",
    ". You can now continue with the",
    ". Read the answers carefully",
];

fn reason(result: &Message) -> Option<String> {
    let is_refusal = REFUSALS.iter().any(|mark| result.text.starts_with(mark));
    if !result.failed || !is_refusal {
        return None;
    }
    let (_, words) = result.text.split_once(" user said:\n")?;
    (!words.starts_with(CLARIFICATION)).then(|| up_to(words, ADDITIONS).into())
}

fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    let result = up_to(result, ADDITIONS);
    if let Some(text) = result.strip_prefix(FREE_RESPONSE) {
        return vec![Answer {
            question: String::new(),
            text: text.into(),
        }];
    }
    if let Some((_, list)) = result.split_once(CLARIFICATION) {
        return answers_before_clarification(list);
    }
    let mut answers = listed_answers(arguments, result);
    for answer in &mut answers {
        answer.text = choice_and_notes(&answer.text);
    }
    answers
}

/// A choice may be followed by the preview that went with it, and by the person's notes.
fn choice_and_notes(answer: &str) -> String {
    let choice = up_to(answer, &[" selected preview:\n"]);
    if choice.len() == answer.len()
        && let Some(choice) = unquoted(choice)
    {
        return choice.into();
    }
    let (before, notes) = answer.rsplit_once(" notes: ").unwrap_or((answer, ""));
    let choice = up_to(before, &[" selected preview:\n"]).trim_end_matches(" user");
    format!("{}\n{notes}", unquoted(choice).unwrap_or_default())
}

/// Each question is an item of a list, with any answer on the line below it.
fn answers_before_clarification(list: &str) -> Vec<Answer> {
    let answer_in = |item: &str| {
        let (question, text) = item.split_once("\"\n  Answer: ")?;
        Some(Answer {
            question: question.into(),
            text: text.into(),
        })
    };
    list.split("\n- \"").filter_map(answer_in).collect()
}
