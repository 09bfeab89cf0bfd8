//! An archive that answers with the team's sessions too. Where the server is away, it answers with
//! its own, and leaves a warning for the front end to show.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};

use super::Archive;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Author, Filter, Request, Session, SessionId};
use crate::ops::blame::{Cause, Evidence, Target};
use crate::ops::team::{self, Settings, TeamIndex};
use crate::search::{self, Found, SearchBasis, SearchMode, SearchOptions};
use crate::store::Depth;
use crate::team::{Patience, Selection, Server};
use crate::text::Redactor;

pub(super) struct Team {
    /// The user's own login.
    member: String,
    /// All of the server's sessions but those that the archive has itself.
    others: Selection,
    /// `None` once it has failed, so that nobody waits for it twice.
    server: Mutex<Option<Server>>,
    warnings: Mutex<Vec<String>>,
    /// The family that was fetched last.
    pub borrowed: Mutex<Option<Archive>>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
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
    pub(super) fn ask<T>(
        &self,
        work: impl FnOnce(&Server, &Selection) -> Result<T>,
    ) -> Result<Option<T>> {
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
