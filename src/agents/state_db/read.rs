//! Turns a session's rows into a tree of messages.

use foldhash::HashSet;
use serde_json::Value;

use super::history::History;
pub use super::memories::memories;
use super::separated::Separations;
use super::usage::{self, tokens};
use super::{align, content, repeats};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::database::Tables;
use crate::agents::support::json::Lenient;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Message, Relation, Tokens};

pub fn session(agent: Agent, files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let (tables, passed) = Tables::read(files, name)?;
    let mut conversation = Conversation::new(header(agent, &tables));
    conversation.note_passed(sink, files, name, passed);
    let with_data = sink.evidence().is_some();
    let lists = message_lists(tables.all("messages"), &mut conversation, with_data);

    let mut held = sink.held(conversation.header.id)?;
    let mut separations = match &mut held {
        Some(held) => Separations::undo(&mut held.messages, &mut held.session.header.head.value),
        None => Separations::default(),
    };
    let mut history = History::new(held);
    let mut side_requests = usage::side_requests(&tables, conversation.clock);
    // The lists overlap, and each message is sent once.
    let mut sent = HashSet::default();
    for list in lists {
        for mut message in align::align(&mut history, list) {
            if !sent.insert(message.key) {
                continue;
            }
            let split_off = separations.separate(&mut message);
            conversation.tip = separations.end_of(message.parent);
            conversation.push(sink, message.key, message)?;
            // These totals grow, so they go with the first message, which stays the same.
            for request in side_requests.drain(..) {
                conversation.bill_request(request);
            }
            if let Some(split_off) = split_off {
                conversation.push(sink, split_off.key, split_off)?;
            }
        }
    }
    conversation.tip = separations.end_of(history.head());
    conversation.finish(sink)
}

fn header(agent: Agent, tables: &Tables) -> Header {
    let row = tables.one("sessions");
    let parent = tables.one("parent");
    let mut header = Header::new(agent, &row["id"].verbatim());
    if let Some(parent_id) = row["parent_session_id"].as_str() {
        let relation = match row["model_config"].unpacked()["_delegate_from"] {
            Value::Null => Relation::Fork,
            _ => Relation::Subagent,
        };
        header.link(relation, parent_id);
    }
    // Hermes leaves these out of its own lists.
    header.is_helper =
        row["source"] == "tool" || (row["source"] == "subagent" && header.parent.is_none());
    header.cwd = row["cwd"]
        .filled()
        .or_else(|| tables.all("messages").iter().find_map(terminal_cwd))
        .or_else(|| parent["cwd"].filled());
    header.title.value = row["title"].filled();
    header.model = row["model"].filled();
    header.branch = row["git_branch"].filled();
    header.started = row["started_at"].time();
    // An EdgeCrab branch starts with a copy of its parent's totals.
    let copied = match agent {
        Agent::Edgecrab => tokens(parent),
        _ => Tokens::default(),
    };
    header.reported = tokens(row).minus(copied);
    header
}

/// The folder in a result that opens with `[terminal_result … cwd=FOLDER exit_code=…`.
fn terminal_cwd(row: &Value) -> Option<String> {
    let status = content::terminal_status(row["content"].text())?;
    let (_, from_cwd) = status
        .strip_prefix(content::TERMINAL_RESULT)?
        .split_once(" cwd=")?;
    let (cwd, _) = from_cwd.rsplit_once(" exit_code=")?;
    Some(cwd.to_owned())
}

/// The lists of messages that the agent has had, oldest first: one before each compaction or
/// rewind, and today's.
fn message_lists(
    rows: &[Value],
    conversation: &mut Conversation,
    with_data: bool,
) -> Vec<Vec<Message>> {
    let keeps_compacted_rows = rows.iter().any(|row| row["compacted"] == 1);
    let same_state =
        |a: &Value, b: &Value| is_rewound(a) == is_rewound(b) && a["active"] == b["active"];
    let mut lists = Vec::new();
    let mut current: Vec<Message> = Vec::new();
    for run in rows.chunk_by(same_state) {
        let messages = messages_of(run, conversation, with_data);
        if run.first().is_some_and(is_rewound) {
            lists.push([current.clone(), messages].concat());
            continue;
        }
        for message in messages {
            // The rows after a compaction begin again, with copies of the opening messages and
            // then the summary.
            if keeps_compacted_rows && message.kind == Kind::Summary && !current.is_empty() {
                let copies = current.split_off(current.len() - repeated_opening(&current));
                lists.push(current);
                current = copies;
            }
            current.push(message);
        }
    }
    lists.push(current);
    lists
}

fn is_rewound(row: &Value) -> bool {
    row["active"] == 0 && row["compacted"] != 1
}

fn messages_of(rows: &[Value], conversation: &mut Conversation, with_data: bool) -> Vec<Message> {
    let mut messages = Vec::new();
    for row in rows {
        let time = conversation.time(row["timestamp"].time());
        let role = row["role"].text();
        if !matches!(role, "user" | "assistant" | "tool" | "system") {
            conversation.header.skipped.note_unknown(role);
        }
        messages.extend(content::messages_of(row, time, with_data));
    }
    messages
}

/// How many messages at the end of a list repeat those at its start.
fn repeated_opening(list: &[Message]) -> usize {
    let signatures: Vec<_> = list.iter().map(Message::signature).collect();
    let half = list.len() / 2;
    repeats::longest_overlap(&signatures[list.len() - half..], &signatures[..half])
}
