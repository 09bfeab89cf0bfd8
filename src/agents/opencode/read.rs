//! Turns a session's parts into messages.
//!
//! A fork copies them under new ids but keeps their times, so keys come from the times: that is
//! the only way to tell which session a fork came from.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::message::StoredMessage;
use super::stored::Stored;
use super::{UNKNOWN, content};
use crate::agents::Sink;
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::error::Result;
use crate::model::{
    Agent, ChangeKind, FileChange, Header, Kind, Message, MessageKey, Relation, Request, Timestamp,
    Tokens,
};

/// Types of part that hold no conversation.
const BOOKKEEPING: &[&str] = &["step-start", "step-finish", "snapshot", "retry", "agent"];

/// Until it has made a title, the client uses one of these with the date.
const PLACEHOLDER_TITLES: [&str; 2] = ["New session - ", "Child session - "];

pub fn session(stored: &Stored, sink: &mut dyn Sink) -> Result<()> {
    let mut reader = Reader {
        conversation: Conversation::new(header(stored)),
        occurrences: HashMap::default(),
        first_keys: HashMap::default(),
        ids_without_key: Vec::new(),
        tail_start: None,
    };
    let is_fork = stored.info["fork"].is_object();
    let created = stored.info["time"]["created"].count();
    let mut active_tip = None;
    for record in &stored.records {
        if !record.is_left_behind {
            reader.conversation.tip = active_tip;
        }
        reader.conversation.inheriting =
            is_fork && record.info()["time"]["created"].count() < created;
        let Some(messages) = record.as_v1(&stored.info) else {
            let skipped = &mut reader.conversation.header.skipped;
            skipped.note_unknown(record.info()["type"].text());
            continue;
        };
        reader.ids_without_key.push(record.info()["id"].verbatim());
        for message in messages.iter() {
            reader.read_message(message, sink)?;
        }
        if !record.is_left_behind {
            active_tip = reader.conversation.tip;
        }
    }
    if reader.conversation.tip != active_tip {
        reader.end_at(active_tip, sink)?;
    }
    reader.conversation.finish(sink)
}

fn header(stored: &Stored) -> Header {
    let info = &stored.info;
    let mut header = Header::new(Agent::Opencode, info["id"].text());
    if let Some(parent) = info["parentID"].as_str() {
        header.link(Relation::Subagent, parent);
    } else if let Some(parent) = info["fork"]["sessionID"].as_str() {
        header.link(Relation::Fork, parent);
    }
    header.cwd = info["directory"].filled();
    header.started = info["time"]["created"].time();
    let is_placeholder = |title: &str| {
        PLACEHOLDER_TITLES
            .iter()
            .any(|start| title.starts_with(start))
    };
    header.title.value = info["title"]
        .filled()
        .filter(|title| !is_placeholder(title));
    header.skipped.invalid = stored.invalid;
    header
}

struct Reader {
    conversation: Conversation,
    /// How many keys have been made from each name.
    occurrences: HashMap<String, usize>,
    /// For the id of each of the client's messages, the first of ours from there on.
    first_keys: HashMap<String, MessageKey>,
    ids_without_key: Vec<String>,
    /// The first message that the latest compaction has kept.
    tail_start: Option<MessageKey>,
}

