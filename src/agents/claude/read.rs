//! Turns a transcript's lines into a tree of messages.

use foldhash::{HashMap, HashSet};

use super::content::{Unpacker, decode};
use super::history;
use super::record::{BOOKKEEPING, Line, Typed};
use crate::agents::support::conversation::Conversation;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{
    Agent, Compaction, Digest, Header, Kind, Link, MessageKey, Relation, SessionId, Timestamp,
    Tokens,
};

/// Where a line ended up.
#[derive(Clone, Copy)]
struct Place {
    /// Its last message, or for a line without any, the last one above it.
    last: Option<MessageKey>,
    /// 0 is the session itself; the rest are the sub-agents that version 1.0 kept in the same file.
    thread: usize,
    /// An index into [`Reader::requests`].
    request: Option<usize>,
    has_messages: bool,
    has_children: bool,
    /// The note about local commands that version 1.0 opens a transcript with.
    is_caveat: bool,
}

/// One reply of the model with the results of its calls. Parallel calls split the client's tree, yet it sends every
/// part to the model, so here each part goes below the one before it.
struct Request {
    id: Option<String>,
    tip: Option<MessageKey>,
}

struct Reader<'a> {
    agent: Agent,
    files: &'a dyn Files,
    name: &'a str,
    threads: Vec<Conversation>,
    places: HashMap<MessageKey, Place>,
    requests: Vec<Request>,
    /// Each block of a reply repeats its usage, so only the growth is billed.
    billed: HashMap<MessageKey, Tokens>,
    preserved: Option<MessageKey>,
    /// A leaf that a line after the last message names as the one to resume from.
    chosen_leaf: Option<MessageKey>,
    custom_title: Option<String>,
    ai_title: Option<String>,
    /// A sub-agent that only warms the prompt cache: archived with its parent, but no conversation.
    is_warmup: bool,
    unnamed: HashSet<MessageKey>,
}

pub fn transcript(agent: Agent, files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let (threads, places, requests, billed, unnamed) = Default::default();
    let (preserved, chosen_leaf, custom_title, ai_title, is_warmup) = Default::default();
    #[rustfmt::skip]
    let mut reader = Reader {
        agent, files, name, threads, places, requests, billed, preserved, chosen_leaf, custom_title, ai_title,
        is_warmup, unnamed,
    };
    let passed = lines::each_record(files, name, |text| reader.record(text, sink))?;
    if reader.threads.is_empty() {
        reader.begin(&Line::default());
    }
    reader.threads[0].note_passed(sink, files, name, passed);
    reader.finish(sink)
}

