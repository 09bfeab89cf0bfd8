//! Messages, and the details that hang on them.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{MessageKey, ReaderVersion, Request, Timestamp, Tokens};

/// What a message is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Kind {
    /// What the person typed.
    Prompt,
    /// What the model answered.
    Reply,
    /// The model's reasoning.
    Thinking,
    /// A call of a tool. The text is its arguments, usually as JSON.
    ToolCall,
    /// What a tool returned.
    ToolResult,
    /// Stands in for older messages after a compaction.
    Summary,
    /// Added by the agent: instructions, reminders, the output of local commands.
    Context,
    /// An image or a file that came with a message.
    Attachment,
    /// A logged event. It stands beside the conversation, and [`Message::tool`] holds its type.
    Event,
    /// A stored resume snapshot. It stands beside the conversation.
    Snapshot,
    /// The session's title or name. Only search hits have this kind.
    Title,
}

super::serde_as_text!(Kind);

impl Kind {
    /// Written to be read by a person, and so stored as plain text and ranked high.
    pub(crate) fn is_dialogue(self) -> bool {
        matches!(
            self,
            Self::Prompt | Self::Reply | Self::Summary | Self::Event | Self::Title
        )
    }

    /// Part of the tree of messages.
    pub(crate) fn is_in_tree(self) -> bool {
        !matches!(self, Self::Event | Self::Snapshot | Self::Title)
    }

    /// Counted in a session's number of messages.
    pub(crate) fn is_counted(self) -> bool {
        self.is_in_tree() && self != Self::Context
    }
}

/// What a logged event records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum EventType {
    /// A choice that later work should respect.
    DecisionMade,
    /// A file was changed.
    FileEdited,
    /// A piece of work is done. It resolves the blockers that it names.
    TaskCompleted,
    /// Something failed, and blocks the work until it is resolved.
    ErrorHit,
}

/// Marks the context messages that tell what the person did, which exports show. Kept in [`Message::tool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Label {
    Command,
    Shell,
    ShellOutput,
    Interrupted,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ChangeKind {
    Created,
    Modified,
    Deleted,
}

super::serde_as_text!(ChangeKind);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileChange {
    /// Absolute wherever the session's folder is known.
    pub path: String,
    pub change: ChangeKind,
}

/// The part of a branch that a summary stands in for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Compaction {
    /// The first message covered. `None` is the start of the branch, and the summary's own key covers nothing.
    pub from: Option<MessageKey>,
    /// The first message that is kept again. `None` covers everything up to the summary.
    pub until: Option<MessageKey>,
    /// `None` when the agent wrote the summary.
    pub author: Option<String>,
}

/// One step of a conversation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// The `N` of `SESSION:N`: stable in this archive, but no guide to order. 0 for one that is not stored.
    pub number: u32,
    /// What it is.
    pub kind: Kind,
    /// When it was written.
    pub time: Timestamp,
    /// What it says.
    pub text: String,
    /// The tool of a call or a result.
    pub tool: Option<String>,
    /// Joins a tool call to its result.
    pub call_id: Option<String>,
    /// True for a tool result that reports an error.
    pub failed: bool,
    /// The model that wrote it, where known.
    pub model: Option<String>,
    /// The tokens that it was billed for.
    pub usage: Tokens,
    pub(crate) key: MessageKey,
    pub(crate) parent: Option<MessageKey>,
    /// Copied from the session that this one was forked from.
    pub(crate) inherited: bool,
    /// A preview or an unfinished form, which a later read may replace.
    pub(crate) partial: bool,
    /// Our own output come back in a transcript. It stays out of the index, or every search would find itself.
    pub(crate) echo: bool,
    pub(crate) changes: Vec<FileChange>,
    pub(crate) compaction: Option<Compaction>,
    /// What `usage` is the sum of, where the agent tells more than that sum. See
    /// [`Message::billed_requests`].
    pub(crate) requests: Vec<Request>,
    pub(crate) reader: ReaderVersion,
}

/// Marks, in [`Message::tool`], a prompt that was split off a tool's result.
const DECISION: &str = "decision";

impl Message {
    /// What the person typed.
    pub fn prompt(text: impl Into<String>) -> Self {
        Self::new(Kind::Prompt, Timestamp::now(), text)
    }

    /// What the model answered.
    pub fn reply(text: impl Into<String>) -> Self {
        Self::new(Kind::Reply, Timestamp::now(), text)
    }

