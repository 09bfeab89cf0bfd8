//! Turns a transcript's lines into sessions: the transcript's own, and those of any sub-agents
//! whose lines are in the same file.

use serde_json::Value;

use super::progress::{Report, Subagents};
use super::queue::Queue;
use super::record::{BOOKKEEPING, Line, LineType, Parent};
use super::thread::Thread;
use super::tree::{MAIN_THREAD, Node, Tree};
use super::{header, history};
use crate::agents::support::json::Lenient;
use crate::agents::support::lines::{self, Outcome};
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Agent, Compaction, Kind, MessageKey, Timestamp};

struct Reader<'a> {
    agent: Agent,
    files: &'a dyn Files,
    /// The transcript's name.
    name: &'a str,
    /// The session itself, then its inline sub-agents. Empty until the first line of the tree.
    threads: Vec<Thread>,
    tree: Tree,
    queue: Queue,
    reported: Subagents,
    /// The first message that the last compaction kept, for the summary that follows it.
    first_preserved: Option<MessageKey>,
    /// A leaf that a line after the last message names as the one to resume from.
    chosen_leaf: Option<MessageKey>,
    custom_title: Option<String>,
    ai_title: Option<String>,
    /// The folder that the client last moved the session to.
    relocated_to: Option<String>,
    /// A sub-agent that only warms the prompt cache is archived with its parent, but holds no
    /// conversation.
    is_warmup: bool,
}

pub fn transcript(agent: Agent, files: &dyn Files, name: &str, sink: &mut dyn Sink) -> Result<()> {
    let mut reader = Reader {
        agent,
        files,
        name,
        threads: Vec::new(),
        tree: Tree::default(),
        queue: Queue::default(),
        reported: Subagents::default(),
        first_preserved: None,
        chosen_leaf: None,
        custom_title: None,
        ai_title: None,
        relocated_to: None,
        is_warmup: false,
    };
    let passed = lines::each_record(files, name, |text| reader.read_line(text, sink))?;
    reader.ensure_main_thread(&Line::default());
    let main = &mut reader.threads[MAIN_THREAD].conversation;
    main.note_passed(sink, files, name, passed);
    reader.finish(sink)
}

/// How to count a line of this type when nothing was taken from it.
fn outcome_of_unread(kind: String) -> Outcome {
    match kind.as_str() {
        "user" | "assistant" | "system" | "attachment" => Outcome::Invalid,
        known if BOOKKEEPING.contains(&known) => Outcome::Read,
        _ => Outcome::Unknown(kind),
    }
}

