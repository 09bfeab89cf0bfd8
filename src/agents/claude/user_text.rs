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
    "<agent-notification>",
    "<bash-notification>",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "Caveat: The messages below were generated",
    "Operation stopped by hook",
    "Stop hook feedback:",
];

/// The tags of notes that may share a text with what the person typed.
const NOTE_TAGS: &[&str] = &[
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "local-command-caveat",
    "user-prompt-submit-hook",
];

/// A plan that was approved with a fresh context opens the next session, between these two.
const PLAN_OPENING: &str = "Implement the following plan:";
const PLAN_FOOTNOTE: &str = "If you need specific details from before exiting plan mode";

/// Who wrote a line, as far as its own fields say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Person,
    Client,
}

pub fn classify(time: Timestamp, text: String, author: Author) -> Message {
    if opens_with(&text, &["<command-name>", "<command-message>"]) {
        command(time, &text, author)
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
        Message::new(Kind::Prompt, time, without_paste_tags(text))
    }
}

/// A skill or a custom command is a request to the model, and a built-in such as `/compact` is
/// not. The client opens the first with its message, and the second with its name.
fn command(time: Timestamp, text: &str, author: Author) -> Message {
    let name = inside_tag(text, "command-name").trim();
    let arguments = inside_tag(text, "command-args");
    let typed = format!("{name} {arguments}");
    let is_from_plugin = name.contains(':');
    let is_request = is_from_plugin || opens_with(text, &["<command-message>"]);
    // A skill that the model loads by itself is named without the slash.
    if is_request && author == Author::Person && name.starts_with('/') {
        Message::new(Kind::Prompt, time, without_paste_tags(typed).trim())
    } else {
        Message::labelled(Label::Command, time, typed.trim())
    }
}

/// Takes the client's notes out of a message of the person's line, and returns them. A message
/// that holds nothing else is left as it is.
pub fn split_off_notes(message: &mut Message) -> Option<Message> {
    if !matches!(message.kind, Kind::Prompt | Kind::Context) || message.label().is_some() {
        return None;
    }
    let text = message.text.trim();
    let (before, rest) = text.split_at(length_of_leading_notes(text));
    let (typed, after) = rest.split_at(start_of_trailing_notes(rest));
    if typed.len() == text.len() || typed.trim().is_empty() {
        return None;
    }
    let said = classify(message.time, typed.trim().into(), Author::Person);
    if said.kind == Kind::Context && said.label().is_none() {
        return None;
    }
    let notes = format!("{before}\n\n{after}");
    *message = said;
    Some(Message::new(Kind::Context, message.time, notes.trim()))
}

fn length_of_leading_notes(text: &str) -> usize {
    let mut rest = text;
    while let Some(after) = after_note(rest) {
        rest = after;
    }
    text.len() - rest.len()
}

/// What follows the note that a text opens with.
fn after_note(text: &str) -> Option<&str> {
    let (tag, rest) = text.trim_start().strip_prefix('<')?.split_once('>')?;
    if !NOTE_TAGS.contains(&tag) {
        return None;
    }
    Some(rest.split_once(&format!("</{tag}>"))?.1)
}

fn start_of_trailing_notes(text: &str) -> usize {
    let mut rest = text;
    while let Some(before) = before_note(rest) {
        rest = before;
    }
    if opens_with(rest, &[PLAN_OPENING]) {
        return rest.rfind(PLAN_FOOTNOTE).unwrap_or(rest.len());
    }
    rest.len()
}

/// What precedes the note that a text ends with. A tag in the middle of a line is a quotation.
fn before_note(text: &str) -> Option<&str> {
    let (rest, tag) = text.trim_end().strip_suffix('>')?.rsplit_once("</")?;
    if !NOTE_TAGS.contains(&tag) {
        return None;
    }
    Some(rest.rsplit_once(&format!("\n<{tag}>"))?.0)
}

/// The client puts a paste between two tags that both carry its id.
fn without_paste_tags(text: String) -> String {
    let mut plain = String::new();
    let mut rest = text.as_str();
    while let Some((before, pasted, after)) = next_paste(rest) {
        plain.extend([before, pasted]);
        rest = after;
    }
    if rest.len() == text.len() {
        return text;
    }
    (plain + rest).trim().into()
}

/// The text before the first paste, in it, and after it.
fn next_paste(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("<pasted_content ")?;
    let (id, rest) = rest.split_once('>')?;
    let (pasted, after) = rest.split_once(&format!("</pasted_content {id}>"))?;
    Some((before, pasted.trim_matches('\n'), after))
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
