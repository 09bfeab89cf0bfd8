//! Tells what the person typed from what the client wrote in their name.

use crate::model::{Kind, Label, Message, Timestamp};

/// Text that the client wraps around, or puts beside, what the person typed.
const INJECTED: &[&str] = &[
    "<system-reminder>",
    "<ide_opened_file>",
    "<ide_selection>",
    "<ide_diagnostics>",
    "<local-command-",
    "<task-notification>",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "Caveat: The messages below were generated",
];

/// Who wrote a line, as far as its own fields say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Person,
    Client,
}

pub fn classify(time: Timestamp, text: String, author: Author) -> Message {
    if opens_with(&text, &["<command-name>", "<command-message>"]) {
        let name = inside_tag(&text, "command-name");
        let arguments = inside_tag(&text, "command-args");
        Message::labelled(Label::Command, time, format!("{name} {arguments}").trim())
    } else if opens_with(&text, &["<bash-input>"]) {
        Message::labelled(Label::Shell, time, inside_tag(&text, "bash-input"))
    } else if opens_with(&text, &["<bash-stdout>", "<bash-stderr>"]) {
        let stdout = inside_tag(&text, "bash-stdout");
        let stderr = inside_tag(&text, "bash-stderr");
        let output = format!("{stdout}\n{stderr}");
        Message::labelled(Label::ShellOutput, time, output.trim())
    } else if opens_with(&text, &["[Request interrupted"]) {
        Message::labelled(Label::Interrupted, time, text)
    } else if author == Author::Client || opens_with(&text, INJECTED) {
        Message::new(Kind::Context, time, text)
    } else {
        Message::new(Kind::Prompt, time, text)
    }
}

fn opens_with(text: &str, marks: &[&str]) -> bool {
    let text = text.trim_start();
    marks.iter().any(|mark| text.starts_with(mark))
}

/// The text in a tag. It is empty if the tag is absent, and runs to the end if it is not closed.
fn inside_tag<'a>(text: &'a str, tag: &str) -> &'a str {
    let Some((_, rest)) = text.split_once(&format!("<{tag}>")) else {
        return "";
    };
    rest.split_once(&format!("</{tag}>"))
        .map_or(rest, |(inside, _)| inside)
}
