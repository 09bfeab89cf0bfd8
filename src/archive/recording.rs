//! Recording sessions, and the context that an agent goes on from.

use super::Archive;
use crate::error::Result;
use crate::model::{EventType, Kind, Message, Session, SessionId};
pub(crate) use crate::ops::context::compact::CompactOptions;
pub(crate) use crate::ops::context::record::NewSession;
pub(crate) use crate::ops::context::snapshot::Snapshot;
use crate::ops::context::{compact, events, record, window};

/// Which of a session's messages to continue from.
pub(crate) struct LoadRequest {
    pub extent: Extent,
    /// The most tokens that the messages may take.
    pub budget: Option<usize>,
    /// Whether to include what an agent injected, such as instructions and reminders.
    pub includes_injected: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Each summary stands in place of what it covers.
    Compacted,
    /// The whole active branch.
    Full,
}

/// What an agent needs to pick up its work again.
pub(crate) struct Handover {
    pub session: Session,
    pub snapshot: Snapshot,
    /// The project's latest other session, where `session` is the caller's own.
    pub previous: Option<Session>,
}

impl Archive {
    /// Starts recording a session.
    pub fn create(&self, new: &NewSession) -> Result<SessionId> {
        Ok(self.create_session(new)?.id())
    }

    /// [`Archive::create`], for a caller that wants more than the id.
    pub(crate) fn create_session(&self, new: &NewSession) -> Result<Session> {
        record::create(&self.home.store, new)
    }

    /// Adds a message to a recorded session, and returns its number. It never waits for a
    /// summarizer.
    pub fn append(&self, session: SessionId, message: Message) -> Result<u32> {
        let mut numbers = self.append_all(session, [message])?;
        Ok(numbers.pop().unwrap_or_default())
    }

    /// Adds several messages, all or none.
    pub fn append_all(
        &self,
        session: SessionId,
        messages: impl IntoIterator<Item = Message>,
    ) -> Result<Vec<u32>> {
        record::append(&self.home.store, session, messages.into_iter().collect())
    }

    /// What to send to a model: memories, the summary, and recent messages, within
    /// `max_context_tokens`.
    ///
    /// A recorded session that has passed `compression_threshold` is compacted first.
    pub fn context(&self, session: SessionId) -> Result<Vec<Message>> {
        self.context_within(session, self.home.config.max_context_tokens)
    }

    fn context_within(&self, session: SessionId, limit: usize) -> Result<Vec<Message>> {
        compact::context(&self.home, &self.summary_writer, session, limit)
    }

    /// The whole active branch, with the summaries and all that they cover.
    pub fn history(&self, session: SessionId) -> Result<Vec<Message>> {
        self.active_branch(session)
    }

    /// The conversation to continue from. For a recorded session that is its context, so this may
    /// use the summarizer. An agent's session is never compacted here, and has no limit but the
    /// request's.
    pub(crate) fn load(&self, session: &Session, request: &LoadRequest) -> Result<Vec<Message>> {
        let id = session.id();
        let is_recorded = record::is_recorded(session);
        let mut messages = match request.extent {
            Extent::Compacted if is_recorded => {
                let default = self.home.config.max_context_tokens;
                return self.context_within(id, request.budget.unwrap_or(default));
            }
            Extent::Compacted => window::view(&self.home.store.read()?, id)?.1,
            Extent::Full => self.history(id)?,
        };
        // A recorded session's context messages are the user's own system messages.
        if !is_recorded && !request.includes_injected {
            messages.retain(|message| message.kind != Kind::Context);
        }
        match request.budget {
            Some(budget) => Ok(window::fit(messages, budget)),
            None => Ok(messages),
        }
    }

    /// Summarizes the older messages now. Returns the summary, or `None` if there was nothing to
    /// cover.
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

    /// The session that is going on. If there is none, one is started in this project, so that a
    /// caller whose history we cannot read still has somewhere to log its events.
    pub(crate) fn current_or_new_session(&self) -> Result<Session> {
        match self.current_session()? {
            Some(session) => Ok(session),
            None => self.create_session(&NewSession::here(&self.environment)),
        }
    }

    /// Where a session stands, as Markdown: Goal, Completed, In progress, Blockers and Next steps.
    pub fn snapshot(&self, session: SessionId) -> Result<String> {
        Ok(self.snapshot_of(session)?.to_string())
    }

    /// [`Archive::snapshot`] with its sections apart.
    pub(crate) fn snapshot_of(&self, session: SessionId) -> Result<Snapshot> {
        Snapshot::of(&self.home.store.read()?, session)
    }

    /// Where the named session stands, else the current one, else this project's latest. `None`
    /// if the project has no session.
    pub(crate) fn handover(&self, named: Option<Session>) -> Result<Option<Handover>> {
        if let Some(session) = named {
            return self.handover_of(session, None).map(Some);
        }
        let current = self.current_session()?;
        let current_id = current.as_ref().map(Session::id);
        let latest_other = self.latest_session(&self.filter_here()?, |session| {
            !session.is_foreign() && Some(session.id()) != current_id
        })?;
        match (current, latest_other) {
            (Some(current), previous) => self.handover_of(current, previous).map(Some),
            (None, Some(latest)) => self.handover_of(latest, None).map(Some),
            (None, None) => Ok(None),
        }
    }

    fn handover_of(&self, session: Session, previous: Option<Session>) -> Result<Handover> {
        Ok(Handover {
            snapshot: self.snapshot_of(session.id())?,
            session,
            previous,
        })
    }
}
