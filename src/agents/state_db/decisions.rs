//! How Hermes words a refusal, and the answers to `clarify`.

use serde_json::Value;

use crate::agents::support::decisions::{Answer, Wording, up_to};
use crate::agents::support::json::Lenient;

pub const WORDING: Wording = Wording {
    refusals: &["BLOCKED: User denied", "BLOCKED: Command denied by user"],
    answers,
    ..Wording::NONE
};

/// What the agent answers in the person's place when they take too long.
const TIMEOUTS: &[&str] = &[
    "The user did not provide a response",
    "[user did not respond",
];

/// The result is a JSON object that has been written out with a field on each line.
fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    if let Some(list) = field(result, "responses") {
        let list = Value::from(up_to(list, &["\n"])).unpacked();
        let of_entry = |entry: &Value| answer(entry, &entry["user_response"].verbatim());
        return list.items().iter().map(of_entry).collect();
    }
    let text = field(result, "user_response").unwrap_or_default();
    vec![answer(arguments, text)]
}

/// All that follows a field's name.
fn field<'a>(result: &'a str, name: &str) -> Option<&'a str> {
    let rest = result
        .strip_prefix(&format!("{name}:"))
        .or_else(|| Some(result.rsplit_once(&format!("\n{name}:"))?.1))?;
    Some(rest.trim_start())
}

fn answer(asked: &Value, text: &str) -> Answer {
    let is_persons = !TIMEOUTS.iter().any(|mark| text.starts_with(mark));
    // Several choices come as a list.
    let text = match serde_json::from_str::<Vec<String>>(text) {
        Ok(choices) => choices.join(", "),
        Err(_) => text.into(),
    };
    Answer {
        question: asked["question"].text().into(),
        text: if is_persons { text } else { String::new() },
    }
}
