//! Today's sessions. Each file of messages is one JSON object, which the client rewrites whole.

use foldhash::HashMap;
use serde_json::Value;

use super::batch::Batches;
use crate::agents::support::anthropic::{Blocks, blocks_in, document, side_document};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::source::split_name;
use crate::agents::support::title;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{
    Agent, Compaction, Header, Kind, Message, MessageKey, Relation, Request, Tokens,
};

/// How the names of a session's files end.
pub const MESSAGES: &str = ".messages.json";
pub const COMPACTION: &str = ".compaction.json";

pub fn read(agent: Agent, files: &dyn Files, sink: &mut dyn Sink) -> Result<()> {
    let mut names = files.transcripts();
    // The session itself, whose file is named after the folder, comes before its sub-agents.
    names.sort_by_key(|name| !split_name(name).1.starts_with(folder_name(name)));
    for name in names {
        let log = document(files, &name)?;
        let manifest = side_document(files, &format!("{}.json", folder_name(&name)));
        let header = header_of(agent, &name, &log, &manifest);
        let compaction = match header.parent {
            None => side_document(files, COMPACTION),
            Some(_) => Value::Null,
        };
        let mut reader = Reader {
            conversation: Conversation::new(header),
            batches: Batches::default(),
            last_reply: MessageKey::default(),
            starts: HashMap::default(),
        };
        reader.conversation.clock = manifest["started_at"]
            .time()
            .unwrap_or(files.modified(&name));
        for (record, count) in log["messages"].items().iter().zip(1_u64..) {
            reader.read_record(record, sink)?;
            if compaction["source_message_count"] == count {
                reader.read_compaction(&compaction, sink)?;
            }
        }
        reader.conversation.finish(sink)?;
    }
    Ok(())
}

fn folder_name(name: &str) -> &str {
    name.rsplit('/').nth(1).unwrap_or_default()
}

fn header_of(agent: Agent, name: &str, log: &Value, manifest: &Value) -> Header {
    let file_stem = split_name(name).1.trim_end_matches(MESSAGES);
    let mut header = Header::new(agent, log["sessionId"].as_str().unwrap_or(file_stem));
    header.cwd = manifest["cwd"].filled();
    header.branch = manifest["metadata"]["git"]["branch"].filled();
    if matches!(log["agent"].text(), "subagent" | "teammate") {
        let parent = log["origin"]["parentThreadId"].as_str();
        header.link(Relation::Subagent, parent.unwrap_or(folder_name(name)));
    } else {
        header.title.value = manifest["metadata"]["title"].filled();
        header.model = manifest["model"].filled();
    }
    header
}

struct Reader {
    conversation: Conversation,
    batches: Batches,
    /// The key of the model's last record.
    last_reply: MessageKey,
    /// The first message of each record, by the record's id.
    starts: HashMap<String, MessageKey>,
}

impl Reader {
    fn read_record(&mut self, record: &Value, sink: &mut dyn Sink) -> Result<()> {
        let time = self.conversation.time(record["ts"].time());
        let parts = self.parts_of(record, sink);
        let record_key = match (record["id"].as_str(), parts.first()) {
            (Some(id), _) => MessageKey::of(id),
            (None, Some(first)) => self.conversation.mint_key(first),
            (None, None) => return Ok(()),
        };
        if record["role"] == "assistant" {
            self.last_reply = record_key;
        }
        // The client splits records of results, and gives them other ids, when it rewrites them.
        let has_results = parts.iter().any(|part| part.kind == Kind::ToolResult);
        let model = record["modelInfo"]["id"].filled();
        for (index, mut part) in parts.into_iter().enumerate() {
            let key = if has_results {
                self.last_reply.join(part.signature().0.to_le_bytes())
            } else {
                record_key.nth(index)
            };
            part.model.clone_from(&model);
            title::drop_if_cut_from(&mut self.conversation.header, &part);
            self.conversation.push(sink, key, part)?;
            if self.conversation.tip == Some(key) {
                self.starts.entry(record["id"].text().into()).or_insert(key);
            }
        }
        let metrics = &record["metrics"];
        if metrics.is_object() {
            self.conversation.bill_request(Request {
                id: Some(record_key.join(record["ts"].verbatim())),
                time,
                model: model.clone(),
                tokens: tokens(metrics),
                cost: super::task::cost_in(metrics),
                ..Request::default()
            });
        }
        if model.is_some() {
            self.conversation.header.model = model;
        }
        Ok(())
    }

