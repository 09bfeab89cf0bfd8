//! An archive that answers with the team's sessions too. Where the server is away, it answers with
//! its own, and leaves a warning for the front end to show.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};

use super::Archive;
use crate::bundle::{self, Merger, Trust};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Author, Filter, MessageRange, Request, Session, SessionId};
use crate::ops::blame::{Cause, Evidence, Target};
use crate::ops::team::{self, Settings, TeamIndex};
use crate::search::{self, Found, SearchBasis, SearchMode, SearchOptions, lookup};
use crate::store::Depth;
use crate::team::{Patience, Selection, Server};
use crate::text::Redactor;

/// Enough to list, where a name fits many.
const MOST_CANDIDATES: usize = 11;

pub(super) struct Team {
    /// The user's own login.
    member: String,
    /// All of the server's sessions but those that the archive has itself.
    others: Selection,
    /// `None` once it has failed, so that nobody waits for it twice.
    server: Mutex<Option<Server>>,
    warnings: Mutex<Vec<String>>,
    /// The family that was fetched last.
    borrowed: Mutex<Option<Archive>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn absence(error: &Error) -> String {
    format!("the team's sessions are left out: {}", error.with_hint())
}

impl Archive {
    pub(crate) fn with_team(&self) -> Result<Self> {
        let settings = Settings::required(&self.home)?;
        let mut team = Team {
            member: Settings::address_of(&settings.url, &self.environment)?
                .user()
                .into(),
            others: Selection::everything(),
            server: Mutex::default(),
            warnings: Mutex::default(),
            borrowed: Mutex::default(),
        };
        let connected = settings.connect(&self.environment, Patience::SHORT);
        match connected.and_then(|server| Ok((server.own_sessions("")?, server))) {
            Ok((own, server)) => {
                let local = self.home.store.read()?.revisions()?;
                let local: HashSet<_> = local.into_iter().map(|(id, _)| id).collect();
                let held = own
                    .iter()
                    .map(|each| each.id)
                    .filter(|id| local.contains(id));
                team.others = Selection::without_own(&Vec::from_iter(held));
                team.member.clone_from(&server.member);
                team.server = Mutex::new(Some(server));
            }
            Err(error) => lock(&team.warnings).push(absence(&error)),
        }
        Ok(Self {
            team: Some(Arc::new(team)),
            ..self.clone()
        })
    }

    pub(crate) fn includes_team(&self) -> bool {
        self.team.is_some()
    }

    /// What the answers since the last call have lacked.
    pub(crate) fn take_team_warnings(&self) -> Vec<String> {
        let team = self.team.as_ref();
        team.map(|team| std::mem::take(&mut *lock(&team.warnings)))
            .unwrap_or_default()
    }

    pub(crate) fn author_named(&self, name: &str) -> Author {
        let member = self.team.as_ref().map(|team| team.member.to_lowercase());
        Author {
            name: name.trim().into(),
            is_user: member == Some(name.trim().to_lowercase()),
        }
    }

