//! Turns a session's rows into messages.

use serde_json::Value;

use super::align::History;
use crate::agents::support::conversation::Conversation;
use crate::agents::support::database::Tables;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines;
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink, message_list};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Message, MessageKey, Relation, Timestamp, Tokens};

const INJECTED: &[&str] = &[
    "[harness",
    "[system:",
    "[System:",
    "[file-mutation-verifier]",
    "[Your active task list",
    "[Continuing toward your standing goal]",
    "Continuing from previous session",
];
const SUMMARY_END: &str = "--- END OF CONTEXT SUMMARY";

pub fn session(agent: Agent, files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let (tables, passed) = Tables::read(files, name)?;
    let mut conversation = Conversation::new(header(agent, &tables));
    conversation.note_passed(sink, files, name, passed);
    let lists = lists(
        tables.all("messages"),
        &mut conversation,
        sink.evidence().is_some(),
    );

    let (mut history, mut sent) = (
        History::new(sink.held(conversation.header.id)?),
        foldhash::HashSet::default(),
    );
    for list in lists {
        for message in history
            .align(list)
            .into_iter()
            .filter(|message| sent.insert(message.key))
        {
            conversation.tip = message.parent;
            conversation.push(sink, message.key, message)?;
        }
    }
    conversation.tip = history.head();
    conversation.finish(sink)
}

fn header(agent: Agent, tables: &Tables) -> Header {
    let (row, parent) = (tables.one("sessions"), tables.one("parent"));
    let mut header = Header::new(agent, &row["id"].verbatim());
    if let Some(id) = row["parent_session_id"].as_str() {
        let is_delegate = !row["model_config"].unpacked()["_delegate_from"].is_null();
        header.link(
            if is_delegate {
                Relation::Subagent
            } else {
                Relation::Fork
            },
            id,
        );
    }
    let in_terminal = |row: &Value| {
        let status = row["content"]
            .text()
            .lines()
            .next()?
            .strip_prefix("[terminal_result ")?;
        Some(
            status
                .split_once(" cwd=")?
                .1
                .rsplit_once(" exit_code=")?
                .0
                .to_owned(),
        )
    };
    header.cwd = row["cwd"]
        .filled()
        .or_else(|| tables.all("messages").iter().find_map(in_terminal))
        .or_else(|| parent["cwd"].filled());
    (header.title.value, header.model, header.branch) = (
        row["title"].filled(),
        row["model"].filled(),
        row["git_branch"].filled(),
    );
    header.started = row["started_at"].time();
    let tokens = |row: &Value| {
        let [input, output, read, written] = ["input", "output", "cache_read", "cache_write"]
            .map(|name| row[format!("{name}_tokens")].count());
        Tokens::new(input, output, read, written)
    };
    // An EdgeCrab branch starts with a copy of its parent's totals.
    header.reported = tokens(row).minus(if agent == Agent::Edgecrab {
        tokens(parent)
    } else {
        Tokens::default()
    });
    header
}

/// The lists of messages that the agent has had, oldest first: one before each compaction or rewind, and today's.
fn lists(rows: &[Value], conversation: &mut Conversation, with_data: bool) -> Vec<Vec<Message>> {
    let (mut lists, mut current) = (Vec::new(), Vec::<Message>::new());
    let is_rewound = |row: &Value| row["active"] == 0 && row["compacted"] != 1;
    for run in rows.chunk_by(|a, b| is_rewound(a) == is_rewound(b) && a["active"] == b["active"]) {
        let mut messages = Vec::new();
        for row in run {
            let time = conversation.time(row["timestamp"].time());
            if !matches!(row["role"].text(), "user" | "assistant" | "tool" | "system") {
                conversation.header.skipped.note_unknown(row["role"].text());
            }
            messages.extend(messages_of(row, time, with_data));
        }
        if run.first().is_some_and(is_rewound) {
            lists.push(current.iter().cloned().chain(messages).collect());
            continue;
        }
        // Rows after a compaction begin again with copies of the head, then its summary.
        for message in messages {
            if message.kind == Kind::Summary
                && !current.is_empty()
                && rows.iter().any(|row| row["compacted"] == 1)
            {
                let copies = (1..=current.len() / 2).rev().find(|length| {
                    current[..*length]
                        .iter()
                        .zip(&current[current.len() - length..])
                        .all(|(a, b)| a.signature() == b.signature())
                });
                let head = current.split_off(current.len() - copies.unwrap_or(0));
                lists.push(std::mem::replace(&mut current, head));
            }
            current.push(message);
        }
    }
    lists.push(current);
    lists
}

