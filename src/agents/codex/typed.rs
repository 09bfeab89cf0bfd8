//! Finds the person's words in a prompt, to which the client or an editor may have added.

use super::content::inside_tag;
use crate::model::{Kind, Label, Message};

/// Elements that the client sends in the user's name, alone or beside what was typed.
const INJECTED_ELEMENTS: &[&str] = &[
    "agent_message_board_notification",
    "codex_internal_context",
    "current_time_reminder",
    "goal_context",
    "heartbeat",
    "hook_prompt",
    "ide_selection",
    "image_resize_notice",
    "in-app-browser-context",
    "recommended_plugins",
    "side_conversation",
    "user_action",
    "user_verification_notice",
];
/// How the warnings begin that the client gives to the model in the user's name.
const WARNINGS: &[&str] = &[
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged for",
];
/// These carry a request in `<input>`: one that was spoken, or passed on from another thread.
const ENVELOPES: [&str; 2] = ["<realtime_delegation>", "<codex_delegation>"];
/// An editor puts sections such as open tabs first, and the request under one of these headings.
const REQUEST_HEADINGS: [&str; 2] = ["\n## My request for Codex:", "\n## My request:"];
/// How the text begins that the built-in command `/init` sends.
const INIT_REQUEST: &str = "Generate a file named AGENTS.md that serves as a contributor guide";

/// A prompt in two parts.
pub struct Separated {
    /// What the person typed. Where that is nothing, this is the whole text as context.
    pub main: Message,
    /// What came with it. It is blank if nothing did.
    pub added: Message,
}

pub fn separate(prompt: Message) -> Separated {
    let time = prompt.time;
    let context = |text: &str| Message::new(Kind::Context, time, text);
    if prompt.text.starts_with(INIT_REQUEST) {
        return Separated {
            main: Message::labelled(Label::Command, time, "/init"),
            added: context(&prompt.text),
        };
    }
    let mut added = Vec::new();
    let typed = typed_words(&prompt.text, &mut added);
    if typed.is_empty() {
        return Separated {
            main: context(&prompt.text),
            added: context(""),
        };
    }
    if added.is_empty() {
        return Separated {
            main: prompt,
            added: context(""),
        };
    }
    Separated {
        main: Message::new(Kind::Prompt, time, typed),
        added: context(&added.join("\n\n")),
    }
}

/// Returns what was typed, and puts the rest in `added`.
fn typed_words<'a>(text: &'a str, added: &mut Vec<&'a str>) -> &'a str {
    let mut text = text.trim();
    if WARNINGS.iter().any(|mark| text.starts_with(mark)) {
        return "";
    }
    while let Some((element, rest)) = split_leading_element(text) {
        added.push(element);
        text = rest.trim_start();
    }
    while let Some((rest, element)) = split_trailing_element(text) {
        added.push(element);
        text = rest.trim_end();
    }
    if ENVELOPES.iter().any(|mark| text.starts_with(mark))
        && let Some(input) = inside_tag(text, "input")
    {
        added.push(text);
        return input;
    }
    if let Some((preamble, request)) = split_preamble(text) {
        added.push(preamble.trim_end());
        return request.trim_start();
    }
    text
}

fn starts_with_element(text: &str, name: &str) -> bool {
    text.strip_prefix('<')
        .and_then(|rest| rest.strip_prefix(name))
        .is_some_and(|rest| rest.starts_with(['>', ' ']))
}

fn split_leading_element(text: &str) -> Option<(&str, &str)> {
    let name = INJECTED_ELEMENTS
        .iter()
        .find(|name| starts_with_element(text, name))?;
    let closing = format!("</{name}>");
    Some(text.split_at(text.find(&closing)? + closing.len()))
}

/// The element must begin a paragraph, or it may be one that the person is asking about.
fn split_trailing_element(text: &str) -> Option<(&str, &str)> {
    let (_, name) = text.strip_suffix('>')?.rsplit_once("</")?;
    if !INJECTED_ELEMENTS.contains(&name) {
        return None;
    }
    let (rest, element) = text.split_at(text.rfind(&format!("\n\n<{name}"))?);
    Some((rest, element.trim_start()))
}

/// The last heading counts, as it does in the client, since a selection may quote one.
fn split_preamble(text: &str) -> Option<(&str, &str)> {
    if !text.starts_with("# ") {
        return None;
    }
    REQUEST_HEADINGS
        .iter()
        .find_map(|heading| text.rsplit_once(heading))
}
