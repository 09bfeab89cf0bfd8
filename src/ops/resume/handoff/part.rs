//! The pieces that a hand-off is made of. Each is kept, cut or left out by itself.

use std::cell::OnceCell;

use crate::model::{Kind, Timestamp};
use crate::ops::context::tokens;
use crate::text::clean;

/// The blank line between two parts of a reply.
const JOIN_TOKENS: usize = 1;
/// The two lines around a block of code.
const FENCE_TOKENS: usize = 8;
const GAP: &str = "\n[…]\n";

/// What a part is about, which decides how soon it gets room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Prompt,
    Summary,
    /// The last reply of a turn.
    Answer,
    /// A reply on the way to the answer.
    Remark,
    /// A plan that the agent put forward with a tool.
    Plan,
    /// One line on an edit, a command or another deed, with its outcome.
    Action,
    Diff,
    /// The whole of a command that is too long for its line.
    Script,
    /// What a failed action printed.
    Failure,
    /// What any other action printed.
    Output,
    /// One line on a call that only looked at something, and is easily made again.
    Lookup,
    /// What a lookup found.
    Finding,
}

impl Topic {
    pub fn is_dialogue(self) -> bool {
        matches!(
            self,
            Self::Prompt | Self::Summary | Self::Answer | Self::Remark
        )
    }

    /// The language of its code block, if it stands in one.
    fn language(self) -> Option<&'static str> {
        match self {
            Self::Diff => Some("diff"),
            Self::Script => Some("sh"),
            Self::Failure | Self::Output | Self::Finding => Some(""),
            _ => None,
        }
    }
}

pub struct Part {
    pub topic: Topic,
    pub time: Timestamp,
    /// The position of the part without which this one makes no sense.
    pub heading: Option<usize>,
    text: String,
    /// Counting is slow, and most output never comes up for room.
    tokens: OnceCell<usize>,
}

impl Part {
    pub fn new(topic: Topic, time: Timestamp, text: &str) -> Self {
        Self {
            topic,
            time,
            heading: None,
            text: clean(text).into(),
            tokens: OnceCell::new(),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// The kind of the message that it goes into.
    pub fn kind(&self) -> Kind {
        match self.topic {
            Topic::Prompt => Kind::Prompt,
            Topic::Summary => Kind::Summary,
            _ => Kind::Reply,
        }
    }

    /// The size of its text.
    pub fn tokens(&self) -> usize {
        *self.tokens.get_or_init(|| tokens::count(&self.text))
    }

    /// What it costs beside its text. A prompt also pays for the message that answers it.
    pub fn overhead(&self) -> usize {
        if self.kind() != Kind::Reply {
            2 * tokens::PER_MESSAGE
        } else if self.topic.language().is_some() {
            JOIN_TOKENS + FENCE_TOKENS
        } else {
            JOIN_TOKENS
        }
    }

    /// A bound on its whole cost that needs no tokenizer.
    pub fn most_tokens(&self) -> usize {
        self.overhead() + self.text.len()
    }

    /// Its text, cut to `limit` tokens, and in a code block if it belongs in one.
    pub fn text_within(&self, limit: usize) -> String {
        let text = if self.text.len() <= limit || self.tokens() <= limit {
            self.text.clone()
        } else if matches!(self.topic, Topic::Diff | Topic::Script | Topic::Plan) {
            tokens::cut(&self.text, limit)
        } else {
            self.ends_within(limit)
        };
        match self.topic.language() {
            Some(language) => fenced(language, &text),
            None => text,
        }
    }

    /// A request often follows what was pasted, and a program's verdict comes last.
    fn ends_within(&self, limit: usize) -> String {
        let mut bytes = self.text.len() * limit / self.tokens();
        while bytes > 0 {
            let ends = both_ends(&self.text, bytes);
            let needed = tokens::count(&ends);
            if needed <= limit {
                return ends;
            }
            bytes = bytes * limit / needed;
        }
        "…".into()
    }
}

/// At most `bytes` of a text, taken from its start and its end, and parted between words.
pub fn both_ends(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 2)..];
    // Some languages have no spaces, so a word's end counts only if it is near.
    let start = match start.rsplit_once(char::is_whitespace) {
        Some((words, rest)) if rest.len() < words.len() => words,
        _ => start,
    };
    let end = match end.split_once(char::is_whitespace) {
        Some((rest, words)) if rest.len() < words.len() => words,
        _ => end,
    };
    format!("{start}{GAP}{end}")
}

/// The fence is longer than any run of backticks in the text, which could otherwise end it.
fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}