fn messages_of(row: &Value, time: Timestamp, with_data: bool) -> Vec<Message> {
    let mut chat = row.clone();
    if let Some(parts) = row["content"].text().strip_prefix("\0json:") {
        chat["content"] = Value::from(parts).unpacked();
    }
    let mut messages = Vec::new();
    for message in message_list::messages_of(&chat, time, with_data)
        .unwrap_or_else(|| vec![Message::new(Kind::Context, time, row["content"].verbatim())])
    {
        match message.kind {
            Kind::ToolResult => messages.push(tool_result(message)),
            Kind::Prompt | Kind::Reply | Kind::Context => {
                messages.extend(spoken(message, row["tool_name"] == "context_summary"))
            }
            _ => messages.push(message),
        }
    }
    messages.retain(|message| message.call_id.is_some() || !message.text.trim().is_empty());
    messages
}

/// Separates summaries and injected text from what was said.
fn spoken(message: Message, is_marked_summary: bool) -> Vec<Message> {
    let (text, new) = (message.text.as_str(), |kind, text: &str| {
        Message::new(kind, message.time, text.trim())
    });
    let marks = ["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:"];
    let start = marks
        .iter()
        .find_map(|mark| text.find(mark))
        .filter(|at| *at == 0 || text.starts_with("[PRIOR CONTEXT"));
    if let Some(start) = start.or(is_marked_summary.then_some(0)) {
        let body = match text[start..].strip_prefix(marks[1]) {
            Some(body) => body,
            None if text[start..].starts_with(marks[0]) => text[start..]
                .split_once('\n')
                .map_or(&text[start..], |(_, body)| body),
            None => text,
        };
        let (summary, after) = body
            .split_once(SUMMARY_END)
            .map_or((body, ""), |(summary, end)| {
                (summary, end.split_once('\n').map_or("", |(_, after)| after))
            });
        return vec![
            new(Kind::Summary, summary),
            new(Kind::Context, &text[..start]),
            new(message.kind, after),
        ];
    }
    if message.kind != Kind::Prompt {
        return vec![message];
    }
    if INJECTED.iter().any(|mark| text.starts_with(mark)) {
        return vec![new(Kind::Context, text)];
    }
    let text = text.strip_prefix("[⛵ STEER]").unwrap_or(text);
    let (typed, attached) = text
        .split_once("--- Attached Context ---")
        .unwrap_or((text, ""));
    vec![new(Kind::Prompt, typed), new(Kind::Context, attached)]
}

/// Spells out a result that is a JSON object, a field to a line, and finds whether it is a failure.
fn tool_result(mut result: Message) -> Message {
    let status = result
        .text
        .lines()
        .next()
        .filter(|line| line.starts_with("[terminal_result "));
    result.failed = status.is_some_and(|line| {
        line.contains(" status=error")
            || (line.contains(" exit_code=") && !line.contains(" exit_code=0"))
    });
    result.partial = result.text.starts_with("[tool_result_spill]");
    if let Ok(Value::Object(fields)) = serde_json::from_str(&result.text) {
        let is = |name: &str, test: fn(&Value) -> bool| fields.get(name).is_some_and(test);
        result.failed = is("type", |kind| kind == "tool_error")
            || is("error", |error| error.filled().is_some())
            || is("success", |success| success == false)
            || is("exit_code", |code| {
                code.as_i64().is_some_and(|code| code != 0)
            });
        let line = |(name, value): (&String, &Value)| {
            format!(
                "{name}:{}{}",
                if value.text().contains('\n') {
                    '\n'
                } else {
                    ' '
                },
                value.verbatim()
            )
        };
        result.text = fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(line)
            .collect::<Vec<_>>()
            .join("\n");
    }
    result
}

/// A profile's memory files, as a session with one message for each version of each file.
pub fn memories(
    agent: Agent,
    files: &dyn Files,
    names: &[String],
    sink: &mut dyn Sink,
) -> Result<()> {
    let Some(folder) = names
        .first()
        .and_then(|name| name.split("memories/").next())
    else {
        return Ok(());
    };
    let profile = split_name(folder.trim_end_matches('/')).1;
    let mut header = Header::new(agent, format!("memories-{profile}").trim_end_matches('-'));
    header.title.value = Some(
        format!("{} memories {profile}", agent.product())
            .trim_end()
            .into(),
    );
    let held = sink.held(header.id)?;
    let mut conversation = Conversation::new(header);
    conversation.tip = held
        .as_ref()
        .and_then(|held| held.session.header.head.value);
    for name in names {
        let text = format!("{}\n\n{}", split_name(name).1, lines::whole(files, name)?);
        let key = MessageKey::of(&text);
        if !held
            .iter()
            .flat_map(|held| &held.messages)
            .any(|message| message.key == key)
        {
            conversation.push(
                sink,
                key,
                Message::new(Kind::Attachment, files.modified(name), text),
            )?;
        }
    }
    conversation.finish(sink)
}
