//! Turns a transcript's lines into sessions: the transcript's own, and those of any sub-agents
//! whose lines are in the same file.

use serde_json::Value;

use super::progress::Report;
use super::record::{BOOKKEEPING, Line, LineType, Parent};
use super::state::State;
use super::thread::Thread;
use super::tree::{MAIN_THREAD, Node};
use super::{header, history};
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::source::split_name;
use crate::agents::{Continuation, Files, Sink};
use crate::error::Result;
use crate::model::{Agent, Compaction, Kind, MessageKey, Timestamp};

struct Reader<'a> {
    agent: Agent,
    files: &'a dyn Files,
    /// The transcript's name.
    name: &'a str,
    state: State,
}

pub fn transcript(agent: Agent, files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let reader = Reader::after_lines(agent, files, name, State::default(), sink)?;
    let tip = reader.final_tip();
    reader.finish(tip, sink)
}

/// See [`crate::agents::Reader::read_on`].
pub fn growing_transcript(
    agent: Agent,
    files: &dyn Files,
    name: &str,
    saved: Option<&[u8]>,
    sink: &mut dyn Sink,
) -> Result<Continuation> {
    let Ok(state) = saved.map(serde_json::from_slice).transpose() else {
        return Ok(Continuation::Failed);
    };
    let mut reader = Reader::after_lines(agent, files, name, state.unwrap_or_default(), sink)?;
    let tip = reader.final_tip();
    if reader.state.has_missed() {
        return Ok(Continuation::Failed);
    }
    let old_subagents = reader.state.reported.split_off_old();
    let next = reader.state.save();
    reader.finish(tip, sink)?;
    old_subagents.finish(sink)?;
    Ok(next.map_or(Continuation::Impossible, Continuation::From))
}

/// How to count a line of this type when nothing was taken from it.
fn outcome_of_unread(kind: String) -> Outcome {
    match kind.as_str() {
        "user" | "assistant" | "system" | "attachment" => Outcome::Invalid,
        known if BOOKKEEPING.contains(&known) => Outcome::Read,
        _ => Outcome::Unknown(kind),
    }
}

impl<'a> Reader<'a> {
    /// Reads the transcript's lines, going on from `state`.
    fn after_lines(
        agent: Agent,
        files: &'a dyn Files,
        name: &'a str,
        mut state: State,
        sink: &mut dyn Sink,
    ) -> Result<Self> {
        for thread in &mut state.threads {
            thread.conversation.reopen(sink)?;
        }
        state.reported.reopen(sink)?;
        let mut reader = Self {
            agent,
            files,
            name,
            state,
        };
        let passed = lines::each_record(files, name, |text| reader.read_line(text, sink))?;
        reader.ensure_main_thread(&Line::default());
        let main = &mut reader.state.threads[MAIN_THREAD].conversation;
        main.note_passed(sink, files, name, passed);
        Ok(reader)
    }

    fn read_line(&mut self, text: &str, sink: &mut dyn Sink) -> Result<Outcome> {
        let Ok(mut line) = serde_json::from_str::<Line>(text) else {
            return Ok(match serde_json::from_str::<LineType>(text) {
                Ok(line) => outcome_of_unread(line.kind),
                Err(_) => Outcome::Invalid,
            });
        };
        match line.kind.as_str() {
            "user" | "assistant" if line.message.is_none() => return Ok(Outcome::Invalid),
            "user" | "assistant" | "system" | "attachment" => {
                self.add_to_tree(&mut line, text, sink)?;
            }
            "queue-operation" => self.state.queue.follow(&line),
            "relocated" => self.relocate(line.relocated_cwd),
            "custom-title" => self.state.custom_title = line.custom_title,
            "ai-title" => self.state.ai_title = line.ai_title,
            "last-prompt" => self.state.chosen_leaf = line.leaf_uuid.as_deref().map(MessageKey::of),
            "summary" => {
                if let (Some(leaf), Some(title)) = (&line.leaf_uuid, line.summary) {
                    self.state.title_hints.push((MessageKey::of(leaf), title));
                }
            }
            "file-history-snapshot" | "file-history-delta" => {
                if let Some(evidence) = sink.evidence()
                    && let Some(main) = self.state.threads.first()
                {
                    let record = serde_json::from_str(text).unwrap_or_default();
                    let header = &main.conversation.header;
                    history::note_backups(evidence, self.files, header, &record);
                }
            }
            _ => {
                if line.kind == "progress" {
                    self.read_progress(&line, sink)?;
                }
                // A chain of parents may pass through a line of any type.
                if line.uuid.is_some() && !self.state.threads.is_empty() {
                    self.add_to_tree(&mut line, text, sink)?;
                }
                return Ok(outcome_of_unread(line.kind));
            }
        }
        Ok(Outcome::Read)
    }

    fn read_progress(&mut self, line: &Line, sink: &mut dyn Sink) -> Result<()> {
        let Some(report) = Report::of(line) else {
            return Ok(());
        };
        self.ensure_main_thread(line);
        let main = &mut self.state.threads[MAIN_THREAD].conversation;
        header::update(&mut main.header, line);
        main.open(sink)?;
        let transcript = (self.files, self.name);
        self.state
            .reported
            .read(report, line, &main.header, transcript, sink)
    }

    fn relocate(&mut self, folder: Option<String>) {
        if let Some(folder) = folder.filter(|folder| !folder.is_empty()) {
            if let Some(main) = self.state.threads.first_mut() {
                header::relocate(&mut main.conversation.header, &folder);
            }
            self.state.relocated_to = Some(folder);
        }
    }

    fn ensure_main_thread(&mut self, first_line: &Line) {
        if self.state.threads.is_empty() {
            let owner = header::owner(self.agent, self.name, first_line);
            self.state.is_warmup = owner.is_warmup;
            self.state.threads.push(Thread::new(owner.header));
        }
    }

