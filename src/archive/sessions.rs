//! Listing sessions, and finding the one that a person means.

use std::path::Path;

use super::Archive;
use crate::error::{Error, Result};
use crate::model::{Agent, Filter, Part, Session, SessionId};
use crate::search::lookup;
pub(crate) use crate::store::Depth;

impl Archive {
    /// Top-level sessions, newest activity first. An agent's empty and helper threads are left out
    /// unless they are named or pinned.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Session>> {
        self.list_up_to(filter, Depth::Conversations, None)
    }

    /// Sessions, newest activity first. Without a limit, all of them.
    pub(crate) fn list_up_to(
        &self,
        filter: &Filter,
        depth: Depth,
        limit: Option<usize>,
    ) -> Result<Vec<Session>> {
        let mut sessions = self.home.store.read()?.sessions(filter, depth, limit)?;
        self.add_team_sessions(&mut sessions, filter, depth, limit)?;
        Ok(sessions)
    }

    pub(crate) fn count_sessions(&self, filter: &Filter, depth: Depth) -> Result<usize> {
        let own = self.home.store.read()?.count_sessions(filter, depth)?;
        Ok(own + self.count_team_sessions(filter, depth)?)
    }

    /// Whether any conversation fits the filter.
    pub(crate) fn has_sessions(&self, filter: &Filter) -> Result<bool> {
        let first = self.list_up_to(filter, Depth::Conversations, Some(1))?;
        Ok(!first.is_empty())
    }

    pub(crate) fn is_empty(&self) -> Result<bool> {
        let first = self.list_up_to(&Filter::default(), Depth::TopLevel, Some(1))?;
        Ok(first.is_empty())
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

    /// The session and the range of a `SESSION[:A-B]`.
    pub(crate) fn find_part(&self, wanted: &str) -> Result<Part> {
        lookup::part(&self.home.store.read()?, wanted)
    }

    pub(crate) fn session_by_id(&self, id: SessionId) -> Result<Session> {
        let session = match self.home.store.read()?.find_session(id)? {
            None => self.team_session(id)?,
            found => found,
        };
        session.ok_or_else(|| Error::NotFound(id.to_string()))
    }

    /// The calling agent's session, else the one that is going on in this project.
    pub(crate) fn current_session(&self) -> Result<Option<Session>> {
        lookup::current(&self.home.store.read()?, &self.environment, self.caller)
    }

    /// This archive, for serving an MCP request with this `_meta`. One server may serve many of an
    /// agent's sessions, so its environment cannot tell which one is calling.
    pub(crate) fn for_request(&self, meta: &serde_json::Map<String, serde_json::Value>) -> Self {
        let caller = crate::agents::all().find_map(|descriptor| {
            let native_id = meta.get(descriptor.session_meta_key?)?.as_str()?;
            Some(SessionId::derive(descriptor.agent, native_id))
        });
        Self {
            caller,
            ..self.clone()
        }
    }

    /// The most recently active of the wanted sessions that has a conversation, or may yet get one.
    pub(crate) fn latest_session(
        &self,
        filter: &Filter,
        is_wanted: impl Fn(&Session) -> bool,
    ) -> Result<Option<Session>> {
        lookup::latest(&self.home.store.read()?, filter, is_wanted)
    }

    /// Selects the project that the process runs in.
    pub(crate) fn filter_here(&self) -> Result<Filter> {
        lookup::here(&self.home.store.read()?, &self.environment)
    }

    /// Selects a project by its name, or by any folder in it.
    pub(crate) fn filter_for_project(&self, project: &Path) -> Result<Filter> {
        lookup::project(&self.home.store.read()?, &self.environment, project)
    }

    /// What [`Filter::file`] should hold for a path as it was typed: the whole path if a session
    /// changed that very file, else the end of a path.
    #[cfg(feature = "cli")]
    pub(crate) fn file_for_filter(&self, typed: &Path) -> Result<std::path::PathBuf> {
        crate::ops::blame::locate(&self.home.store.read()?, &self.environment, typed)
    }

    /// The agent of this name, if this build knows it or the archive holds sessions of it.
    pub(crate) fn find_agent(&self, name: &str) -> Result<Option<Agent>> {
        let Some(agent) = Agent::named(name) else {
            return Ok(None);
        };
        if crate::agents::descriptor(agent).is_some() {
            return Ok(Some(agent));
        }
        let filter = Filter {
            agents: vec![agent],
            ..Filter::default()
        };
        let held = self.list_up_to(&filter, Depth::WithSubagents, Some(1))?;
        Ok(held.first().map(Session::agent))
    }
}
