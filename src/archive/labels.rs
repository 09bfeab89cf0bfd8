//! What the user says about a session: its name and its pin.

use super::Archive;
use crate::error::Result;
use crate::model::{Session, SessionId};
use crate::ops::context::{label, window};

impl Archive {
    /// Names a session, and returns it as it is now. A blank name takes the name away.
    pub(crate) fn rename(&self, session: SessionId, name: &str) -> Result<Session> {
        label::rename(&self.home.store, session, name)
    }

    /// Asks the summarizer for a name that fits the session's content. Without one, the session's
    /// title is the best that we know. It stores nothing.
    pub(crate) fn suggest_name(&self, session: SessionId) -> Result<String> {
        let db = self.home.store.read()?;
        let (_, messages) = window::view(&db, session)?;
        let unnamed_title = label::title_without_name(db.session(session)?);
        drop(db);
        Ok(self
            .summary_writer
            .name(&messages)?
            .unwrap_or(unnamed_title))
    }

    /// Keeps a session from being pruned, and returns it as it is now.
    pub(crate) fn pin(&self, session: SessionId) -> Result<Session> {
        label::pin(&self.home.store, session, true)
    }

    /// Lets a session be pruned again, and returns it as it is now.
    pub(crate) fn unpin(&self, session: SessionId) -> Result<Session> {
        label::pin(&self.home.store, session, false)
    }
}
