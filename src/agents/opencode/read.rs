//! Turns a session's parts into messages. A fork copies them under new ids but keeps their times, so keys come from
//! the times: that is the only way to tell which session a fork came from.

use foldhash::HashMap;
use serde_json::Value;

use super::stored::Stored;
use crate::agents::Sink;
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::{Lenient, attachment};
use crate::error::Result;
use crate::model::{
    Agent, ChangeKind, FileChange, Header, Kind, Message, MessageKey, Relation, Timestamp, Tokens,
};

const BOOKKEEPING: &[&str] = &[
    "step-start",
    "step-finish",
    "snapshot",
    "compaction",
    "retry",
    "agent",
    "subtask",
];

pub fn session(stored: &Stored, sink: &mut dyn Sink) -> Result<()> {
    let info = &stored.info;
    let mut header = Header::new(Agent::Opencode, info["id"].text());
    if let Some(parent) = info["parentID"].as_str() {
        header.link(Relation::Subagent, parent);
    }
    (header.cwd, header.started) = (info["directory"].filled(), info["time"]["created"].time());
    header.title.value = info["title"]
        .filled()
        .filter(|title| !title.starts_with("New session - "));
    header.skipped.invalid = stored.invalid;
    let mut conversation = Conversation::new(header);
    let mut seen: HashMap<String, usize> = HashMap::default();
    let mut next_key = |name: String| {
        let (key, count) = (MessageKey::of(&name), seen.entry(name).or_default());
        *count += 1;
        key.nth(*count - 1)
    };
    for (message, parts) in &stored.messages {
        let time = conversation.time(message["time"]["created"].time());
        let base = next_key(format!("{} {}", time.millis(), message["role"].text()));
        conversation.header.model = message["modelID"]
            .filled()
            .or(conversation.header.model.take());
        if let Some((evidence, provider)) = sink.evidence().zip(message["providerID"].filled()) {
            evidence.provider = provider;
        }
        let mut usage = Some(tokens(&message["tokens"]));
        for part in parts {
            let key = next_key(format!("{base} {}", part["type"].text()));
            match part["type"].text() {
                "patch" => note_patch(&mut conversation, part),
                kind if BOOKKEEPING.contains(&kind) => {}
                kind => {
                    let found = messages_of(message, part, time, sink);
                    if found.is_empty() {
                        conversation.header.skipped.note_unknown(kind);
                    }
                    for (index, found) in found
                        .into_iter()
                        .enumerate()
                        .filter(|(_, m)| m.call_id.is_some() || !m.text.is_empty())
                    {
                        let (model, usage) = (
                            message["modelID"].filled(),
                            usage.take().unwrap_or_default(),
                        );
                        conversation.push(
                            sink,
                            key.nth(index),
                            Message {
                                model,
                                usage,
                                ..found
                            },
                        )?;
                    }
                }
            }
        }
        conversation.bill(usage.unwrap_or_default());
    }
    conversation.finish(sink)
}

fn tokens(counts: &Value) -> Tokens {
    let (output, cache) = (
        counts["output"]
            .count()
            .saturating_add(counts["reasoning"].count()),
        &counts["cache"],
    );
    Tokens::new(
        counts["input"].count(),
        output,
        cache["read"].count(),
        cache["write"].count(),
    )
}

/// Adds the files that a step changed by any means, shell commands included, to its last result.
fn note_patch(conversation: &mut Conversation, part: &Value) {
    if let Some(result) = conversation
        .last()
        .filter(|last| last.kind == Kind::ToolResult)
    {
        for path in part["files"].items().iter().filter_map(Lenient::filled) {
            if result.changes.iter().all(|known| known.path != path) {
                result.changes.push(FileChange {
                    path,
                    change: ChangeKind::Modified,
                });
            }
        }
    }
}

/// Empty for a type of part that we do not know.
fn messages_of(
    message: &Value,
    part: &Value,
    time: Timestamp,
    sink: &mut dyn Sink,
) -> Vec<Message> {
    let text = part["text"].text().trim();
    let is_streaming = message["role"] == "assistant" && message["time"]["completed"].is_null();
    let spoken = |kind| {
        vec![Message {
            partial: is_streaming,
            ..Message::new(kind, time, text)
        }]
    };
    match part["type"].text() {
        "text" if part["synthetic"] == true => spoken(Kind::Context),
        "text" if message["role"] == "user" => spoken(Kind::Prompt),
        "text" if message["summary"] == true => spoken(Kind::Summary),
        "text" => spoken(Kind::Reply),
        "reasoning" => spoken(Kind::Thinking),
        "file" => vec![attachment(
            time,
            part["url"].text(),
            sink.evidence().is_some(),
        )],
        "tool" => {
            let (state, id) = (&part["state"], part["callID"].text());
            let (status, facts) = (state["status"].text(), &state["metadata"]);
            let call = Message {
                partial: status == "pending",
                ..Message::call(time, part["tool"].text(), id, state["input"].verbatim())
            };
            if !matches!(status, "completed" | "error") {
                return vec![call];
            }
            let failed = status == "error" || facts["exit"].as_i64().is_some_and(|code| code != 0);
            let output = state.get("output").unwrap_or(&state["error"]).verbatim();
            let mut result = Message::result(
                state["time"]["end"].time().unwrap_or(time),
                id,
                output,
                failed,
            );
            if let Some(path) = facts["filepath"]
                .filled()
                .filter(|_| facts["exists"] == false && !failed)
            {
                result.changes.push(FileChange {
                    path,
                    change: ChangeKind::Created,
                });
            }
            if let (Some(evidence), Some(before)) =
                (sink.evidence(), facts["filediff"]["before"].filled())
            {
                evidence.before_call.insert(id.into(), Some(before.into()));
            }
            vec![call, result]
        }
        _ => Vec::new(),
    }
}
