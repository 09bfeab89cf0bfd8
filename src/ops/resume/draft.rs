//! A branch as another program can take it: nothing that its API might reject.

use crate::agents::tools::Call;
use crate::model::tool;
use crate::model::{Kind, Message, Transcript};
use crate::ops::context::window::paired;
use crate::text::{clean, shorten};

/// Of a tool's input and output, when they are told as text.
const TOLD_CHARS: usize = 2000;

/// The messages that a summary hides, and those that the model sees.
pub fn split(branch: &[&Message]) -> (Vec<Message>, Vec<Message>) {
    let view = Transcript::compacted(branch);
    let shown: foldhash::HashSet<_> = view.iter().map(|message| message.key).collect();
    let has_summary = view
        .first()
        .is_some_and(|first| first.kind == Kind::Summary);
    let hidden = branch.iter().filter(|message| {
        has_summary && !shown.contains(&message.key) && message.kind != Kind::Summary
    });
    (
        hidden.map(|message| (*message).clone()).collect(),
        view.into_iter().cloned().collect(),
    )
}

/// For the same agent. Thinking is signed and context is injected afresh, so neither can be copied.
pub fn native(messages: &[Message]) -> Vec<Message> {
    let is_kept = |message: &&Message| {
        message.kind.is_dialogue() || matches!(message.kind, Kind::ToolCall | Kind::ToolResult)
    };
    paired(messages, false)
        .into_iter()
        .filter(is_kept)
        .cloned()
        .collect()
}

/// For another agent, which has other tools: calls and results become part of the replies.
pub fn as_text(messages: &[Message]) -> Vec<Message> {
    let told = |message: &Message| {
        let (kind, text) = match message.kind {
            Kind::ToolCall => {
                let call = Call::of(message);
                let input = call
                    .command()
                    .filter(|_| call.edits().is_empty())
                    .unwrap_or_else(|| tool::argument_values(&message.text));
                (
                    Kind::Reply,
                    format!(
                        "[Called {}: {}]",
                        message.tool_name(),
                        shorten(input.trim(), TOLD_CHARS)
                    ),
                )
            }
            Kind::ToolResult => {
                let outcome = if message.failed { "failed" } else { "returned" };
                (
                    Kind::Reply,
                    format!(
                        "[{} {outcome}: {}]",
                        message.tool_name(),
                        shorten(message.text.trim(), TOLD_CHARS)
                    ),
                )
            }
            kind if kind.is_dialogue() => (kind, message.text.clone()),
            _ => return None,
        };
        Some(Message::new(kind, message.time, clean(&text)))
    };
    messages
        .iter()
        .filter_map(told)
        .filter(|message| !message.text.trim().is_empty())
        .collect()
}

/// Joins replies that follow each other, for APIs that want the roles to alternate.
pub fn join_replies(mut messages: Vec<Message>) -> Vec<Message> {
    messages.dedup_by(|next, kept| {
        let joins = (next.kind, kept.kind) == (Kind::Reply, Kind::Reply);
        kept.text
            .extend(["\n\n", &next.text].into_iter().filter(|_| joins));
        joins
    });
    messages
}
