//! Turns the rows of one session into messages.

use serde_json::Value;

use super::AGENT;
use crate::agents::support::conversation::Conversation;
use crate::agents::support::database::Tables;
use crate::agents::support::json::{Lenient, attachment, data_url};
use crate::agents::tools::ToolKind;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Header, Kind, Label, Message, MessageKey, Relation, Timestamp};

/// The titles of sessions that have none.
const NO_TITLES: [&str; 2] = ["Untitled Session", "New Session"];
/// The parts of a message are stored in no fixed order, so we give them this one.
const PART_TYPES: [&str; 7] = [
    "reasoning",
    "text",
    "image_url",
    "binary",
    "tool_call",
    "tool_result",
    "finish",
];

pub fn session(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let (tables, passed) = Tables::read(files, name)?;
    let session = tables.one("sessions");
    let mut header = Header::new(AGENT, session["id"].text());
    header.cwd = tables.one("project")["path"].filled();
    header.started = session["created_at"].time();
    let title = session["title"].filled();
    header.title.value = title.filter(|title| !NO_TITLES.contains(&title.as_str()));
    if let Some(parent) = session["parent_session_id"].filled() {
        header.link(Relation::Subagent, &parent);
    }
    let mut conversation = Conversation::new(header);
    conversation.note_passed(sink, files, name, passed);
    for row in tables.all("messages") {
        let is_summary =
            row["is_summary_message"] == 1 || row["id"] == session["summary_message_id"];
        read_row(&mut conversation, row, is_summary, sink)?;
    }
    conversation.finish(sink)
}

fn read_row(
    conversation: &mut Conversation,
    row: &Value,
    is_summary: bool,
    sink: &mut dyn Sink,
) -> Result<()> {
    let time = conversation.time(row["created_at"].time());
    let header = &mut conversation.header;
    let Value::Array(parts) = row["parts"].unpacked() else {
        header.skipped.invalid += 1;
        return Ok(());
    };
    for part in &parts {
        if !PART_TYPES.contains(&part["type"].text()) {
            header.skipped.note_unknown(part["type"].text());
        }
    }
    let model = row["model"].filled();
    header.model = model.clone().or(header.model.take());

    let finish = parts.iter().find(|part| part["type"] == "finish");
    let ending = finish.map(|part| part["data"]["reason"].text());
    let text_kind = match (row["role"].text(), ending) {
        // Until it has ended, nothing tells whether it will stand in for the history.
        (_, None) if is_summary => return Ok(()),
        (_, Some("error" | "canceled")) if is_summary => Kind::Context,
        _ if is_summary => Kind::Summary,
        ("user", _) => Kind::Prompt,
        ("assistant", _) => Kind::Reply,
        _ => Kind::Context,
    };
    let row_key = MessageKey::of(row["id"].text());
    for part_type in PART_TYPES {
        let of_type = parts.iter().filter(|part| part["type"] == part_type);
        for (index, part) in of_type.enumerate() {
            let Some(mut message) = message_of(part, text_kind, time, sink) else {
                continue;
            };
            message.model.clone_from(&model);
            message.partial = ending.is_none() && row["role"] == "assistant";
            conversation.push(sink, row_key.join(part_type).nth(index), message)?;
        }
    }
    Ok(())
}

fn message_of(
    part: &Value,
    text_kind: Kind,
    time: Timestamp,
    sink: &mut dyn Sink,
) -> Option<Message> {
    let data = &part["data"];
    let with_data = sink.evidence().is_some();
    Some(match (part["type"].text(), data["reason"].text()) {
        ("reasoning", _) => Message::new(Kind::Thinking, time, data["thinking"].text()),
        ("text", _) => Message::new(text_kind, time, data["text"].text()),
        ("image_url", _) => attachment(time, data["url"].text(), with_data),
        ("binary", _) => {
            let url = data_url(data["MIMEType"].text(), data["Data"].text());
            attachment(time, &url, with_data)
        }
        ("tool_call", _) => {
            let arguments = data["input"].verbatim();
            Message::call(time, data["name"].text(), data["id"].text(), arguments)
        }
        ("tool_result", _) => result_of(data, time, sink),
        ("finish", "canceled") => Message::labelled(Label::Interrupted, time, "Interrupted"),
        ("finish", "error") => {
            let text = format!("{}\n{}", data["message"].text(), data["details"].text());
            Message::labelled(Label::Error, time, text.trim())
        }
        _ => return None,
    })
}

fn result_of(data: &Value, time: Timestamp, sink: &mut dyn Sink) -> Message {
    let id = data["tool_call_id"].text();
    let output = data["content"].text();
    if let Some(evidence) = sink.evidence()
        && let Some(before) = data["metadata"].unpacked()["old_content"].filled()
    {
        evidence.before_call.insert(id.into(), Some(before.into()));
    }
    let is_shell = ToolKind::named(data["name"].text()) == ToolKind::Shell;
    let failed = data["is_error"] == true || (is_shell && tells_of_failure(output));
    Message::result(time, id, output, failed)
}

/// A command that fails is no error of the tool. Its status is the last line before its folder.
fn tells_of_failure(output: &str) -> bool {
    let mut from_end = output.lines().rev();
    let status = from_end.find(|line| !line.is_empty() && !line.starts_with("<cwd>"));
    status.is_some_and(|line| {
        let code = line.strip_prefix("Exit code ");
        code.is_some_and(|code| code != "0") || line.starts_with("Command was aborted")
    })
}