impl Reader<'_> {
    fn record(&mut self, text: &str, sink: &mut dyn Sink) -> Result<Outcome> {
        let classify = |kind: String| match kind.as_str() {
            "user" | "assistant" | "system" | "attachment" => Outcome::Invalid,
            known if BOOKKEEPING.split(' ').any(|name| name == known) => Outcome::Read,
            _ => Outcome::Unknown(kind),
        };
        let Ok(mut line) = serde_json::from_str::<Line>(text) else {
            return Ok(serde_json::from_str::<Typed>(text)
                .map_or(Outcome::Invalid, |typed| classify(typed.kind)));
        };
        match line.kind.as_str() {
            "user" | "assistant" if line.message.is_none() => return Ok(Outcome::Invalid),
            "user" | "assistant" | "system" | "attachment" => {
                self.tree_line(&mut line, text, sink)?
            }
            "custom-title" => self.custom_title = line.custom_title,
            "ai-title" => self.ai_title = line.ai_title,
            "last-prompt" => self.chosen_leaf = line.leaf_uuid.as_deref().map(MessageKey::of),
            "summary" => {
                if let Some((leaf, title)) = line.leaf_uuid.zip(line.summary) {
                    sink.title_hint(split_name(self.name).0, MessageKey::of(&leaf), &title)?;
                }
            }
            "file-history-snapshot" | "file-history-delta" => {
                if let Some((evidence, main)) = sink.evidence().zip(self.threads.first()) {
                    history::note_backups(
                        evidence,
                        self.files,
                        &main.header,
                        &serde_json::from_str(text).unwrap_or_default(),
                    );
                }
            }
            _ => {
                // Chains pass through lines of any type.
                if line.uuid.is_some() && !self.threads.is_empty() {
                    self.tree_line(&mut line, text, sink)?;
                }
                return Ok(classify(line.kind));
            }
        }
        Ok(Outcome::Read)
    }

    /// Decides whose transcript this is, from its name and its first line.
    fn begin(&mut self, line: &Line) {
        let stem = split_name(self.name).1.trim_end_matches(".jsonl");
        let folder = self
            .name
            .split_once("/subagents/")
            .map(|(folder, _)| split_name(folder).1);
        let header = match (
            stem.strip_prefix("agent-"),
            folder.or(line.session_id.as_deref()),
        ) {
            (Some(id), Some(parent)) => {
                self.is_warmup = line.first_text() == Some("Warmup");
                if self.is_warmup {
                    Header::new(self.agent, parent)
                } else {
                    self.subagent(parent, id)
                }
            }
            _ if uuid::Uuid::try_parse(stem).is_ok() => Header::new(self.agent, stem),
            _ => Header::new(self.agent, line.session_id.as_deref().unwrap_or(stem)),
        };
        self.threads.push(Conversation::new(header));
    }

    /// Short agent ids recur, so the parent's is part of the identity.
    fn subagent(&self, parent: &str, id: &str) -> Header {
        let link = Link {
            id: SessionId::derive(self.agent, parent),
            relation: Relation::Subagent,
        };
        Header {
            id: SessionId::derive(self.agent, &format!("{parent}/{id}")),
            parent: Some(link),
            ..Header::new(self.agent, id)
        }
    }

    /// The place that a line goes below.
    fn parent(&mut self, line: &Line, sink: &mut dyn Sink) -> Result<Place> {
        let named = line.parent_uuid.map(|raw| {
            decode(Some(raw))
                .filled()
                .or_else(|| line.logical_parent_uuid.clone())
        });
        if let Some(place) = named
            .clone()
            .flatten()
            .and_then(|uuid| self.places.get_mut(&MessageKey::of(&uuid)))
        {
            place.has_children = true;
            // Version 1.0 hangs a shell command from the caveat, whatever was said since. That is no rewind.
            let goes_on = place.is_caveat
                && line
                    .first_text()
                    .is_some_and(|text| text.starts_with("<bash-input>"));
            return Ok(if goes_on {
                Place {
                    last: self.threads[place.thread].tip,
                    ..*place
                }
            } else {
                *place
            });
        }
        let is_root = named == Some(None) && line.subtype.as_deref() != Some("compact_boundary");
        let is_inline =
            line.is_sidechain == Some(true) && self.threads[0].header.supervisor().is_none();
        if is_inline && (is_root || self.threads.len() == 1) {
            self.threads[0].open(sink)?;
            let id = line
                .agent_id
                .as_ref()
                .or(line.uuid.as_ref())
                .map_or("inline", String::as_str);
            self.threads.push(Conversation::new(
                self.subagent(&self.threads[0].header.native_id, id),
            ));
        }
        // A parent that is not in the file was on a lost line: the best guess is what came just before.
        let thread = if is_inline { self.threads.len() - 1 } else { 0 };
        let last = self.threads[thread].tip.filter(|_| !is_root);
        Ok(Place {
            last,
            thread,
            request: None,
            has_messages: false,
            has_children: false,
            is_caveat: false,
        })
    }

    fn tree_line(&mut self, line: &mut Line, text: &str, sink: &mut dyn Sink) -> Result<()> {
        if self.threads.is_empty() {
            self.begin(line);
        }
        let key = line
            .uuid
            .as_deref()
            .map_or_else(|| self.key_without_uuid(text), MessageKey::of);
        if self.is_warmup || self.places.contains_key(&key) {
            return Ok(());
        }
        let parent = self.parent(line, sink)?;
        self.note_facts(line, parent.thread);
        let usage = self.unbilled(line, key);
        let thread = &mut self.threads[parent.thread];
        let (time, with_data) = (
            thread.time(line.timestamp.time()),
            sink.evidence().is_some(),
        );
        let mut unpacker = Unpacker {
            files: self.files,
            name: self.name,
            time,
            with_data,
            skipped: &mut thread.header.skipped,
        };
        let mut messages = match line.subtype.as_deref() {
            Some("compact_boundary") => Vec::new(),
            _ => unpacker.messages(line),
        };
        messages
            .retain(|message| message.kind == Kind::ToolResult || !message.text.trim().is_empty());

        let body = line.message.as_ref().filter(|_| line.kind == "assistant");
        let above = parent
            .request
            .map_or(parent.last, |request| self.requests[request].tip);
        let request = match (body, parent.request) {
            (Some(body), Some(same)) if body.id.is_some() && self.requests[same].id == body.id => {
                Some(same)
            }
            (Some(body), _) => {
                self.requests.push(Request {
                    id: body.id.clone(),
                    tip: above,
                });
                Some(self.requests.len() - 1)
            }
            (None, _)
                if messages
                    .iter()
                    .any(|m| matches!(m.kind, Kind::Prompt | Kind::Summary)) =>
            {
                None
            }
            (None, request) => request,
        };
        (thread.tip, thread.inheriting) = (above, !line.forked_from.is_null());
        let has_messages = !messages.is_empty();
        for (index, mut message) in messages.into_iter().enumerate() {
            message.model = body
                .and_then(|body| body.model.clone())
                .filter(|_| index == 0);
            if message.kind == Kind::Summary {
                message.compaction = Some(Compaction {
                    until: self.preserved.take(),
                    ..Compaction::default()
                });
            }
            if let (Kind::ToolResult, Some(id), Some(evidence)) =
                (message.kind, &message.call_id, sink.evidence())
            {
                history::note_original(evidence, id, &decode(line.tool_use_result));
            }
            thread.push(sink, key.nth(index), message)?;
        }
        thread.bill(usage);
        if let Some(request) = request {
            self.requests[request].tip = thread.tip;
        }
        let is_caveat = line.is_meta == Some(true) && parent.last.is_none();
        let place = Place {
            last: thread.tip,
            request,
            has_messages,
            has_children: false,
            is_caveat,
            ..parent
        };
        self.places.insert(key, place);
        self.chosen_leaf = None;
        Ok(())
    }

    fn key_without_uuid(&mut self, text: &str) -> MessageKey {
        let base = MessageKey::default().join(Digest::of(text.as_bytes()).0);
        (0..)
            .map(|index| base.nth(index))
            .find(|key| self.unnamed.insert(*key))
            .unwrap_or(base)
    }

    fn note_facts(&mut self, line: &Line, thread: usize) {
        let header = &mut self.threads[thread].header;
        if header.cwd.is_none() {
            header.cwd.clone_from(&line.cwd);
        }
        if line
            .git_branch
            .as_ref()
            .is_some_and(|branch| !branch.is_empty())
        {
            header.branch.clone_from(&line.git_branch);
        }
        if let Some(model) = line
            .message
            .as_ref()
            .and_then(|body| body.model.as_ref())
            .filter(|m| !m.starts_with('<'))
        {
            header.model = Some(model.clone());
        }
        if header.supervisor().is_none()
            && let Some(source) = line.forked_from["sessionId"]
                .as_str()
                .or(line.first_session_id.as_deref())
        {
            header.link(Relation::Fork, source);
        }
        if line.subtype.as_deref() == Some("compact_boundary") {
            let kept = line.compact_metadata["preservedMessages"]["uuids"]
                .items()
                .iter();
            let kept = kept.chain([&line.compact_metadata["preservedSegment"]["headUuid"]]);
            let has_messages =
                |key: &MessageKey| self.places.get(key).is_some_and(|place| place.has_messages);
            self.preserved = kept
                .map(|uuid| MessageKey::of(uuid.text()))
                .find(has_messages);
        }
    }

    fn unbilled(&mut self, line: &Line, key: MessageKey) -> Tokens {
        let Some((body, usage)) = line
            .message
            .as_ref()
            .and_then(|body| Some((body, body.usage.as_ref()?.tokens())))
        else {
            return Tokens::default();
        };
        let billed = self
            .billed
            .entry(body.id.as_deref().map_or(key, MessageKey::of))
            .or_default();
        usage.minus(std::mem::replace(billed, billed.highest(usage)))
    }

    fn finish(mut self, sink: &mut dyn Sink) -> Result<()> {
        let stem = self.name.trim_end_matches(".jsonl");
        let side_field = |name: String, field: &str| {
            serde_json::from_str::<serde_json::Value>(&lines::whole(self.files, &name).ok()?)
                .ok()?[field]
                .filled()
        };
        let main = &mut self.threads[0];
        main.header.title.value = (self.custom_title.filter(|title| !title.is_empty()))
            .or_else(|| side_field(format!("{stem}/custom-title.json"), "customTitle"))
            .or(self.ai_title)
            .or_else(|| {
                side_field(format!("{stem}.meta.json"), "description").filter(|_| !self.is_warmup)
            });
        let chosen = self.chosen_leaf.and_then(|leaf| self.places.get(&leaf));
        if let Some(leaf) = chosen.filter(|place| !place.has_children && place.thread == 0) {
            main.tip = leaf
                .request
                .map_or(leaf.last, |request| self.requests[request].tip);
        }
        if main.header.started.is_none() && main.clock > Timestamp::default() {
            main.header.span(main.clock);
        }
        self.threads
            .into_iter()
            .try_for_each(|thread| thread.finish(sink))
    }
}