    /// `None` without a team, or if the server has failed.
    fn ask<T>(&self, work: impl FnOnce(&Server, &Selection) -> Result<T>) -> Result<Option<T>> {
        let Some(team) = &self.team else {
            return Ok(None);
        };
        let mut held = lock(&team.server);
        let Some(server) = held.as_ref() else {
            return Ok(None);
        };
        let answer = server.read(|| work(server, &team.others));
        match server.take_unreadable_rows() {
            0 => {}
            rows => self.warn(format!(
                "{rows} of the team's rows cannot be read, and are left out"
            )),
        }
        match answer {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                self.warn(absence(&error));
                *held = None;
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    fn warn(&self, warning: impl Into<String>) {
        if let Some(team) = &self.team {
            lock(&team.warnings).push(warning.into());
        }
    }

    /// Among the team's sessions, the user's own have an author too.
    fn sign<'a>(&self, sessions: impl IntoIterator<Item = &'a mut Session>) {
        if let Some(team) = &self.team {
            for session in sessions.into_iter().filter(|session| !session.is_foreign()) {
                session.header.author = Some(team.member.clone());
            }
        }
    }

    /// Adds to a list of the archive's own, newest first.
    pub(super) fn add_team_sessions(
        &self,
        sessions: &mut Vec<Session>,
        filter: &Filter,
        depth: Depth,
        limit: Option<usize>,
    ) -> Result<()> {
        self.sign(&mut *sessions);
        let theirs = self.ask(|server, others| {
            server.sessions(&others.clone().filtered(filter, depth), limit)
        })?;
        if let Some(mut theirs) = theirs {
            let own: HashSet<_> = sessions.iter().map(Session::id).collect();
            theirs.retain(|session| !own.contains(&session.id()));
            sessions.extend(theirs);
            sessions.sort_by_key(|session| Reverse(session.credible_activity));
            sessions.truncate(limit.unwrap_or(usize::MAX));
        }
        Ok(())
    }

    pub(super) fn count_team_sessions(&self, filter: &Filter, depth: Depth) -> Result<usize> {
        let ids = self
            .ask(|server, others| server.session_keys(&others.clone().filtered(filter, depth)))?;
        Ok(ids.map_or(0, |ids| ids.len()))
    }

    pub(super) fn team_session(&self, id: SessionId) -> Result<Option<Session>> {
        let wanted = Selection::everything().with_ids([id]);
        Ok(self
            .ask(|server, _| server.sessions(&wanted, None))?
            .and_then(|mut found| found.pop()))
    }

    /// Those of these sessions that are the team's, with their sub-agents, and the requests of each.
    pub(super) fn team_requests(
        &self,
        ids: &[SessionId],
    ) -> Result<HashMap<SessionId, (Session, Vec<Request>)>> {
        let foreign = Vec::from_iter(ids.iter().copied().filter(|id| id.is_foreign()));
        if foreign.is_empty() {
            return Ok(HashMap::default());
        }
        let families = Selection::everything().with_families(foreign);
        let found = self.ask(|server, _| {
            let mut requests = server.requests(&families)?;
            let with_requests = |session: Session| {
                let own = requests.remove(&session.id()).unwrap_or_default();
                (session.id(), (session, own))
            };
            Ok(server
                .sessions(&families, None)?
                .into_iter()
                .map(with_requests)
                .collect())
        })?;
        Ok(found.unwrap_or_default())
    }

    /// `None` where the archive must search by itself.
    pub(super) fn search_with_team(
        &self,
        query: &str,
        options: &SearchOptions,
        redactor: &Redactor,
    ) -> Result<Option<Found>> {
        if self.team.is_none() {
            return Ok(None);
        }
        if let Some(id) = options.session {
            let holder = self.holder_of(id)?;
            let is_borrowed = holder.team.is_none();
            let search =
                || search::search(&holder.home.store, None, None, query, options, redactor);
            return is_borrowed.then(search).transpose();
        }
        let is_by_words = matches!(options.mode, SearchMode::Smart | SearchMode::Exact);
        if !is_by_words || options.basis == SearchBasis::Meaning {
            self.warn("the team's sessions are left out: they are searched by words only");
            return Ok(None);
        }
        let mut found = self.ask(|server, others| {
            let index = TeamIndex::new(server, others, &options.filter)?;
            let found = search::search(
                &self.home.store,
                Some(&index),
                None,
                query,
                options,
                redactor,
            )?;
            // Otherwise what was cut off counts least, as it does in a large archive.
            let wants_all =
                options.by_recency || !options.without.is_empty() || options.narrows_messages();
            if index.was_cut() && wants_all {
                self.warn("a common word was looked for in only some of the team's messages");
            }
            Ok(found)
        })?;
        let results = found.iter_mut().flat_map(|found| &mut found.results);
        self.sign(results.map(|result| &mut result.session));
        Ok(found)
    }

    /// Adds to the archive's own causes. Each side is judged by itself, and the better one leads.
    pub(super) fn add_team_causes(
        &self,
        causes: &mut Vec<Cause>,
        target: &Target,
        filter: &Filter,
    ) -> Result<()> {
        self.sign(causes.iter_mut().map(|cause| &mut cause.session));
        let theirs = self.ask(|server, others| {
            let scratch = self.scratch()?;
            team::causes(
                server,
                others,
                &scratch.home,
                &self.environment,
                target,
                filter,
            )
        })?;
        let Some(mut theirs) = theirs else {
            return Ok(());
        };
        if strength(&theirs) > strength(causes) {
            std::mem::swap(causes, &mut theirs);
        }
        causes.extend(theirs);
        if matches!(target, Target::File(_)) {
            causes.sort_by_key(|cause| Reverse(cause.time));
        }
        Ok(())
    }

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

/// How much the first session of a ranking accounts for.
fn strength(causes: &[Cause]) -> (usize, bool) {
    let best = causes.first().map(|cause| cause.session.id());
    let of_best = causes
        .iter()
        .filter(|cause| Some(cause.session.id()) == best);
    let grounds: Vec<_> = of_best.filter_map(|cause| cause.grounds.as_ref()).collect();
    let made_commit = grounds.iter().any(|each| each.evidence == Evidence::Commit);
    (grounds.iter().map(|each| each.matched).sum(), made_commit)
}
