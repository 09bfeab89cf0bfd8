//! What the picker is showing, which decides what the keys do.

use super::action::{Movement, Purpose};
use crate::model::Message;

pub enum Mode {
    List,
    Reading(Reader),
    Prompts(PromptList),
    /// Holds the name as typed so far.
    Naming(String),
    Deleting,
}

/// A conversation, and the place in it that is at the top of the screen.
pub struct Reader {
    pub messages: Vec<Message>,
    /// An index into `messages`.
    pub top_message: usize,
    /// A line of that message. Scrolling may take it past either end; the view, which knows how
    /// lines wrap, carries that over into the neighbouring messages.
    pub top_line: isize,
}

pub struct PromptList {
    pub purpose: Purpose,
    pub prompts: Vec<Message>,
    pub cursor: usize,
}

impl Reader {
    pub fn scroll(&mut self, movement: Movement, page: usize) {
        match movement {
            Movement::Rows(rows) => self.top_line += rows,
            Movement::Pages(pages) => self.top_line += pages * page as isize,
            Movement::Start | Movement::End => {
                self.top_message = movement.apply(self.top_message, self.messages.len(), page);
                self.top_line = 0;
            }
        }
    }
}

impl PromptList {
    pub fn selected(&self) -> Option<&Message> {
        self.prompts.get(self.cursor)
    }
}
