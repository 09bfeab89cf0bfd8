//! A transcript: prompts, replies and calls, without ids, times or results.

use foldhash::HashMap;
use serde_json::Value;

use super::keys::{Positions, is_same_text};
use super::{AGENT, TRUST_FILE, project_of, tool};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::{Lenient, text_of};
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::source::split_name;
use crate::agents::tools::Call;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::tool::{argument_values, file_name};
use crate::model::{Header, Kind, Message, MessageKey, Relation, Timestamp, Transcript};

pub const QUERY_START: &str = "<user_query>";
const QUERY_END: &str = "</user_query>";
/// Stands where the model's reasoning was left out.
const HIDDEN: &str = "[REDACTED]";

pub fn read(files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let time = files.modified(name);
    let mut messages = Vec::new();
    let passed = lines::each_record(files, name, |line| {
        let Ok(record) = serde_json::from_str::<Value>(line) else {
            return Ok(Outcome::Invalid);
        };
        let content = &record["message"]["content"];
        match record["role"].as_str().unwrap_or(record["type"].text()) {
            "user" => messages.extend(user_messages(&text_of(content), time)),
            "assistant" => messages.extend(assistant_messages(content, time)),
            "turn_ended" => {}
            other => return Ok(Outcome::Unknown(other.into())),
        }
        Ok(Outcome::Read)
    })?;
    messages.retain(|message| !message.text.is_empty());

    let header = header_of(files, name, &messages);
    let held = sink.held(header.id)?;
    let known = held
        .as_ref()
        .map_or(0, |held| known_to_editor(held, &messages));
    let mut conversation = Conversation::new(header);
    // A line that is lost here is no loss where the editor's rows tell all.
    if known == 0 || known < messages.len() {
        conversation.note_passed(sink, files, name, passed);
    }
    let held = held.map(|held| held.messages).unwrap_or_default();
    conversation.keep_keys_through_redaction(&held);
    let held: HashMap<_, _> = held.iter().map(|message| (message.key, message)).collect();
    let mut positions = Positions::default();
    for (index, message) in messages.into_iter().enumerate() {
        let mut key = positions
            .advance(&message)
            .unwrap_or_else(|| conversation.mint_key(&message));
        if index < known {
            continue;
        }
        let differs = |held: &&Message| !is_same_text(&held.text, &message.text);
        while message.kind != Kind::Prompt && held.get(&key).is_some_and(differs) {
            key = positions.branch_off(&message.text);
        }
        push_preview(&mut conversation, sink, key, message)?;
    }
    conversation.finish(sink)
}

/// How many of the first messages lie in turns that were read from the editor's rows.
fn known_to_editor(held: &Transcript, messages: &[Message]) -> usize {
    let is_editors = |message: &&Message| message.kind == Kind::Prompt && !message.partial;
    let turns = held.branch().into_iter().filter(is_editors).count();
    if turns == 0 {
        return 0;
    }
    // The editor may have a further prompt off its branch, or as a message of its own making.
    let texts = held.messages.iter().filter(|message| !message.partial);
    let texts: foldhash::HashSet<_> = texts.map(|message| message.text.trim()).collect();
    let first_new = messages
        .iter()
        .enumerate()
        .filter(|(_, message)| message.kind == Kind::Prompt)
        .skip(turns)
        .find(|(_, prompt)| !texts.contains(prompt.text.as_str()));
    first_new.map_or(messages.len(), |(index, _)| index)
}

fn push_preview(
    conversation: &mut Conversation,
    sink: &mut dyn Sink,
    key: MessageKey,
    mut message: Message,
) -> Result<()> {
    message.partial = true;
    let mut result = None;
    if message.kind == Kind::ToolCall {
        let id = format!("call_{key}");
        // File changes hang on results, so an edit gets an empty one.
        if !Call::of(&message).edits().is_empty() {
            let change = tool::change_of(&message, false, conversation.header.cwd.as_deref());
            result = Some(Message {
                partial: true,
                changes: Vec::from_iter(change),
                ..Message::result(message.time, &id, "", false)
            });
        }
        message.call_id = Some(id);
    }
    conversation.push(sink, key, message)?;
    match result {
        Some(result) => conversation.push(sink, key.join("result"), result),
        None => Ok(()),
    }
}

