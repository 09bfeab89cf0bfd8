//! The pieces of a conversation as it is read: a block for each step, grouped into turns.

use super::form::Form;
use crate::model::{Message, Timestamp};

/// How much of a conversation is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Prompts, replies, plans and summaries of the active branch.
    Dialogue,
    #[default]
    Full,
    /// Also what the agent injected.
    WithContext,
}

pub struct Block {
    /// The message's number, or 0 for one that is not stored.
    pub number: u32,
    pub time: Timestamp,
    pub body: Body,
}

impl Block {
    pub fn of(message: &Message, body: Body) -> Self {
        Self {
            number: message.number,
            time: message.time,
            body,
        }
    }
}

pub enum Body {
    Prompt(String),
    Reply(String),
    Thinking(String),
    Summary(String),
    Tool(ToolUse),
    /// A call that is shown as what it is, with its result where that says anything.
    Form(Form, Option<String>),
    /// Text that is shown as it stands, under a label.
    Note(Note, String),
    Attachment {
        description: String,
        /// An image's data URL, where images were asked for.
        url: Option<String>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Note {
    Command,
    #[strum(to_string = "Shell command")]
    ShellCommand,
    Output,
    Interrupted,
    Declined,
    Error,
    Event,
    Snapshot,
    Context,
    Attachment,
}

/// A call of a tool together with its result.
pub struct ToolUse {
    pub name: String,
    /// What it was called on, such as a file. It may be empty.
    pub subject: String,
    pub input: Option<Code>,
    pub output: Option<String>,
    pub failed: bool,
}

pub struct Code {
    /// As a Markdown fence names it, or empty.
    pub language: &'static str,
    pub text: String,
}

impl Code {
    pub const DIFF: &str = "diff";
    pub const SHELL: &str = "sh";
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Speaker {
    User,
    Assistant,
    Compaction,
}

/// What one speaker said and did before the next took over.
pub struct Turn<'a> {
    pub speaker: Speaker,
    pub first: &'a Block,
    pub blocks: Vec<&'a Block>,
}

impl Body {
    /// Whose turn it belongs to. `None` goes on with the turn before it.
    fn speaker(&self) -> Option<Speaker> {
        match self {
            Self::Prompt(_) | Self::Note(Note::Command | Note::ShellCommand, _) => {
                Some(Speaker::User)
            }
            Self::Reply(_) | Self::Thinking(_) | Self::Tool(_) | Self::Form(..) => {
                Some(Speaker::Assistant)
            }
            Self::Summary(_) => Some(Speaker::Compaction),
            Self::Note(..) | Self::Attachment { .. } => None,
        }
    }
}

impl Turn<'_> {
    /// The assistant's steps make one turn, whereas each prompt and each summary starts its own.
    fn goes_on_with(&self, block: &Block) -> bool {
        match block.body.speaker() {
            None => true,
            Some(Speaker::Assistant) => self.speaker == Speaker::Assistant,
            Some(Speaker::User | Speaker::Compaction) => false,
        }
    }
}

pub fn turns(blocks: &[Block]) -> Vec<Turn<'_>> {
    let mut turns: Vec<Turn> = Vec::new();
    for block in blocks {
        match turns.last_mut() {
            Some(turn) if turn.goes_on_with(block) => turn.blocks.push(block),
            _ => turns.push(Turn {
                speaker: block.body.speaker().unwrap_or(Speaker::User),
                first: block,
                blocks: vec![block],
            }),
        }
    }
    turns
}
