//! The thread of a range of messages.

use super::Thread;
use crate::archive::Archive;
use crate::error::Result;
use crate::model::{Kind, MessageRange, SessionId};

impl Archive {
    /// The branch that holds a range, and the range with its ends moved in to messages that have a
    /// step. An open end stays open.
    pub(crate) fn thread_within(
        &self,
        id: SessionId,
        range: MessageRange,
    ) -> Result<(Thread, MessageRange)> {
        let skeleton = self.home.store.read()?.skeleton(id)?;
        let mut messages = range.select(&skeleton)?;
        let tip = messages.last().map(|message| message.number);
        messages.retain(|message| message.kind != Kind::Context || message.label().is_some());
        let first = messages.first().map(|message| message.number).or(tip);
        // A result is shown with its call, which may stand before other calls of the range.
        let last = messages.iter().rfind(|one| one.kind != Kind::ToolResult);
        let last = last.map(|message| message.number).or(tip);
        let shown = MessageRange {
            first: first.unwrap_or(range.first),
            last: range.last.and(last),
        };
        Ok((self.thread(id, last)?, shown))
    }
}
