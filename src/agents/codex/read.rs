//! Reads a thread from its rollouts. `response_item` lines are the conversation; events only repeat it, and are used
//! for token counts, exit codes and changed files. Keys come from content, so they survive Codex's own migrations.

use foldhash::HashMap;
use serde_json::Value;

use super::{INDEX, ids_of};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::{Lenient, attachment, text_of};
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink};
use crate::error::{Error, Result};
use crate::model::{
    Agent, ChangeKind, FileChange, Header, Kind, Label, Message, MessageKey, Relation, Tokens,
};

const INJECTED: &[&str] = &[
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<user_shell_command>",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<image",
    "</image>",
];
const BOOKKEEPING: &[&str] = &[
    "session_meta",
    "world_state",
    "token_usage_record",
    "inter_agent_communication_metadata",
    "additional_tools",
    "ghost_snapshot",
    "compaction",
];

/// The first record of a rollout: the payload of `session_meta`, or the bare header of the first generation.
pub fn header(files: &dyn Files, name: &str) -> Result<Value> {
    let mut found = Value::Null;
    let read = lines::each_record(files, name, |text| {
        let Ok(line) = serde_json::from_str::<Value>(text) else {
            return Ok(Outcome::Invalid);
        };
        found = if line["type"] == "session_meta" {
            line["payload"].clone()
        } else {
            line
        };
        Err(Error::invalid("enough", ""))
    });
    if found.is_null() {
        read.map(|_| found)
    } else {
        Ok(found)
    }
}

/// The segment that a rollout goes on from, and the first ordinal that is not taken from it.
pub fn base_of(header: &Value) -> Option<(String, u64)> {
    let base = &header["history_base"];
    Some((
        base["thread_id"].filled()?,
        base["end_ordinal_exclusive"].as_u64()?,
    ))
}

struct Reader<'a> {
    files: &'a dyn Files,
    conversation: Conversation,
    /// For each segment read, the tip after each of its ordinals.
    tips: HashMap<String, Vec<(u64, Option<MessageKey>)>>,
    /// The tip before each prompt of the current branch.
    turns: Vec<Option<MessageKey>>,
    total: Option<Tokens>,
    /// What events have said about the call whose output comes next.
    failed: bool,
    changes: Vec<FileChange>,
}

pub fn thread(files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
    let mut names = files.transcripts();
    names.sort_by_key(|name| split_name(name).1.to_owned());
    names.dedup_by_key(|name| split_name(name).1.trim_end_matches(".zst").to_owned());
    let Some(first) = names.first() else {
        return Ok(());
    };
    let meta = header(files, first)?;
    let id = meta["id"]
        .filled()
        .filter(|_| meta["role"].is_null() && meta["type"].is_null());
    let id = id
        .or_else(|| Some(ids_of(first)?.0.into()))
        .unwrap_or_else(|| split_name(first).1.into());

    let mut header = Header::new(Agent::Codex, &id);
    let supervisor = &meta["source"]["subagent"]["thread_spawn"]["parent_thread_id"];
    if let Some(parent) = meta["parent_thread_id"].as_str().or(supervisor.as_str()) {
        header.link(Relation::Subagent, parent);
    } else if let Some(parent) = meta["forked_from_id"].as_str() {
        header.link(Relation::Fork, parent);
    }
    (header.cwd, header.started) = (meta["cwd"].filled(), meta["timestamp"].time());
    (header.branch, header.remote) = (
        meta["git"]["branch"].filled(),
        meta["git"]["repository_url"].filled(),
    );
    header.title.value = lines::whole(files, INDEX)
        .ok()
        .and_then(|line| Value::from(line).unpacked()["thread_name"].filled());

    let (tips, turns, changes) = Default::default();
    let mut reader = Reader {
        files,
        conversation: Conversation::new(header),
        tips,
        turns,
        total: None,
        failed: false,
        changes,
    };
    for name in &names {
        reader.segment(name, None, sink)?;
    }
    reader.conversation.finish(sink)
}

