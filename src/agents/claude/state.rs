//! All that the reader remembers from one line to the next, and how that is saved.

use serde::{Deserialize, Serialize};

use super::progress::Subagents;
use super::queue::Queue;
use super::thread::Thread;
use super::tree::Tree;
use crate::model::MessageKey;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// The session itself, then its inline sub-agents. Empty until the first line of the tree.
    pub threads: Vec<Thread>,
    pub tree: Tree,
    pub queue: Queue,
    pub reported: Subagents,
    /// The first message that the last compaction kept, for the summary that follows it.
    pub first_preserved: Option<MessageKey>,
    /// A leaf that a line after the last message names as the one to resume from.
    pub chosen_leaf: Option<MessageKey>,
    pub custom_title: Option<String>,
    pub ai_title: Option<String>,
    /// Each is the title of whichever session in the folder holds the message.
    pub title_hints: Vec<(MessageKey, String)>,
    /// The folder that the client last moved the session to.
    pub relocated_to: Option<String>,
    /// A sub-agent that only warms the prompt cache is archived with its parent, but holds no
    /// conversation.
    pub is_warmup: bool,
}

impl State {
    /// Forgets what new lines are unlikely to need. `None` for a state that cannot be taken up.
    pub fn save(&mut self) -> Option<Vec<u8>> {
        let can_be_saved = |thread: &Thread| thread.conversation.can_be_saved();
        if self.threads.is_empty() || !self.threads.iter().all(can_be_saved) {
            return None;
        }
        self.threads.iter_mut().for_each(Thread::forget_old);
        self.tree.forget_old();
        serde_json::to_vec(self).ok()
    }

    /// True once a line has needed what was forgotten.
    pub fn has_missed(&self) -> bool {
        self.tree.has_missed()
            || self.reported.has_missed()
            || self.threads.iter().any(Thread::has_missed)
    }
}