    fn parts_of(&mut self, record: &Value, sink: &mut dyn Sink) -> Vec<Message> {
        let time = self.conversation.clock;
        let mut blocks = Blocks::of_role(&record["role"], time, sink.evidence().is_some());
        let metadata = &record["metadata"];
        if metadata["kind"] == "compaction_summary" {
            blocks.speaker = Kind::Summary;
        } else if metadata["displayRole"] == "system" {
            blocks.speaker = Kind::Context;
        }
        let mut parts = Vec::new();
        for block in blocks_in(&record["content"]) {
            if block["type"] == "file" {
                let text = format!("{}\n{}", block["path"].text(), block["content"].text());
                parts.push(Message::new(Kind::Context, time, text));
                continue;
            }
            let Some(part) = blocks.read(block, &mut self.conversation.header.skipped) else {
                continue;
            };
            match part.kind {
                Kind::Prompt => parts.extend(user_text(&part)),
                Kind::ToolCall => parts.extend(self.batches.calls(&part, &block["input"])),
                Kind::ToolResult => {
                    parts.extend(self.batches.results(&part, &block["content"]));
                    parts.extend(blocks.images_in(block));
                }
                _ => parts.push(part),
            }
        }
        parts
    }

    /// The side file holds what the model now sees: a summary, and then the records that were kept.
    fn read_compaction(&mut self, compaction: &Value, sink: &mut dyn Sink) -> Result<()> {
        let mut view = compaction["messages"].items().iter();
        let Some(text) = view.find_map(|record| record["metadata"]["summary"].as_str()) else {
            return Ok(());
        };
        let mut summary = Message::new(Kind::Summary, self.conversation.clock, text);
        let first_kept = view.find_map(|record| self.starts.get(record["id"].as_str()?));
        summary.compaction = Some(Compaction {
            until: first_kept.copied(),
            ..Compaction::default()
        });
        self.conversation.push(sink, summary.signature(), summary)
    }
}

/// Parts what the person typed from what the client put around it.
fn user_text(message: &Message) -> Vec<Message> {
    let context = |text: &str| Message::new(Kind::Context, message.time, text);
    let text = message.text.trim();
    if text.starts_with("[SYSTEM]") {
        return vec![context(text)];
    }
    let (notice, text) = match text.split_once("</mode_notice>") {
        Some((before, after)) if before.starts_with('<') => {
            let (opening, notice) = before.split_once("<mode_notice>").unwrap_or((before, ""));
            (notice, format!("{opening}{}", after.trim_start()))
        }
        _ => ("", text.into()),
    };
    let typed = ["user_input", "user_command"].iter().find_map(|tag| {
        let (_attributes, rest) = text.strip_prefix(&format!("<{tag}"))?.split_once('>')?;
        rest.strip_suffix(&format!("</{tag}>"))
    });
    let prompt = Message::new(Kind::Prompt, message.time, typed.unwrap_or(&text));
    vec![context(notice), prompt]
}

/// Cline counts cached tokens as input too.
fn tokens(metrics: &Value) -> Tokens {
    let cache_read = metrics["cacheReadTokens"].count();
    let cache_write = metrics["cacheWriteTokens"].count();
    let cached = cache_read.saturating_add(cache_write);
    let input = metrics["inputTokens"].count().saturating_sub(cached);
    Tokens::new(
        input,
        metrics["outputTokens"].count(),
        cache_read,
        cache_write,
    )
}