impl Reader<'_> {
    /// Reads one rollout: all of one of the thread's own, or an ancestor's up to an ordinal.
    fn segment(&mut self, name: &str, until: Option<u64>, sink: &mut dyn Sink) -> Result<()> {
        let (meta, segment) = (
            header(self.files, name)?,
            ids_of(name).map_or(name, |(_, segment)| segment),
        );
        self.tips.insert(segment.into(), Vec::new());
        if let Some((base, end)) = base_of(&meta) {
            let end = end.min(until.unwrap_or(end));
            let is_base = |name: &String| ids_of(name).is_some_and(|(_, segment)| segment == base);
            if let Some(name) = self
                .files
                .side_files()
                .into_iter()
                .find(is_base)
                .filter(|_| !self.tips.contains_key(&base))
            {
                self.segment(&name, Some(end), sink)?;
            }
            if let Some(tips) = self.tips.get(&base) {
                self.conversation.tip = tips
                    .iter()
                    .rfind(|(ordinal, _)| *ordinal < end)
                    .and_then(|(_, tip)| *tip);
            }
        }
        let (own_from, mut tips) = (meta["subagent_history_start_ordinal"].count(), Vec::new());
        self.total = None;
        let passed = lines::each_record(self.files, name, |text| {
            let Ok(line) = serde_json::from_str::<Value>(text) else {
                return Ok(Outcome::Invalid);
            };
            let ordinal = line["ordinal"].count();
            if until.is_some_and(|until| ordinal >= until) {
                return Ok(Outcome::Read);
            }
            self.conversation.inheriting = until.is_some() || ordinal < own_from;
            let outcome = self.line(&line, sink)?;
            tips.push((ordinal, self.conversation.tip));
            Ok(outcome)
        })?;
        self.tips.insert(segment.into(), tips);
        self.conversation
            .note_passed(sink, self.files, name, passed);
        Ok(())
    }

    fn line(&mut self, line: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        let (time, payload) = (
            self.conversation.time(line["timestamp"].time()),
            &line["payload"],
        );
        match line["type"].text() {
            "response_item" if line["metadata"]["compaction_output"] == true => {}
            "response_item" => return self.item(payload, sink),
            "event_msg" => self.event(payload),
            "turn_context" => {
                self.conversation.header.model =
                    payload["model"]
                        .filled()
                        .or(self.conversation.header.model.take())
            }
            "compacted" => {
                let message = payload["message"].text();
                let has_preamble = message.starts_with("Another language model started");
                let summary = message
                    .split_once('\n')
                    .filter(|_| has_preamble)
                    .map_or(message, |(_, summary)| summary);
                self.push(sink, Message::new(Kind::Summary, time, summary))?;
            }
            "" if line["record_type"].is_string() || line["id"].is_string() => {}
            _ => return self.item(line, sink),
        }
        Ok(Outcome::Read)
    }

    fn push(&mut self, sink: &mut dyn Sink, message: Message) -> Result<()> {
        if message.kind == Kind::Prompt {
            self.turns.push(self.conversation.tip);
        }
        let key = self.conversation.mint_key(&message);
        self.conversation.push(sink, key, message)
    }

    fn item(&mut self, item: &Value, sink: &mut dyn Sink) -> Result<Outcome> {
        let (time, call_id) = (
            self.conversation.clock,
            item["call_id"].as_str().unwrap_or(item["id"].text()),
        );
        let messages = match item["type"].text() {
            "message" => self.spoken(item, sink.evidence().is_some()),
            "agent_message" => {
                let part = |part: &Value| {
                    part["text"]
                        .as_str()
                        .unwrap_or(part["encrypted_content"].text())
                        .to_owned()
                };
                let parts: Vec<_> = item["content"].items().iter().map(part).collect();
                vec![match &parts[..] {
                    [envelope, task @ ..] if envelope.contains("NEW_TASK") => {
                        Message::new(Kind::Prompt, time, task.join("\n"))
                    }
                    _ => Message::new(Kind::Context, time, parts.join("\n")),
                }]
            }
            "reasoning" => {
                let text = format!(
                    "{}\n{}",
                    text_of(&item["summary"]),
                    text_of(&item["content"])
                );
                vec![Message::new(Kind::Thinking, time, text.trim())]
            }
            kind if kind.ends_with("_output") => {
                let (text, failed) = output(&item["output"]);
                let mut result = Message::result(
                    time,
                    call_id,
                    text,
                    std::mem::take(&mut self.failed) || failed,
                );
                result.changes = std::mem::take(&mut self.changes);
                vec![result]
            }
            kind if kind.ends_with("_call") => {
                (self.failed, self.changes) = Default::default();
                let name = item["name"]
                    .as_str()
                    .unwrap_or(kind.trim_end_matches("_call"));
                let name = item["namespace"]
                    .as_str()
                    .filter(|space| space.starts_with("mcp__"))
                    .map_or(name.into(), |space| {
                        format!("{}__{name}", space.trim_end_matches('_'))
                    });
                let arguments = ["arguments", "input", "action"]
                    .iter()
                    .map(|field| &item[field])
                    .find(|value| !value.is_null());
                vec![Message::call(
                    time,
                    &name,
                    call_id,
                    arguments.map(Lenient::verbatim).unwrap_or_default(),
                )]
            }
            kind if BOOKKEEPING.contains(&kind) => Vec::new(),
            kind => return Ok(Outcome::Unknown(kind.into())),
        };
        messages
            .into_iter()
            .try_for_each(|message| self.push(sink, message))?;
        Ok(Outcome::Read)
    }

    fn spoken(&mut self, item: &Value, with_data: bool) -> Vec<Message> {
        let time = self.conversation.clock;
        if item["role"] != "user" || !item["content"].is_array() {
            let kind = match item["role"].text() {
                "assistant" => Kind::Reply,
                "user" => Kind::Prompt,
                _ => Kind::Context,
            };
            return vec![Message::new(kind, time, text_of(&item["content"]))];
        }
        let labels = &item["internal_chat_message_metadata_passthrough"]["content_item_kinds"];
        let (mut messages, mut typed) = (Vec::new(), Vec::new());
        for (index, part) in item["content"].items().iter().enumerate() {
            let text = part["text"].text();
            let inside = |tag: &str| {
                Some(
                    text.split_once(&format!("<{tag}>"))?
                        .1
                        .split_once(&format!("</{tag}>"))?
                        .0
                        .trim(),
                )
            };
            let is_typed = match labels[index].as_str().filter(|label| *label != "unknown") {
                Some(label) => label.starts_with("user."),
                None => !INJECTED
                    .iter()
                    .any(|mark| text.trim_start().starts_with(mark)),
            };
            if let Some(url) = part["image_url"].as_str() {
                messages.push(attachment(time, url, with_data));
            } else if is_typed {
                typed.push(text);
            } else if let Some(command) =
                inside("command").filter(|_| text.starts_with("<user_shell_command>"))
            {
                messages.push(Message::labelled(Label::Shell, time, command));
                messages.push(Message::labelled(
                    Label::ShellOutput,
                    time,
                    inside("result").unwrap_or_default(),
                ));
            } else {
                let cwd = &mut self.conversation.header.cwd;
                *cwd = cwd.take().or_else(|| inside("cwd").map(Into::into));
                messages.push(Message::new(Kind::Context, time, text));
            }
        }
        if !typed.is_empty() {
            let before_images = messages
                .iter()
                .position(|message| message.kind == Kind::Attachment);
            messages.insert(
                before_images.unwrap_or(messages.len()),
                Message::new(Kind::Prompt, time, typed.join("\n\n")),
            );
        }
        messages
    }

    fn event(&mut self, event: &Value) {
        let item = if event["type"] == "item_completed" {
            &event["item"]
        } else {
            event
        };
        match item["type"].text() {
            "token_count" if item["info"].is_object() => {
                let tokens = |usage: &Value| {
                    let (cached, written) = (
                        usage["cached_input_tokens"].count(),
                        usage["cache_write_input_tokens"].count(),
                    );
                    Tokens::new(
                        usage["input_tokens"].count().saturating_sub(cached),
                        usage["output_tokens"].count(),
                        cached,
                        written,
                    )
                };
                // The total repeats, and a fork starts from its parent's.
                let (total, last) = (
                    tokens(&item["info"]["total_token_usage"]),
                    tokens(&item["info"]["last_token_usage"]),
                );
                let before = self
                    .total
                    .replace(total)
                    .filter(|before| before.total() <= total.total());
                self.conversation
                    .bill(before.map_or(last, |before| total.minus(before)));
            }
            "CommandExecution" | "exec_command_end" => {
                self.failed |= item["exit_code"].as_i64().is_some_and(|code| code != 0)
            }
            "FileChange" | "patch_apply_end"
                if item["status"] == "completed" || item["success"] == true =>
            {
                for (path, change) in item["changes"].as_object().into_iter().flatten() {
                    let moved = change["move_path"].filled().map(|path| FileChange {
                        path,
                        change: ChangeKind::Created,
                    });
                    let change = match change["type"].text() {
                        "add" => ChangeKind::Created,
                        kind if kind == "delete" || moved.is_some() => ChangeKind::Deleted,
                        _ => ChangeKind::Modified,
                    };
                    self.changes.extend(
                        [FileChange {
                            path: path.clone(),
                            change,
                        }]
                        .into_iter()
                        .chain(moved),
                    );
                }
            }
            "FileChange" | "patch_apply_end" => self.failed = true,
            "thread_rolled_back" => {
                let kept = self
                    .turns
                    .len()
                    .saturating_sub(item["num_turns"].count() as usize);
                self.conversation.tip = self
                    .turns
                    .drain(kept..)
                    .next()
                    .unwrap_or(self.conversation.tip);
            }
            _ => {}
        }
    }
}

/// A tool's output without its JSON wrapping, and whether it reports a failure.
fn output(value: &Value) -> (String, bool) {
    let mut failed = false;
    let unwrap = |part: &Value| {
        let text = part
            .as_str()
            .or(part["text"].as_str())
            .or(part["content"].as_str())
            .unwrap_or_default();
        let inner = if text.starts_with('{') {
            Value::from(text).unpacked()
        } else {
            Value::Null
        };
        let stated = text.lines().take(4).find_map(|line| {
            line.strip_prefix("Process exited with code ")
                .or(line.strip_prefix("Exit code: "))?
                .parse::<i64>()
                .ok()
        });
        let code = inner["exit_code"]
            .as_i64()
            .or(inner["metadata"]["exit_code"].as_i64())
            .or(stated);
        failed |= code.is_some_and(|code| code != 0)
            || text.starts_with("apply_patch verification failed");
        inner["output"].as_str().unwrap_or(text).to_owned()
    };
    let text = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .map(unwrap)
        .collect();
    (text, failed)
}