impl Reader {
    fn read_message(&mut self, stored: &StoredMessage, sink: &mut dyn Sink) -> Result<()> {
        let info = &stored.info;
        let time = self.conversation.time(info["time"]["created"].time());
        let message_key = self.next_key(format!("{} {}", time.millis(), info["role"].text()));
        let model = info["modelID"].filled().filter(|model| model != UNKNOWN);
        if model.is_some() {
            self.conversation.header.model.clone_from(&model);
        }
        if let Some(evidence) = sink.evidence()
            && let Some(provider) = info["providerID"].filled()
        {
            evidence.provider = provider;
        }
        // The request goes on the first message that the parts give, or else on the one before.
        let billed_model = self.conversation.header.model.clone();
        let mut unbilled = request(info, time, billed_model);
        for part in &stored.parts {
            let name = format!("{message_key} {}", part["type"].text());
            let is_second_of_type = self.occurrences.get(&name) == Some(&1);
            let part_key = self.next_key(name);
            let messages = match part["type"].text() {
                "patch" => {
                    self.note_patch(part);
                    continue;
                }
                "compaction" => {
                    self.tail_start = self.first_keys.get(part["tail_start_id"].text()).copied();
                    continue;
                }
                kind if BOOKKEEPING.contains(&kind) => continue,
                _ => content::messages_of(info, part, time, sink),
            };
            let Some(messages) = messages else {
                let skipped = &mut self.conversation.header.skipped;
                skipped.note_unknown(part["type"].text());
                continue;
            };
            for (index, mut message) in messages.into_iter().enumerate() {
                if message.call_id.is_none() && message.text.is_empty() {
                    continue;
                }
                message.model.clone_from(&model);
                let key = match message.kind {
                    // The second part's own key is also that of the first part's second message.
                    Kind::ToolCall if is_second_of_type => part_key.join("call"),
                    Kind::Context if index > 0 => part_key.join("template"),
                    _ => part_key.nth(index),
                };
                if let Some(compaction) = &mut message.compaction {
                    compaction.until = self.tail_start;
                    // The client goes on without a summary that failed, so that covers nothing.
                    compaction.from = info["error"].is_object().then_some(key);
                }
                let ids = self.ids_without_key.drain(..);
                self.first_keys.extend(ids.map(|id| (id, key)));
                self.conversation.push(sink, key, message)?;
                if let Some(request) = unbilled.take() {
                    self.conversation.bill_request(request);
                }
            }
        }
        if let Some(request) = unbilled {
            self.conversation.bill_request(request);
        }
        Ok(())
    }

    /// Ends the active branch with a note below `tip`. A head that only moved back would look like
    /// a source that was cut short, and the archive would keep the one that it has.
    fn end_at(&mut self, tip: Option<MessageKey>, sink: &mut dyn Sink) -> Result<()> {
        let last_undone = std::mem::replace(&mut self.conversation.tip, tip);
        let key = MessageKey::of(&format!("undone {}", tip.unwrap_or_default()))
            .join(last_undone.unwrap_or_default().to_string());
        let time = self.conversation.header.last_active.unwrap_or_default();
        let note = Message::new(
            Kind::Context,
            time,
            "The turns after this point were undone.",
        );
        self.conversation.push(sink, key, note)
    }

    /// A key from a name and from how often that name has occurred.
    fn next_key(&mut self, name: String) -> MessageKey {
        let base = MessageKey::of(&name);
        let occurrences = self.occurrences.entry(name).or_default();
        let key = base.nth(*occurrences);
        *occurrences += 1;
        key
    }

    /// Adds the files that a step changed by any means, shell commands included, to its last
    /// result.
    fn note_patch(&mut self, part: &Value) {
        let last = self.conversation.last();
        let Some(result) = last.filter(|last| last.kind == Kind::ToolResult) else {
            return;
        };
        let mut known: HashSet<_> = result
            .changes
            .iter()
            .map(|change| change.path.clone())
            .collect();
        for path in part["files"].items().iter().filter_map(Lenient::filled) {
            if known.insert(path.clone()) {
                result.changes.push(FileChange {
                    path,
                    change: ChangeKind::Modified,
                });
            }
        }
    }
}

/// The request that an assistant's message answers. `None` where nothing was billed.
fn request(info: &Value, time: Timestamp, model: Option<String>) -> Option<Request> {
    let tokens = tokens(&info["tokens"]);
    // The client also says zero where it knows no price.
    let dollars = info["cost"].as_f64().filter(|dollars| *dollars > 0.0);
    if tokens == Tokens::default() && dollars.is_none() {
        return None;
    }
    // The provider's id is not kept. The time and the counts are what every copy repeats.
    let counts = [
        tokens.input,
        tokens.output,
        tokens.cache_read,
        tokens.cache_write,
    ];
    let id = MessageKey::of(&format!("opencode {} {counts:?}", time.millis()));
    Some(Request {
        id: Some(id),
        time,
        model,
        tokens,
        cost: dollars.map(|dollars| ((dollars * 1e6).round() as u64).min(Tokens::LIMIT)),
        ..Request::default()
    })
}

/// OpenCode counts reasoning apart from output, and we do not.
fn tokens(counts: &Value) -> Tokens {
    let reasoning = counts["reasoning"].count();
    Tokens::new(
        counts["input"].count(),
        counts["output"].count().saturating_add(reasoning),
        counts["cache"]["read"].count(),
        counts["cache"]["write"].count(),
    )
}
