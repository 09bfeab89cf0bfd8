//! What the preview tells of a session besides its hit: where the conversation has got to.

use crate::archive::Archive;
use crate::error::Result;
use crate::model::{Kind, Message, SessionId};

const MOST_PROMPTS: usize = 3;

#[derive(Default)]
pub struct Preview {
    /// The latest, oldest first.
    pub prompts: Vec<Message>,
    /// The last reply to the last of them.
    pub reply: Option<Message>,
}

impl Preview {
    pub fn load(archive: &Archive, id: SessionId) -> Result<Self> {
        let thread = archive.thread(id, None)?;
        let latest_first = || thread.steps.iter().rev();
        let prompts = latest_first().filter(|step| step.starts_turn);
        let mut prompts = archive.messages_of(id, prompts.take(MOST_PROMPTS))?;
        prompts.reverse();
        let mut last_turn = latest_first().take_while(|step| !step.starts_turn);
        let reply = last_turn.find(|step| step.kind == Kind::Reply);
        Ok(Self {
            prompts,
            reply: archive.messages_of(id, reply)?.pop(),
        })
    }
}
