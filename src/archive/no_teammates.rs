//! Stands for `teammates` in a build without the command line, which cannot join a team.

use foldhash::HashMap;

use super::Archive;
use crate::error::Result;
use crate::model::{Filter, Request, Session, SessionId};
use crate::search::{Found, SearchOptions};
use crate::store::Depth;
use crate::text::Redactor;

pub(super) enum Team {}

impl Archive {
    pub(super) fn add_team_sessions(
        &self,
        _: &mut Vec<Session>,
        _: &Filter,
        _: Depth,
        _: Option<usize>,
    ) -> Result<()> {
        Ok(())
    }

    pub(super) fn count_team_sessions(&self, _: &Filter, _: Depth) -> Result<usize> {
        Ok(0)
    }

    pub(super) fn team_session(&self, _: SessionId) -> Result<Option<Session>> {
        Ok(None)
    }

    pub(super) fn team_requests(
        &self,
        _: &[SessionId],
    ) -> Result<HashMap<SessionId, (Session, Vec<Request>)>> {
        Ok(HashMap::default())
    }

    pub(super) fn search_with_team(
        &self,
        _: &str,
        _: &SearchOptions,
        _: &Redactor,
    ) -> Result<Option<Found>> {
        Ok(None)
    }

    pub(super) fn remove_borrowed(&self) {}
}