/// What the person typed, and then what was sent around it.
fn user_messages(text: &str, time: Timestamp) -> Vec<Message> {
    let Some((before, rest)) = text.split_once(QUERY_START) else {
        let kind = if text.trim_start().starts_with('<') {
            Kind::Context
        } else {
            Kind::Prompt
        };
        return vec![Message::new(kind, time, text.trim())];
    };
    let (query, after) = rest.rsplit_once(QUERY_END).unwrap_or((rest, ""));
    vec![
        Message::new(Kind::Prompt, time, query.trim()),
        Message::new(Kind::Context, time, [before, after].concat().trim()),
    ]
}

fn assistant_messages(content: &Value, time: Timestamp) -> Vec<Message> {
    let reply = |text: &str| {
        let shown = text.trim().trim_end_matches(HIDDEN).trim_end();
        Message::new(Kind::Reply, time, shown)
    };
    let mut messages = Vec::from_iter(content.as_str().map(reply));
    for part in content.items() {
        messages.push(match part["name"].as_str() {
            Some(tool) => {
                let input = Some(part["input"].verbatim()).filter(|input| !input.is_empty());
                Message::call(time, tool, "", input.unwrap_or("{}".into()))
            }
            None => reply(part["text"].text()),
        });
    }
    messages
}

fn header_of(files: &dyn Files, name: &str, messages: &[Message]) -> Header {
    let (folder, own_name) = split_name(name);
    let mut id = own_name.trim_end_matches(".jsonl").to_owned();
    let project = project_of(name);
    // Two loose copies may have the same name, and yet be of different conversations.
    if project.is_none()
        && uuid::Uuid::try_parse(&id).is_err()
        && let Some(prompt) = messages.iter().find(|message| message.kind == Kind::Prompt)
    {
        id = format!("{id}-{}", prompt.signature());
    }
    let mut header = Header::new(AGENT, &id);
    if let Some(parent) = folder.strip_suffix("/subagents/") {
        header.link(Relation::Subagent, file_name(parent));
    }
    header.cwd = project.and_then(|project| folder_of(files, project, messages));
    header
}

/// A project is named after its folder with dashes for all punctuation, which cannot be undone. So
/// unless a file states the folder, it is looked for among the paths that were mentioned.
fn folder_of(files: &dyn Files, project: &str, messages: &[Message]) -> Option<String> {
    let trust = lines::whole(files, &format!("{project}/{TRUST_FILE}")).unwrap_or_default();
    let trust: Value = serde_json::from_str(&trust).unwrap_or_default();
    trust["workspacePath"].filled().or_else(|| {
        messages.iter().find_map(|message| {
            argument_values(&message.text).lines().find_map(|line| {
                let path = line.strip_prefix("Workspace Path: ").unwrap_or(line);
                ancestor_named(path, file_name(project)).map(Into::into)
            })
        })
    })
}

/// The start of an absolute path that has the same letters and digits as `name`.
fn ancestor_named<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    if !path.starts_with('/') && path.get(1..3) != Some(":\\") {
        return None;
    }
    let mut wanted = name.chars().filter(char::is_ascii_alphanumeric).peekable();
    for (at, found) in path.char_indices() {
        if wanted.peek().is_none() && matches!(found, '/' | '\\') {
            return path.get(..at).filter(|folder| !folder.is_empty());
        }
        if found.is_ascii_alphanumeric() && !wanted.next()?.eq_ignore_ascii_case(&found) {
            return None;
        }
    }
    wanted.peek().is_none().then_some(path)
}
