//! The fixed words and tags by which the extensions mark what is not the model's.

use serde_json::Value;

use crate::agents::support::decisions::{Answer, Wording};
use crate::agents::support::json::Lenient;
use crate::agents::support::shell::ShellWording;
use crate::model::Message;

const DENIED: &str = "The user denied this operation";
const DENIED_IN_JSON: &str = r#"{"status":"denied","feedback""#;
const STILL_RUNNING: &str = "Command is still running";
const SKIPPED: &str = "Skipping tool ";

pub const DECISIONS: Wording = Wording {
    refusals: &[DENIED, DENIED_IN_JSON],
    reason,
    answers,
};

pub const SHELL: ShellWording = ShellWording {
    not_started: &[SKIPPED],
    still_running: &[STILL_RUNNING],
};

/// The tags around what the person typed.
const TYPED_TAGS: [&str; 4] = ["task", "feedback", "user_message", "answer"];
/// How a text starts in which one of those tags comes later. In any other, such as a file that was
/// read, the tag is only quoted.
const LEADS: [&str; 7] = [
    "The user ",
    "[TASK RESUMPTION]",
    "New instructions for task continuation",
    "New message to respond to",
    "You seem to be having trouble",
    "<explicit_instructions",
    STILL_RUNNING,
];
/// How the result of a call that did not succeed starts.
const FAILURES: [&str; 10] = [
    DENIED,
    r#"{"status":"denied""#,
    SKIPPED,
    r#"{"status":"error""#,
    "The tool execution failed",
    "Command failed",
    "Task was interrupted",
    "Unable to apply",
    "<error_details>",
    "No changes needed",
];
pub const ENVIRONMENT: &str = "<environment_details>";

/// A text in three parts, of which the person typed the middle one.
pub struct Typed<'a> {
    pub before: &'a str,
    pub words: &'a str,
    pub after: &'a str,
}

pub fn typed_in(text: &str) -> Option<Typed<'_>> {
    let text = text.trim_start();
    let has_lead = LEADS.iter().any(|lead| text.starts_with(lead));
    let around = |tag: &&str| {
        let (before, rest) = text.split_once(&format!("<{tag}>"))?;
        let (words, after) = rest.split_once(&format!("</{tag}>"))?;
        (has_lead || before.is_empty()).then_some(Typed {
            before,
            words: words.trim(),
            after,
        })
    };
    let found = TYPED_TAGS.iter().filter_map(around);
    found.min_by_key(|typed| typed.before.len())
}

fn reason(result: &Message) -> Option<String> {
    let text = &result.text;
    if text.starts_with(DENIED_IN_JSON) || text.starts_with(r#"{"status":"approved""#) {
        // An approval is followed by the tool's output.
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        return values.next()?.ok()?["feedback"].filled();
    }
    let typed = typed_in(text).filter(|typed| !typed.before.is_empty())?;
    Some(typed.words.into())
}

fn answers(arguments: &Value, result: &str) -> Vec<Answer> {
    if has_failed(result) {
        return Vec::new();
    }
    vec![Answer {
        question: arguments["question"].text().into(),
        text: typed_in(result).map_or(result, |typed| typed.words).into(),
    }]
}

pub fn has_failed(result: &str) -> bool {
    let first_line = result.trim_start().lines().next().unwrap_or_default();
    if first_line.starts_with("Command executed") {
        let code = first_line.rsplit_once("Exit code: ");
        return first_line.contains("was not successful")
            || code.is_some_and(|(_, code)| code.parse::<i64>().is_ok_and(|code| code != 0));
    }
    FAILURES.iter().any(|mark| first_line.starts_with(mark))
}

/// The tool and the output in `[read_file for 'a.txt'] Result: ...`.
pub fn titled_result(text: &str) -> Option<(&str, &str)> {
    let (title, output) = text.strip_prefix('[')?.split_once("] Result:")?;
    let (tool, rest) = title.split_once(' ').unwrap_or((title, ""));
    let is_name = tool.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_title = rest.is_empty() || rest.starts_with(|c: char| c.is_ascii_lowercase());
    let output = output.strip_prefix(['\n', ' ']).unwrap_or(output);
    (is_name && is_title).then_some((tool, output))
}

/// The task's folder, from the details that come with a prompt.
pub fn folder_in(details: &str) -> Option<String> {
    let mut lines = details.strip_prefix(ENVIRONMENT)?.lines();
    lines.find_map(|line| {
        let (_, rest) = line
            .strip_prefix("# Current Work")?
            .split_once(" Directory (")?;
        Some(rest.rsplit_once(") Files")?.0.into())
    })
}

/// The model that Roo Code names in those details.
pub fn model_in(details: &str) -> Option<String> {
    let (_, rest) = details
        .strip_prefix(ENVIRONMENT)?
        .rsplit_once("\n<model>")?;
    Some(rest.split_once("</model>")?.0.into())
}
