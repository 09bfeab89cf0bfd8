//! What the picker is showing, which decides what the keys do.

use super::action::Purpose;
use crate::model::Message;

pub enum Mode {
    List,
    Prompts(PromptList),
    /// Holds the name as typed so far.
    Naming(String),
    Deleting,
}

pub struct PromptList {
    pub purpose: Purpose,
    pub prompts: Vec<Message>,
    pub cursor: usize,
}

impl PromptList {
    pub fn selected(&self) -> Option<&Message> {
        self.prompts.get(self.cursor)
    }
}
