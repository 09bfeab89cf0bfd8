//! Tells what the person typed from what the client sends in their name.

use serde_json::Value;

use crate::agents::support::json::text_of;
use crate::model::{Kind, Label, Message, Timestamp};

/// How the parts begin that the client sends beside a prompt. Keys depend on this list, so further
/// marks belong in [`NOTICES`].
const INJECTED: &[&str] = &["<session_context>", "<loaded_context>", "<hook_context>"];
/// From here to its end, a prompt holds the files that it named with `@`.
const REFERENCED_FILES: &str = "--- Content from referenced files";
/// How the texts begin that the client sends in place of a prompt.
const NOTICES: &[&str] = &[
    "System: Please continue.",
    "System: Potential loop detected.",
    "[System: You ",
    "Background execution update:\n",
    "Here is the user's editor context as a JSON object.",
    "Here is a summary of changes in the user's editor context,",
];
/// The client sends this when the model has stopped halfway, but a person may type it too.
const CONTINUE: &str = "Please continue.";
/// These wrap what the person typed while the model was working.
const STEERING: [&str; 2] = [
    "User steering update:\n<user_input>",
    "User hints:\n<user_input>",
];
const SHELL_COMMAND: &str = "I ran the following shell command:\n```sh\n";
const SHELL_OUTPUT: &str = "\n```\n\nThis produced the following result:\n```\n";
/// The one built-in command that sends a request of its own.
const INIT: &str = "/init";

/// The texts of a user's message, by who wrote them.
pub struct UserText {
    /// The prompt, or what stands in its place. It is blank for a message that has neither.
    pub said: Message,
    /// What came with it.
    pub context: Message,
}

impl UserText {
    /// `displayed` is what the client showed, where that is not what it sent.
    pub fn of(content: &[Value], displayed: &Value, time: Timestamp) -> Self {
        let Parts {
            typed,
            notices,
            mut injected,
        } = Parts::of(content, displayed);
        let context = |text: &str| Message::new(Kind::Context, time, text);
        if typed.is_empty() && !notices.is_empty() {
            return Self {
                said: context(&notices.join("\n")),
                context: context(&injected),
            };
        }
        let typed = typed.join("\n");
        let typed = typed.trim();
        if let Some((command, output)) = shell_command(typed) {
            return Self {
                said: Message::labelled(Label::Shell, time, command),
                context: Message::labelled(Label::ShellOutput, time, output),
            };
        }
        injected.extend(notices);
        let shown = text_of(displayed);
        let words = match (steering_words(typed), shown.trim()) {
            (Some(words), _) => words,
            (None, "") => typed,
            (None, shown) => shown,
        };
        // A command was sent as the text that it stands for.
        if words.starts_with('/') && !typed.ends_with(words) {
            injected.insert_str(0, typed);
        }
        let said = match words {
            INIT => Message::labelled(Label::Command, time, words),
            _ => Message::new(Kind::Prompt, time, words),
        };
        Self {
            said,
            context: context(&injected),
        }
    }
}

#[derive(Default)]
struct Parts<'a> {
    typed: Vec<&'a str>,
    notices: Vec<&'a str>,
    injected: String,
}

impl<'a> Parts<'a> {
    fn of(content: &'a [Value], displayed: &Value) -> Self {
        // Without a terminal, what a hook gave at the start stands in front of the first prompt,
        // in the same part.
        let texts = content
            .iter()
            .filter_map(|part| part.as_str().or(part["text"].as_str()))
            .flat_map(|text| text.split_inclusive("</hook_context>"));
        let mut parts = Self::default();
        let mut is_in_files = false;
        for text in texts {
            let opening = text.trim_start();
            is_in_files |= opening.starts_with(REFERENCED_FILES);
            // A nudge is displayed as the request that it follows up.
            let is_nudge = text == CONTINUE && !displayed.is_null();
            if is_in_files || INJECTED.iter().any(|mark| opening.starts_with(mark)) {
                parts.injected.push_str(text);
            } else if is_nudge || NOTICES.iter().any(|mark| opening.starts_with(mark)) {
                parts.notices.push(text);
            } else {
                parts.typed.push(text);
            }
        }
        parts
    }
}

/// The command and the output of a line that the person began with `!`.
fn shell_command(text: &str) -> Option<(&str, &str)> {
    let (command, output) = text.strip_prefix(SHELL_COMMAND)?.split_once(SHELL_OUTPUT)?;
    let output = output.strip_suffix("\n```").unwrap_or(output);
    (!command.trim().is_empty()).then_some((command, output))
}

fn steering_words(text: &str) -> Option<&str> {
    let rest = STEERING.iter().find_map(|mark| text.strip_prefix(mark))?;
    let (words, _) = rest.rsplit_once("</user_input>")?;
    Some(words.trim()).filter(|words| !words.is_empty())
}
