//! A branch as another program can take it: nothing that its API might reject.

use foldhash::HashSet;

use crate::agents::tools::Call;
use crate::error::{Error, Result};
use crate::model::tool;
use crate::model::{Kind, Message, Transcript};
use crate::ops::context::window::paired;
use crate::text::{clean, shorten};

/// The most that is kept of a tool's input or output when it is turned into text.
const MOST_TOOL_CHARS: usize = 2000;

/// The path to message `number`, which may be on an abandoned branch.
pub fn branch_up_to(transcript: &Transcript, number: u32) -> Result<Vec<&Message>> {
    let last = transcript.numbered(number)?;
    let mut branch = transcript.branch_through(last);
    let Some(index) = branch.iter().position(|message| message.key == last.key) else {
        return Err(Error::invalid(
            format!("message {number} is no part of the conversation"),
            "choose a prompt or a reply",
        ));
    };
    let (taken, rest) = branch.split_at(index + 1);
    let length = taken.len() + needed_for_results(taken, rest);
    branch.truncate(length);
    Ok(branch)
}

/// How many messages of `rest` must follow `taken` for each of its calls to keep its result.
fn needed_for_results(taken: &[&Message], rest: &[&Message]) -> usize {
    let calls_of_turn: HashSet<_> = taken
        .iter()
        .rev()
        .take_while(|message| message.kind != Kind::Prompt)
        .filter_map(|message| message.call_id.as_ref())
        .collect();
    let mut needed = 0;
    for (index, message) in rest.iter().enumerate() {
        let Some(call_id) = &message.call_id else {
            break;
        };
        if message.kind == Kind::ToolResult && calls_of_turn.contains(&call_id) {
            needed = index + 1;
        }
    }
    needed
}

/// A branch, divided by its summary.
pub struct Split<'a> {
    /// The messages that a summary stands in for.
    pub hidden: Vec<&'a Message>,
    /// The messages that the model sees.
    pub shown: Vec<&'a Message>,
}

pub fn split<'a>(branch: &[&'a Message]) -> Split<'a> {
    let shown = Transcript::compacted(branch);
    let mut hidden = Vec::new();
    if shown.first().map(|first| first.kind) == Some(Kind::Summary) {
        let shown_keys: HashSet<_> = shown.iter().map(|message| message.key).collect();
        for &message in branch {
            if message.kind != Kind::Summary && !shown_keys.contains(&message.key) {
                hidden.push(message);
            }
        }
    }
    Split { hidden, shown }
}

/// For the same agent. Thinking is signed and context is injected afresh, so neither can be copied.
pub fn native<'a>(messages: &[&'a Message]) -> Vec<&'a Message> {
    // Pairing needs no text, so it is done on outlines that are numbered by their index.
    let mut outlines = Vec::with_capacity(messages.len());
    for (index, message) in (0..).zip(messages) {
        let mut outline = Message::new(message.kind, message.time, "");
        outline.number = index;
        outline.call_id.clone_from(&message.call_id);
        outlines.push(outline);
    }
    let is_kept = |message: &&Message| {
        message.kind.is_dialogue() || matches!(message.kind, Kind::ToolCall | Kind::ToolResult)
    };
    paired(&outlines, false)
        .into_iter()
        .filter(is_kept)
        .map(|outline| messages[outline.number as usize])
        .collect()
}

/// For another agent, which has other tools: calls and results become part of the replies.
pub fn as_text(messages: &[&Message]) -> Vec<Message> {
    let converted = |message: &Message| {
        let with = |kind, text: &str| Message::new(kind, message.time, clean(text));
        match message.kind {
            Kind::ToolCall => Some(with(Kind::Reply, &call_as_text(message))),
            Kind::ToolResult => Some(with(Kind::Reply, &result_as_text(message))),
            kind if kind.is_dialogue() => Some(with(kind, &message.text)),
            _ => None,
        }
    };
    messages
        .iter()
        .copied()
        .filter_map(converted)
        .filter(|message| !message.text.trim().is_empty())
        .collect()
}

fn call_as_text(message: &Message) -> String {
    let call = Call::of(message);
    let input = match call.command() {
        Some(command) if call.edits().is_empty() => command,
        _ => tool::argument_values(&message.text),
    };
    let input = shorten(input.trim(), MOST_TOOL_CHARS);
    format!("[Called {}: {input}]", message.tool_name())
}

fn result_as_text(message: &Message) -> String {
    let outcome = if message.failed { "failed" } else { "returned" };
    let output = shorten(message.text.trim(), MOST_TOOL_CHARS);
    format!("[{} {outcome}: {output}]", message.tool_name())
}

/// Joins replies that follow each other, for APIs that want the roles to alternate.
pub fn join_replies(messages: Vec<Message>) -> Vec<Message> {
    let mut joined: Vec<Message> = Vec::new();
    for message in messages {
        match joined.last_mut() {
            Some(last) if last.kind == Kind::Reply && message.kind == Kind::Reply => {
                last.text.push_str("\n\n");
                last.text.push_str(&message.text);
            }
            _ => joined.push(message),
        }
    }
    joined
}