    fn add_to_tree(&mut self, line: &mut Line, text: &str, sink: &mut dyn Sink) -> Result<()> {
        self.ensure_main_thread(line);
        let key = self.state.tree.key_of(line, text);
        if self.state.is_warmup || self.state.tree.contains(key) {
            return Ok(());
        }
        let parent = self.parent_of(line, sink)?;
        let thread = &mut self.state.threads[parent.thread];
        header::update(&mut thread.conversation.header, line);
        if line.is_compact_boundary() {
            self.state.first_preserved = self.state.tree.first_preserved(line);
        }
        let mut messages = thread.messages_of(line, key, (self.files, self.name), sink);
        let has_messages = !messages.is_empty();
        for message in &mut messages {
            self.state.reported.note_launch(message);
            if message.kind == Kind::Prompt {
                self.state.queue.forget(message);
            } else if message.kind == Kind::Summary {
                message.compaction = Some(Compaction {
                    until: self.state.first_preserved.take(),
                    ..Compaction::default()
                });
            }
        }

        thread.conversation.tip = self.state.tree.tip_at(&parent);
        let request = self.state.tree.request_of(line, &messages, &parent);
        if parent.thread == MAIN_THREAD && request.is_some() && request != parent.request {
            while let Some(prompt) = self.state.queue.take_delivered(thread.conversation.clock) {
                thread.conversation.push(sink, prompt.key, prompt)?;
            }
        }
        thread.push(line, key, messages, sink)?;

        let node = Node {
            last_message: thread.conversation.tip,
            thread: parent.thread,
            request,
            has_messages,
            has_children: false,
            is_caveat: line.is_meta == Some(true) && parent.last_message.is_none(),
        };
        self.state.tree.insert(key, node);
        self.state.chosen_leaf = None;
        Ok(())
    }

    /// The node that a line goes below. It is made up when the line names none that we have seen.
    fn parent_of(&mut self, line: &Line, sink: &mut dyn Sink) -> Result<Node> {
        let stated = line.parent();
        if let Parent::Uuid(uuid) = &stated
            && let Some(mut parent) = self.state.tree.add_child_to(MessageKey::of(uuid))
        {
            // Version 1.0 hangs a shell command from the caveat, whatever was said since. That is
            // no rewind.
            if parent.is_caveat && line.is_shell_command() {
                parent.last_message = self.state.threads[parent.thread].conversation.tip;
            }
            return Ok(parent);
        }
        let is_root = stated == Parent::Null && !line.is_compact_boundary();
        let main = &self.state.threads[MAIN_THREAD].conversation.header;
        let is_inline_subagent = line.is_sidechain == Some(true) && main.supervisor().is_none();
        let mut thread = MAIN_THREAD;
        if is_inline_subagent {
            if is_root || self.state.threads.len() == 1 {
                self.start_inline_subagent(line, sink)?;
            }
            thread = self.state.threads.len() - 1;
        }
        if is_root {
            return Ok(Node::stand_in(thread, None));
        }
        // The parent was on a line that is lost, so the best guess is what came just before.
        Ok(Node::stand_in(
            thread,
            self.state.threads[thread].conversation.tip,
        ))
    }

    fn start_inline_subagent(&mut self, line: &Line, sink: &mut dyn Sink) -> Result<()> {
        let main = &mut self.state.threads[MAIN_THREAD].conversation;
        main.open(sink)?;
        let id = line.agent_id.as_deref().or(line.uuid.as_deref());
        let header = header::subagent(self.agent, &main.header.native_id, id.unwrap_or("inline"));
        self.state.threads.push(Thread::new(header));
        Ok(())
    }

    /// A title that the user gave comes before one that the client made.
    fn title(&self) -> Option<String> {
        let stem = self.name.trim_end_matches(".jsonl");
        let title = self
            .state
            .custom_title
            .clone()
            .filter(|title| !title.is_empty())
            .or_else(|| self.side_file_field(&format!("{stem}/custom-title.json"), "customTitle"))
            .or_else(|| self.state.ai_title.clone());
        if title.is_some() || self.state.is_warmup {
            return title;
        }
        self.side_file_field(&format!("{stem}.meta.json"), "description")
    }

    fn side_file_field(&self, name: &str, field: &str) -> Option<String> {
        let text = lines::whole(self.files, name).ok()?;
        let object: Value = serde_json::from_str(&text).ok()?;
        object[field].filled()
    }

    /// The message on which the session ends.
    fn final_tip(&self) -> Option<MessageKey> {
        let State { tree, threads, .. } = &self.state;
        match self
            .state
            .chosen_leaf
            .and_then(|key| tree.leaf_of_main_thread(key))
        {
            Some(leaf) => tree.tip_at(leaf),
            None => threads[MAIN_THREAD].conversation.tip,
        }
    }

    fn finish(mut self, tip: Option<MessageKey>, sink: &mut dyn Sink) -> Result<()> {
        let (folder, _) = split_name(self.name);
        for (leaf, title) in &self.state.title_hints {
            sink.title_hint(folder, *leaf, title)?;
        }
        let title = self.title();
        let main = &mut self.state.threads[MAIN_THREAD].conversation;
        main.header.title.value = title;
        // The record may stand before the first line, which then names an earlier folder.
        if let Some(folder) = &self.state.relocated_to {
            header::relocate(&mut main.header, folder);
        }
        main.tip = tip;
        // A session without messages is still dated, by its last line.
        if main.header.started.is_none() && main.clock > Timestamp::default() {
            main.header.span(main.clock);
        }
        for thread in self.state.threads {
            thread.conversation.finish(sink)?;
        }
        self.state.reported.finish(sink)
    }
}
