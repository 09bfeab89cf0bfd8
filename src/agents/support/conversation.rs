//! Builds a session for a sink, and does what is the same for every agent: it joins results to their calls, notes
//! the files that they changed, and marks our own output where it comes back.

use foldhash::HashMap;

use super::lines::Passed;
use crate::agents::tools::{Action, Call};
use crate::agents::{Files, HOOK_MARK, Sink};
use crate::error::Result;
use crate::model::tool;
use crate::model::{ChangeKind, FileChange, Header, Kind, Message, MessageKey, Timestamp, Tokens};

/// How many messages may wait for the session's folder to be known, which decides whether it is excluded.
const MOST_WAITING: usize = 64;

pub struct Conversation {
    pub header: Header,
    /// The parent of the next message, and in the end the head.
    pub tip: Option<MessageKey>,
    /// The time for a record that has none.
    pub clock: Timestamp,
    /// Marks the next messages as copies of a parent's.
    pub inheriting: bool,
    calls: Calls,
    occurrences: HashMap<MessageKey, usize>,
    /// The last message always waits, because its token counts may come after it.
    waiting: Vec<Message>,
    is_open: bool,
}

impl Conversation {
    pub fn new(header: Header) -> Self {
        let (calls, occurrences, waiting) = Default::default();
        let clock = header.started.unwrap_or_default();
        Self {
            header,
            tip: None,
            clock,
            inheriting: false,
            calls,
            occurrences,
            waiting,
            is_open: false,
        }
    }

    /// A record's time, else that of the record before it.
    pub fn time(&mut self, time: Option<Timestamp>) -> Timestamp {
        self.clock = time.unwrap_or(self.clock);
        self.clock
    }

    /// A key for a message without an id: what it says, and how many times that has been said.
    pub fn mint_key(&mut self, message: &Message) -> MessageKey {
        let signature = message.signature();
        let seen = self.occurrences.entry(signature).or_default();
        *seen += 1;
        signature.nth(*seen - 1)
    }

    /// Adds a message below the tip. Blank ones are dropped, unless their being there is the news.
    pub fn push(
        &mut self,
        sink: &mut dyn Sink,
        key: MessageKey,
        mut message: Message,
    ) -> Result<()> {
        let may_be_blank = matches!(
            message.kind,
            Kind::ToolCall | Kind::ToolResult | Kind::Summary
        );
        if message.text.trim().is_empty() && !may_be_blank {
            self.bill(message.usage);
            return Ok(());
        }
        if message.text.contains('\0') {
            message.text = message.text.replace('\0', "\u{fffd}");
        }
        message.key = key;
        message.inherited |= self.inheriting;
        if message.kind.is_in_tree() {
            message.parent = self.tip.replace(key);
        }
        self.calls
            .annotate(&mut message, self.header.cwd.as_deref());
        self.header.span(message.time);
        if self.is_open || self.header.cwd.is_some() || self.waiting.len() >= MOST_WAITING {
            self.drain(sink)?;
        }
        self.waiting.push(message);
        Ok(())
    }

    /// Adds token counts to the last message.
    pub fn bill(&mut self, usage: Tokens) {
        if let Some(last) = self.waiting.last_mut() {
            last.usage = last.usage.plus(usage);
        }
    }

    pub fn last(&mut self) -> Option<&mut Message> {
        self.waiting.last_mut()
    }

    /// Opens the session now, so that it comes before any other that the same file holds.
    pub fn open(&mut self, sink: &mut dyn Sink) -> Result<()> {
        if std::mem::replace(&mut self.is_open, true) {
            Ok(())
        } else {
            sink.open(&self.header)
        }
    }

    fn drain(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.open(sink)?;
        self.waiting
            .drain(..)
            .try_for_each(|message| sink.message(self.header.id, message))
    }

    pub fn note_passed(
        &mut self,
        sink: &mut dyn Sink,
        files: &dyn Files,
        name: &str,
        passed: Passed,
    ) {
        self.header.skipped.add(&passed.skipped);
        if let Some(reason) = passed.refusal {
            sink.refuse(files.path(name), reason);
        }
    }

    pub fn finish(mut self, sink: &mut dyn Sink) -> Result<()> {
        self.drain(sink)?;
        self.header.head.value = self.tip;
        sink.close(self.header)
    }
}

/// The calls that still wait for their results.
#[derive(Default)]
pub struct Calls(HashMap<String, Waiting>);

struct Waiting {
    tool: Option<String>,
    echo: bool,
    changes: Vec<FileChange>,
}

impl Calls {
    pub fn awaits(&self, call_id: &str) -> bool {
        self.0.contains_key(call_id)
    }

    pub fn annotate(&mut self, message: &mut Message, cwd: Option<&str>) {
        match (message.kind, &message.call_id) {
            (Kind::ToolCall, Some(id)) => {
                let call = Call::of(message);
                let (echo, changes) =
                    (calls_us(&call, message.tool_name()), changes_of(&call, cwd));
                self.0.insert(
                    id.clone(),
                    Waiting {
                        tool: message.tool.clone(),
                        echo,
                        changes,
                    },
                );
                message.echo = echo;
            }
            (Kind::ToolResult, Some(id)) => {
                let Some(mut call) = self.0.remove(id) else {
                    return;
                };
                (message.tool, message.echo) = (call.tool, call.echo);
                if let [only] = &mut call.changes[..]
                    && says_created(&message.text)
                {
                    only.change = ChangeKind::Created;
                }
                if !message.failed && message.changes.is_empty() {
                    message.changes = call.changes;
                }
            }
            (Kind::Context, _) => {
                message.echo =
                    message.text[..message.text.floor_char_boundary(200)].contains(HOOK_MARK)
            }
            _ => {}
        }
    }
}

fn changes_of(call: &Call, cwd: Option<&str>) -> Vec<FileChange> {
    let mut changes: Vec<FileChange> = Vec::new();
    for edit in call.edits() {
        let path = tool::absolute(&edit.path, cwd);
        let change = match edit.action {
            Action::Create(_) => ChangeKind::Created,
            Action::Delete => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        match changes.iter_mut().find(|earlier| earlier.path == path) {
            Some(earlier) if change == ChangeKind::Deleted => earlier.change = change,
            Some(_) => {}
            None => changes.push(FileChange { path, change }),
        }
    }
    changes
}

fn says_created(result: &str) -> bool {
    let start = &result[..result.floor_char_boundary(80)];
    [
        "File created successfully",
        "Successfully created",
        "action: create",
    ]
    .iter()
    .any(|phrase| start.contains(phrase))
}

/// True for a call of our MCP server, or a shell command that runs us.
fn calls_us(call: &Call, tool: &str) -> bool {
    let runs_us = |step: &str| {
        step.split_whitespace()
            .find(|word| !word.contains('='))
            .map(tool::file_name)
            == Some("sessions")
    };
    let is_ours = |command: &str| {
        !command.contains("<<") && command.split([';', '|', '&', '(', '\n']).any(runs_us)
    };
    ["mcp__sessions__", "mcp_sessions_", "sessions_"]
        .iter()
        .any(|prefix| tool.starts_with(prefix))
        || (tool == "exec" && call.mentions("tools.mcp__sessions__"))
        || (call.mentions("sessions") && call.command().is_some_and(|command| is_ours(&command)))
}