impl Reader<'_> {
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
            "queue-operation" => self.queue.follow(&line),
            "relocated" => self.relocate(line.relocated_cwd),
            "custom-title" => self.custom_title = line.custom_title,
            "ai-title" => self.ai_title = line.ai_title,
            "last-prompt" => self.chosen_leaf = line.leaf_uuid.as_deref().map(MessageKey::of),
            "summary" => {
                // This is the title of whichever session in the folder holds the leaf.
                if let (Some(leaf), Some(title)) = (&line.leaf_uuid, &line.summary) {
                    let (folder, _) = split_name(self.name);
                    sink.title_hint(folder, MessageKey::of(leaf), title)?;
                }
            }
            "file-history-snapshot" | "file-history-delta" => {
                if let Some(evidence) = sink.evidence()
                    && let Some(main) = self.threads.first()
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
                if line.uuid.is_some() && !self.threads.is_empty() {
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
        let main = &mut self.threads[MAIN_THREAD].conversation;
        header::update(&mut main.header, line);
        main.open(sink)?;
        let transcript = (self.files, self.name);
        self.reported
            .read(report, line, &main.header, transcript, sink)
    }

    fn relocate(&mut self, folder: Option<String>) {
        if let Some(folder) = folder.filter(|folder| !folder.is_empty()) {
            if let Some(main) = self.threads.first_mut() {
                header::relocate(&mut main.conversation.header, &folder);
            }
            self.relocated_to = Some(folder);
        }
    }

    fn ensure_main_thread(&mut self, first_line: &Line) {
        if self.threads.is_empty() {
            let owner = header::owner(self.agent, self.name, first_line);
            self.is_warmup = owner.is_warmup;
            self.threads.push(Thread::new(owner.header));
        }
    }

    fn add_to_tree(&mut self, line: &mut Line, text: &str, sink: &mut dyn Sink) -> Result<()> {
        self.ensure_main_thread(line);
        let key = self.tree.key_of(line, text);
        if self.is_warmup || self.tree.contains(key) {
            return Ok(());
        }
        let parent = self.parent_of(line, sink)?;
        let thread = &mut self.threads[parent.thread];
        header::update(&mut thread.conversation.header, line);
        if line.is_compact_boundary() {
            self.first_preserved = self.tree.first_preserved(line);
        }
        let mut messages = thread.messages_of(line, key, (self.files, self.name), sink);
        let has_messages = !messages.is_empty();
        for message in &mut messages {
            self.reported.note_launch(message);
            if message.kind == Kind::Prompt {
                self.queue.forget(message);
            } else if message.kind == Kind::Summary {
                message.compaction = Some(Compaction {
                    until: self.first_preserved.take(),
                    ..Compaction::default()
                });
            }
        }

        thread.conversation.tip = self.tree.tip_at(&parent);
        let request = self.tree.request_of(line, &messages, &parent);
        if parent.thread == MAIN_THREAD && request.is_some() && request != parent.request {
            while let Some(prompt) = self.queue.take_delivered(thread.conversation.clock) {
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
        self.tree.insert(key, node);
        self.chosen_leaf = None;
        Ok(())
    }

    /// The node that a line goes below. It is made up when the line names none that we have seen.
    fn parent_of(&mut self, line: &Line, sink: &mut dyn Sink) -> Result<Node> {
        let stated = line.parent();
        if let Parent::Uuid(uuid) = &stated
            && let Some(mut parent) = self.tree.add_child_to(MessageKey::of(uuid))
        {
            // Version 1.0 hangs a shell command from the caveat, whatever was said since. That is
            // no rewind.
            if parent.is_caveat && line.is_shell_command() {
                parent.last_message = self.threads[parent.thread].conversation.tip;
            }
            return Ok(parent);
        }
        let is_root = stated == Parent::Null && !line.is_compact_boundary();
        let main = &self.threads[MAIN_THREAD].conversation.header;
        let is_inline_subagent = line.is_sidechain == Some(true) && main.supervisor().is_none();
        let mut thread = MAIN_THREAD;
        if is_inline_subagent {
            if is_root || self.threads.len() == 1 {
                self.start_inline_subagent(line, sink)?;
            }
            thread = self.threads.len() - 1;
        }
        if is_root {
            return Ok(Node::stand_in(thread, None));
        }
        // The parent was on a line that is lost, so the best guess is what came just before.
        Ok(Node::stand_in(
            thread,
            self.threads[thread].conversation.tip,
        ))
    }

    fn start_inline_subagent(&mut self, line: &Line, sink: &mut dyn Sink) -> Result<()> {
        let main = &mut self.threads[MAIN_THREAD].conversation;
        main.open(sink)?;
        let id = line.agent_id.as_deref().or(line.uuid.as_deref());
        let header = header::subagent(self.agent, &main.header.native_id, id.unwrap_or("inline"));
        self.threads.push(Thread::new(header));
        Ok(())
    }

    /// A title that the user gave comes before one that the client made.
    fn title(&self) -> Option<String> {
        let stem = self.name.trim_end_matches(".jsonl");
        let title = self
            .custom_title
            .clone()
            .filter(|title| !title.is_empty())
            .or_else(|| self.side_file_field(&format!("{stem}/custom-title.json"), "customTitle"))
            .or_else(|| self.ai_title.clone());
        if title.is_some() || self.is_warmup {
            return title;
        }
        self.side_file_field(&format!("{stem}.meta.json"), "description")
    }

    fn side_file_field(&self, name: &str, field: &str) -> Option<String> {
        let text = lines::whole(self.files, name).ok()?;
        let object: Value = serde_json::from_str(&text).ok()?;
        object[field].filled()
    }

    fn finish(mut self, sink: &mut dyn Sink) -> Result<()> {
        let title = self.title();
        let main = &mut self.threads[MAIN_THREAD].conversation;
        main.header.title.value = title;
        // The record may stand before the first line, which then names an earlier folder.
        if let Some(folder) = &self.relocated_to {
            header::relocate(&mut main.header, folder);
        }
        if let Some(key) = self.chosen_leaf
            && let Some(leaf) = self.tree.leaf_of_main_thread(key)
        {
            main.tip = self.tree.tip_at(leaf);
        }
        // A session without messages is still dated, by its last line.
        if main.header.started.is_none() && main.clock > Timestamp::default() {
            main.header.span(main.clock);
        }
        for thread in self.threads {
            thread.conversation.finish(sink)?;
        }
        self.reported.finish(sink)
    }
}
