//! Listing sessions, and finding the one that a person means.

use super::Archive;
use crate::error::Result;
use crate::model::{Filter, Session};
use crate::search::lookup;
use crate::store::Depth;

impl Archive {
    /// Top-level sessions, newest activity first.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Session>> {
        self.home
            .store
            .read()?
            .sessions(filter, Depth::TopLevel, None)
    }

    /// The session with this id (ours or its agent's), name, or unique prefix of an id.
    pub fn find(&self, wanted: &str) -> Result<Session> {
        lookup::exactly(&self.home.store.read()?, wanted)
    }

    /// Also by `last` and by part of a title, for requests that remove nothing.
    pub(crate) fn find_loosely(&self, wanted: &str) -> Result<Session> {
        lookup::loosely(&self.home.store.read()?, wanted)
    }

    /// The session and the message number of a `SESSION[:N]`.
    pub(crate) fn find_reference(&self, wanted: &str) -> Result<(Session, Option<u32>)> {
        lookup::reference(&self.home.store.read()?, wanted)
    }

    /// The calling agent's session, else the one that is going on in this project.
    pub(crate) fn current_session(&self) -> Result<Option<Session>> {
        lookup::current(&self.home.store.read()?, &self.environment)
    }

    pub(crate) fn is_empty(&self) -> Result<bool> {
        let db = self.home.store.read()?;
        Ok(db
            .sessions(&Filter::default(), Depth::TopLevel, Some(1))?
            .is_empty())
    }
}
