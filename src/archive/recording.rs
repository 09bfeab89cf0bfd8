//! Recording sessions, and the context that an agent goes on from.

use super::Archive;
use crate::error::Result;
use crate::model::{EventType, Message, SessionId};
use crate::ops::context::compact::{self, CompactOptions};
use crate::ops::context::events;
use crate::ops::context::record::{self, NewSession};
pub(crate) use crate::ops::context::snapshot::Snapshot;
pub(crate) use crate::ops::context::window::paired;

impl Archive {
    /// Starts recording a session.
    pub fn create(&self, new: &NewSession) -> Result<SessionId> {
        Ok(record::create(&self.home.store, new)?.id())
    }

    /// Adds a message to a recorded session, and returns its number. It never waits for a summarizer.
    pub fn append(&self, session: SessionId, message: Message) -> Result<u32> {
        Ok(self
            .append_all(session, [message])?
            .pop()
            .unwrap_or_default())
    }

    /// Adds several messages, all or none.
    pub fn append_all(
        &self,
        session: SessionId,
        messages: impl IntoIterator<Item = Message>,
    ) -> Result<Vec<u32>> {
        record::append(&self.home.store, session, messages.into_iter().collect())
    }

    /// What to send to a model: memories, the summary, and recent messages, within `max_context_tokens`.
    ///
    /// A recorded session that has passed `compression_threshold` is compacted first.
    pub fn context(&self, session: SessionId) -> Result<Vec<Message>> {
        compact::context(
            &self.home,
            &self.summary_writer,
            session,
            self.home.config.max_context_tokens,
        )
    }

    /// The whole active branch, with the summaries and all that they cover.
    pub fn history(&self, session: SessionId) -> Result<Vec<Message>> {
        Ok(self
            .home
            .store
            .read()?
            .transcript(session)?
            .branch()
            .into_iter()
            .cloned()
            .collect())
    }

    /// Summarizes the older messages now. Returns the summary, or `None` if there was nothing to cover.
    pub fn compact(&self, session: SessionId, options: &CompactOptions) -> Result<Option<Message>> {
        compact::compact(&self.home, &self.summary_writer, session, options)
    }

    /// Marks a session as ended. An append opens it again.
    pub fn end(&self, session: SessionId) -> Result<()> {
        record::set_ended(&self.home.store, session, true)
    }

    /// Logs an event, which the session's snapshot then reflects.
    pub fn log_event(&self, session: SessionId, kind: EventType, text: &str) -> Result<()> {
        events::log(&self.home.store, session, kind, text)
    }

    /// Where a session stands, as Markdown: Goal, Completed, In progress, Blockers and Next steps.
    pub fn snapshot(&self, session: SessionId) -> Result<String> {
        Ok(self.snapshot_of(session)?.to_string())
    }

    /// [`Archive::snapshot`] with its sections apart.
    pub(crate) fn snapshot_of(&self, session: SessionId) -> Result<Snapshot> {
        Snapshot::of(&self.home.store.read()?, session)
    }
}