    /// A call of a tool. `id` joins it to its result.
    pub fn tool_call(tool: &str, id: &str, arguments: impl Into<String>) -> Self {
        Self::call(Timestamp::now(), tool, id, arguments)
    }

    /// What the call `id` returned. Set [`Message::failed`] for an error.
    pub fn tool_result(id: &str, output: impl Into<String>) -> Self {
        Self::result(Timestamp::now(), id, output, false)
    }

    /// A message of any other kind, such as [`Kind::Context`] for instructions.
    pub fn of_kind(kind: Kind, text: impl Into<String>) -> Self {
        Self::new(kind, Timestamp::now(), text)
    }

    /// Makes an append safe to retry: a session takes one message for each key.
    #[must_use]
    pub fn with_key(self, key: &str) -> Self {
        Self {
            key: MessageKey::of(key),
            number: 0,
            ..self
        }
    }

    pub(crate) fn new(kind: Kind, time: Timestamp, text: impl Into<String>) -> Self {
        Self {
            number: 0,
            kind,
            time,
            text: text.into(),
            tool: None,
            call_id: None,
            failed: false,
            model: None,
            usage: Tokens::default(),
            key: MessageKey::default(),
            parent: None,
            inherited: false,
            partial: false,
            echo: false,
            changes: Vec::new(),
            compaction: (kind == Kind::Summary).then(Compaction::default),
            requests: Vec::new(),
            reader: ReaderVersion::default(),
        }
    }

    pub(crate) fn call(
        time: Timestamp,
        tool: &str,
        id: &str,
        arguments: impl Into<String>,
    ) -> Self {
        Self {
            tool: Some(tool.into()),
            call_id: Some(id.into()),
            ..Self::new(Kind::ToolCall, time, arguments)
        }
    }

    pub(crate) fn result(
        time: Timestamp,
        id: &str,
        output: impl Into<String>,
        failed: bool,
    ) -> Self {
        Self {
            call_id: Some(id.into()),
            failed,
            ..Self::new(Kind::ToolResult, time, output)
        }
    }

    pub(crate) fn labelled(label: Label, time: Timestamp, text: impl Into<String>) -> Self {
        Self {
            tool: Some(label.to_string()),
            ..Self::new(Kind::Context, time, text)
        }
    }

    /// What the person said on refusing a call, or in answer to the agent's question.
    pub(crate) fn decision(time: Timestamp, text: impl Into<String>) -> Self {
        Self {
            tool: Some(DECISION.into()),
            ..Self::new(Kind::Prompt, time, text)
        }
    }

    pub(crate) fn is_decision(&self) -> bool {
        self.kind == Kind::Prompt && self.tool.as_deref() == Some(DECISION)
    }

    /// True for a prompt that is no decision. A decision lies inside a turn, and cannot be taken
    /// back alone, since the result before it says the same.
    pub(crate) fn starts_turn(&self) -> bool {
        self.kind == Kind::Prompt && !self.is_decision()
    }

    pub(crate) fn event(kind: impl ToString, time: Timestamp, text: impl Into<String>) -> Self {
        Self {
            tool: Some(kind.to_string()),
            ..Self::new(Kind::Event, time, text)
        }
    }

    /// Its requests. Where none is spelt out, its token counts stand for one at its own time.
    pub(crate) fn billed_requests(&self) -> Vec<Request> {
        if !self.requests.is_empty() || self.usage == Tokens::default() {
            return self.requests.clone();
        }
        vec![Request {
            time: self.time,
            model: self.model.clone(),
            tokens: self.usage.clamped(),
            ..Request::default()
        }]
    }

    pub(crate) fn label(&self) -> Option<Label> {
        self.tool
            .as_deref()
            .filter(|_| self.kind == Kind::Context)?
            .parse()
            .ok()
    }

    pub(crate) fn tool_name(&self) -> &str {
        self.tool.as_deref().unwrap_or("tool")
    }

    /// The text of a tool result as a model is sent it. Anthropic refuses a failure without one.
    pub(crate) fn result_text(&self) -> &str {
        if self.failed && self.text.trim().is_empty() {
            "(failed without output)"
        } else {
            &self.text
        }
    }

    /// What identifies this message where the source gives it no id. Tool calls go by their call id, because agents
    /// blank old arguments and output.
    pub(crate) fn signature(&self) -> MessageKey {
        let call_id = self.call_id.as_deref().filter(|id| !id.is_empty());
        MessageKey::of(self.kind.into()).join(call_id.unwrap_or(&self.text))
    }
}
