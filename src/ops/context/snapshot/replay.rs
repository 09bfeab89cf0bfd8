//! Goes through a session's messages and events in order of time, to learn the state of the work.

use foldhash::HashMap;

use super::blockers::Blockers;
use super::tasks::Tasks;
use crate::agents::is_declined;
use crate::agents::tools::{Call, ToolKind};
use crate::error::Result;
use crate::model::{EventType, Kind, Message, SessionId, tool};
use crate::store::Db;

/// Only the end of a longer branch is read.
const MAX_MESSAGES: usize = 3000;

/// The state of the work. Every list has its oldest item first.
#[derive(Default)]
pub struct Replay {
    /// The first prompt, else the title.
    pub goal: String,
    pub tasks: Tasks,
    pub blockers: Blockers,
    /// The tasks that were logged as completed.
    pub completed: Vec<String>,
    pub decisions: Vec<String>,
    pub changed_files: Vec<String>,
    /// Logged edits that no completed task has followed.
    pub editing: Vec<String>,
    pub last_prompt: Option<String>,
    /// Whether the agent has replied to the last prompt, and called no tool since.
    pub is_answered: bool,
    /// The shell commands that await their results, by the id of the call.
    running_commands: HashMap<String, String>,
}

impl Replay {
    pub fn of(db: &Db, id: SessionId) -> Result<Self> {
        let outline = db.outline(id)?;
        let branch = outline.branch();
        let cwd = outline.session.header.cwd.as_deref();
        let goal = first_prompt(db, id, &branch)?.or_else(|| outline.session.title());
        let mut replay = Self {
            goal: goal.unwrap_or_default(),
            ..Self::default()
        };

        let mut events = db.fill(id, &outline.events())?.into_iter().peekable();
        for &message in &branch[branch.len().saturating_sub(MAX_MESSAGES)..] {
            while let Some(event) = events.next_if(|event| event.time < message.time) {
                replay.event(event);
            }
            if needs_text(message) {
                let filled = db.fill(id, &[message])?;
                replay.message(filled.first().unwrap_or(message), cwd);
            } else {
                replay.message(message, cwd);
            }
        }
        for event in events {
            replay.event(event);
        }
        Ok(replay)
    }

    fn message(&mut self, message: &Message, cwd: Option<&str>) {
        for change in &message.changes {
            let path = tool::relative(&change.path, cwd);
            self.changed_files.retain(|earlier| earlier != path);
            self.changed_files.push(path.into());
        }
        match (message.kind, &message.call_id) {
            (Kind::Prompt, _) if message.is_decision() => {
                let text = message.text.trim_start_matches("> ");
                self.decisions.push(text.replace("\n> ", "\n"));
            }
            (Kind::Prompt, _) => {
                self.last_prompt = Some(message.text.clone());
                self.is_answered = false;
            }
            (Kind::Reply, _) => self.is_answered = true,
            (Kind::ToolCall, Some(call_id)) => {
                let call = Call::of(message);
                self.tasks.follow(&call);
                if let Some(command) = call.command() {
                    self.running_commands
                        .insert(call_id.clone(), command.into());
                }
                self.is_answered = false;
            }
            (Kind::ToolResult, Some(call_id)) => {
                if let Some(command) = self.running_commands.remove(call_id)
                    && !is_declined(message)
                {
                    self.blockers.command_finished(command, message);
                }
            }
            _ => {}
        }
    }

    fn event(&mut self, event: Message) {
        let Ok(kind) = event.tool_name().parse() else {
            return;
        };
        let text = event.text;
        match kind {
            EventType::DecisionMade => self.decisions.push(text),
            EventType::FileEdited => self.editing.push(text),
            EventType::ErrorHit => self.blockers.error_logged(text),
            EventType::TaskCompleted => {
                self.blockers.task_completed(&text);
                self.tasks.remove(&text);
                self.changed_files.append(&mut self.editing);
                self.completed.push(text);
            }
        }
    }
}

fn first_prompt(db: &Db, id: SessionId, branch: &[&Message]) -> Result<Option<String>> {
    let Some(first) = branch.iter().find(|message| message.kind == Kind::Prompt) else {
        return Ok(None);
    };
    Ok(db.fill(id, &[*first])?.pop().map(|prompt| prompt.text))
}

/// An outline has no texts, and most of them are never needed.
fn needs_text(message: &Message) -> bool {
    // Not every agent marks a command that was declined as failed.
    let is_of_command = || {
        let kind = ToolKind::named(message.tool_name());
        matches!(kind, ToolKind::Shell | ToolKind::Script)
    };
    matches!(message.kind, Kind::Prompt | Kind::ToolCall) || message.failed || is_of_command()
}
