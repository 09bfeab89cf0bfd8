//! Turns a session's parts into messages.
//!
//! A fork copies them under new ids but keeps their times, so keys come from the times: that is
//! the only way to tell which session a fork came from.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::content;
use super::stored::{Stored, StoredMessage};
use crate::agents::Sink;
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::error::Result;
use crate::model::{Agent, ChangeKind, FileChange, Header, Kind, MessageKey, Relation, Tokens};

/// Types of part that hold no conversation.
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
    let mut reader = Reader {
        conversation: Conversation::new(header(stored)),
        occurrences: HashMap::default(),
    };
    for message in &stored.messages {
        reader.read_message(message, sink)?;
    }
    reader.conversation.finish(sink)
}

fn header(stored: &Stored) -> Header {
    let info = &stored.info;
    let mut header = Header::new(Agent::Opencode, info["id"].text());
    if let Some(parent) = info["parentID"].as_str() {
        header.link(Relation::Subagent, parent);
    }
    header.cwd = info["directory"].filled();
    header.started = info["time"]["created"].time();
    // Until it has made a title, the client uses this placeholder with the date.
    header.title.value = info["title"]
        .filled()
        .filter(|title| !title.starts_with("New session - "));
    header.skipped.invalid = stored.invalid;
    header
}

struct Reader {
    conversation: Conversation,
    /// How many keys have been made from each name.
    occurrences: HashMap<String, usize>,
}

impl Reader {
    fn read_message(&mut self, stored: &StoredMessage, sink: &mut dyn Sink) -> Result<()> {
        let info = &stored.info;
        let time = self.conversation.time(info["time"]["created"].time());
        let message_key = self.next_key(format!("{} {}", time.millis(), info["role"].text()));
        let model = info["modelID"].filled();
        if model.is_some() {
            self.conversation.header.model.clone_from(&model);
        }
        if let Some(evidence) = sink.evidence()
            && let Some(provider) = info["providerID"].filled()
        {
            evidence.provider = provider;
        }
        // The counts go on the first message that the parts give, or else on the one before.
        let mut unbilled = tokens(&info["tokens"]);
        for part in &stored.parts {
            let part_key = self.next_key(format!("{message_key} {}", part["type"].text()));
            let messages = match part["type"].text() {
                "patch" => {
                    self.note_patch(part);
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
                message.usage = std::mem::take(&mut unbilled);
                self.conversation.push(sink, part_key.nth(index), message)?;
            }
        }
        self.conversation.bill(unbilled);
        Ok(())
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
