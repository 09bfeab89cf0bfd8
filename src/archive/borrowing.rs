//! Reading one of the team's sessions, which is fetched into an archive that keeps nothing.

use super::Archive;
use super::teammates::lock;
use crate::bundle::{self, Merger, Trust};
use crate::error::{Error, Result};
use crate::model::{Filter, MessageRange, Session, SessionId};
use crate::ops::team;
use crate::search::lookup;
use crate::store::Depth;
use crate::team::Selection;

/// Enough to list, where a name fits many.
const MOST_CANDIDATES: usize = 11;

impl Archive {
    /// The archive in which to read a session: this one, or a copy of a teammate's.
    pub(crate) fn holder_of(&self, id: SessionId) -> Result<Self> {
        let holds =
            |archive: &Self| Ok::<_, Error>(archive.home.store.read()?.find_session(id)?.is_some());
        let Some(team) = &self.team else {
            return Ok(self.clone());
        };
        if holds(self)? {
            return Ok(self.clone());
        }
        let mut borrowed = lock(&team.borrowed);
        if let Some(copy) = borrowed.as_ref()
            && holds(copy)?
        {
            return Ok(copy.clone());
        }
        let session = self
            .team_session(id)?
            .ok_or_else(|| Error::NotFound(id.to_string()))?;
        Ok(borrowed.insert(self.copy_of_families(&[session])?).clone())
    }

    /// The archive in which `wanted`, a `SESSION[:A-B]`, can be found. The user's own come first.
    pub(crate) fn holder_named(&self, wanted: &str) -> Result<Self> {
        match self.team_session_named(wanted)? {
            Some(session) => self.holder_of(session.id()),
            None => Ok(self.clone()),
        }
    }

    /// The same for a link or a reference, which cannot say that it is a teammate's. The server is
    /// asked only for what the archive lacks.
    pub(crate) fn holder_anywhere(&self, wanted: &str) -> Result<Self> {
        let is_missing = matches!(self.find_part(wanted), Err(Error::NotFound(_)));
        if !is_missing || !self.is_in_team()? {
            return Ok(self.clone());
        }
        let with_team = self.with_team()?;
        let holder = with_team.holder_named(wanted);
        match with_team.take_team_warnings().pop() {
            Some(warning) if !holder.as_ref().is_ok_and(Self::is_throwaway) => Err(
                Error::unavailable(format!("it is not in this archive, and {warning}"), ""),
            ),
            _ => holder,
        }
    }

    pub(super) fn remove_borrowed(&self) {
        if let Some(copy) = self
            .team
            .as_ref()
            .and_then(|team| lock(&team.borrowed).take())
        {
            copy.remove_if_throwaway();
        }
    }

    fn team_session_named(&self, wanted: &str) -> Result<Option<Session>> {
        let (name, _) = split_range(wanted);
        let is_own = |found: Result<Session>| !matches!(found, Err(Error::NotFound(_)));
        if self.team.is_none() || name.is_empty() || is_own(self.find(name)) {
            return Ok(None);
        }
        let find = |wanted: Selection| {
            let found = self.ask(|server, _| server.sessions(&wanted, Some(MOST_CANDIDATES)))?;
            Ok::<_, Error>(found.unwrap_or_default())
        };
        let mut found = find(Selection::everything().with_id_starting(name))?;
        if found.is_empty() && !lookup::looks_like_id(name) && !name.eq_ignore_ascii_case("last") {
            let own = self
                .find_loosely(name)
                .ok()
                .and_then(|session| session.title());
            let has_words = |title: String| {
                let title = title.to_lowercase();
                name.to_lowercase()
                    .split_whitespace()
                    .all(|word| title.contains(word))
            };
            // An own title that only comes close must not hide a teammate's that has the words.
            if !own.is_some_and(has_words) {
                found = find(Selection::everything().with_title_holding(name))?;
            }
        }
        (!found.is_empty())
            .then(|| lookup::only(name, found))
            .transpose()
    }

    /// One archive with all that an export of these names, or else of this filter, would take, and
    /// the names that they have there.
    pub(crate) fn holder_for_export(
        &self,
        names: &[String],
        filter: &Filter,
    ) -> Result<(Self, Vec<String>)> {
        if self.team.is_none() {
            return Ok((self.clone(), names.to_vec()));
        }
        let mut sessions = Vec::new();
        if names.is_empty() {
            sessions = self.list_up_to(filter, Depth::TopLevel, None)?;
        }
        let mut ids = Vec::new();
        for name in names {
            let session = match self.team_session_named(name)? {
                Some(session) => session,
                None => self.find_part(name)?.session,
            };
            ids.push(format!("{}{}", session.id(), split_range(name).1));
            sessions.push(session);
        }
        let db = self.home.store.read()?;
        let is_held = |session: &Session| db.row_of(session.id()).is_ok();
        let (own, theirs): (Vec<_>, Vec<_>) = sessions.into_iter().partition(is_held);
        if theirs.is_empty() {
            return Ok((
                Self {
                    team: None,
                    ..self.clone()
                },
                ids,
            ));
        }
        let copy = self.copy_of_families(&theirs)?;
        let mut merger = Merger::new(&copy.home.store, Trust::AsStored)?;
        for session in own {
            bundle::family(&db, session.id(), &mut |record| merger.take(record))?;
        }
        merger.finish()?;
        drop(merger);
        Ok((copy, ids))
    }

    fn copy_of_families(&self, sessions: &[Session]) -> Result<Self> {
        let tops = sessions
            .iter()
            .map(|session| session.owner.unwrap_or(session.id()));
        let families = Selection::everything().with_families(tops);
        let copy = self.scratch()?;
        let copied = self.ask(|server, _| {
            let with_messages =
                |session: Session| Ok((session.clone(), server.messages(session.id())?));
            let members = server.sessions(&families, None)?;
            team::copy_into(&copy.home.store, members.into_iter().map(with_messages))
        })?;
        copied.ok_or_else(|| Error::unavailable("the session could not be fetched", ""))?;
        Ok(copy)
    }
}

/// A name, and any `:A-B` after it.
fn split_range(wanted: &str) -> (&str, &str) {
    let wanted = wanted.trim();
    match wanted.rsplit_once(':') {
        Some((name, range)) if MessageRange::parse(range).is_some() => wanted.split_at(name.len()),
        _ => (wanted, ""),
    }
}
