//! Joining a team, and choosing what to share with it.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Archive, Progress};
use crate::error::{Error, Result};
use crate::model::{Filter, Session, Timestamp};
pub(crate) use crate::ops::team::Pushed;
use crate::ops::team::{self, Choice, Settings, Share};
use crate::store::Depth;
use crate::team::{Address, Patience, Reason, Selection, Server, Withdrawal};

/// How a login was let in.
pub(crate) struct Admission {
    pub member: String,
    /// The URL had a password, which was used and not kept.
    pub had_password: bool,
    /// It can get round row security.
    pub is_administrator: bool,
}

/// What would leave if a project were shared. The lists have top-level sessions.
pub(crate) struct SharePlan {
    share: Share,
    pub url: String,
    pub going: Vec<Session>,
    pub private: Vec<Session>,
    pub excluded: Vec<Session>,
    pub masked_secrets: usize,
}

impl SharePlan {
    pub fn project(&self) -> String {
        self.share.name()
    }
}

/// What would be removed from the server.
pub(crate) struct WithdrawalPlan {
    pub sessions: Vec<Session>,
    /// For a whole project, what is to be shared afterwards.
    remaining_shares: Option<Vec<Share>>,
}

pub(crate) struct TeamStatus {
    pub url: String,
    pub member: String,
    pub is_administrator: bool,
    pub projects: Vec<SharedProject>,
    /// Of this member, from any machine.
    pub own_sessions: usize,
    pub team_sessions: usize,
    pub withdrawn: usize,
}

/// Counts of top-level sessions.
pub(crate) struct SharedProject {
    pub name: String,
    pub shared: usize,
    /// Those that the server has nothing of yet.
    pub waiting: usize,
    pub kept_back: usize,
}

impl Archive {
    /// Makes or upgrades the team's tables. Returns whether there was anything to do.
    pub(crate) fn prepare_team(&self, url: &str) -> Result<bool> {
        let address = Settings::address_of(url, &self.environment)?;
        let is_changed = Server::connect(&address, Patience::LONG)?.migrate()?;
        if Settings::load(&self.home)?.is_none() {
            self.remember_team(&address)?;
        }
        Ok(is_changed)
    }

    pub(crate) fn join_team(&self, url: &str) -> Result<Admission> {
        let address = Settings::address_of(url, &self.environment)?;
        let server = Server::connect(&address, Patience::LONG)?;
        server.check_version()?;
        let is_administrator = server.is_administrator()?;
        self.remember_team(&address)?;
        Ok(Admission {
            member: server.member.clone(),
            had_password: address.had_password,
            is_administrator,
        })
    }

    /// What was shared with one server is not shared with another unasked.
    fn remember_team(&self, address: &Address) -> Result<()> {
        let former = Settings::load(&self.home)?.filter(|former| former.url == address.url);
        let settings = Settings {
            url: address.url.clone(),
            shares: former.map(|former| former.shares).unwrap_or_default(),
        };
        settings.save(&self.home)
    }

    pub(crate) fn is_in_team(&self) -> Result<bool> {
        Ok(Settings::load(&self.home)?.is_some())
    }

    pub(crate) fn plan_share(&self, project: &Path) -> Result<SharePlan> {
        let settings = Settings::required(&self.home)?;
        let share = self.project_as_share(project)?;
        if share.folders.is_empty() {
            return Err(Error::not_found(
                format!("no session is in a project called {}", project.display()),
                "give the project's folder",
            ));
        }
        let choice = Choice::of(&self.home, &self.environment, std::slice::from_ref(&share))?;
        let db = self.home.store.read()?;
        let mut masked_secrets = 0;
        for session in &choice.going {
            masked_secrets += team::secrets_in(&db, session)?;
        }
        Ok(SharePlan {
            share,
            url: settings.url,
            going: top_level(choice.going),
            private: top_level(choice.private),
            excluded: top_level(choice.excluded),
            masked_secrets,
        })
    }

    /// From now on a push sends the project's sessions.
    pub(crate) fn share(&self, plan: &SharePlan) -> Result<()> {
        let mut settings = Settings::required(&self.home)?;
        let mut share = plan.share.clone();
        for former in settings
            .shares
            .extract_if(.., |former| former.overlaps(&plan.share))
        {
            share.folders.extend(former.folders);
            share.remotes.extend(former.remotes);
        }
        settings.shares.push(share);
        settings.save(&self.home)
    }

    fn project_as_share(&self, project: &Path) -> Result<Share> {
        let filter = self.filter_for_project(project)?;
        let db = self.home.store.read()?;
        let mut sessions = db.sessions(&filter, Depth::TopLevel, None)?;
        sessions.retain(|session| !session.is_foreign());
        let mut share = Share {
            folders: sessions
                .iter()
                .filter_map(|each| each.header.project.clone())
                .collect(),
            remotes: sessions
                .iter()
                .filter_map(|each| each.header.remote.clone())
                .collect(),
        };
        let folder = filter
            .project
            .filter(|folder| folder.is_absolute() && folder.is_dir());
        share
            .folders
            .extend(folder.map(|folder| folder.to_string_lossy().into_owned()));
        share.remotes.extend(filter.remote);
        Ok(share)
    }

    pub(crate) fn plan_unshare(&self, project: &Path) -> Result<WithdrawalPlan> {
        let (settings, server) = self.team_server()?;
        let named = self.project_as_share(project)?;
        let is_meant =
            |share: &Share| share.overlaps(&named) || project == Path::new(&share.name());
        let (meant, remaining): (Vec<_>, Vec<_>) = settings.shares.into_iter().partition(is_meant);
        // The server may have what was shared before this archive joined under its present URL.
        let mut sessions = top_level(server.own_summaries(None)?);
        let shares = || meant.iter().chain([&named]);
        sessions.retain(|session| shares().any(|share| share.covers(&session.header)));
        if meant.is_empty() && sessions.is_empty() {
            let problem = format!("{} is not shared", project.display());
            return Err(Error::not_found(
                problem,
                "`sessions team status` says what is",
            ));
        }
        Ok(WithdrawalPlan {
            sessions,
            remaining_shares: Some(remaining),
        })
    }

    /// `wanted` names one of the member's sessions, here or on the server.
    pub(crate) fn plan_withdrawal(&self, wanted: &str) -> Result<WithdrawalPlan> {
        let session = match self.find_if_there(wanted)? {
            Some(session) if !session.is_foreign() => session,
            _ => self.own_on_server(wanted)?,
        };
        Ok(WithdrawalPlan {
            sessions: vec![session],
            remaining_shares: None,
        })
    }

    /// A session that this archive has pruned, or that came from another machine.
    fn own_on_server(&self, wanted: &str) -> Result<Session> {
        let (_, server) = self.team_server()?;
        let listed = server.sessions(&Selection::everything().with_id_starting(wanted), None)?;
        let mut own = server.own_summaries(None)?;
        own.retain(|session| {
            let is_listed = |other: &Session| {
                other.header.author.as_ref() == Some(&server.member)
                    && (other.agent(), other.native_id()) == (session.agent(), session.native_id())
            };
            session.id().to_string().starts_with(wanted) || listed.iter().any(is_listed)
        });
        if own.is_empty() && !listed.is_empty() {
            return Err(Error::invalid("only its author can withdraw a session", ""));
        }
        crate::search::lookup::only(wanted, own)
    }

    /// Removes the plan's sessions from the server. They stay in the archive.
    pub(crate) fn withdraw(&self, plan: &WithdrawalPlan) -> Result<()> {
        let (mut settings, server) = self.team_server()?;
        let ids: Vec<_> = plan.sessions.iter().map(Session::id).collect();
        let Some(shares) = &plan.remaining_shares else {
            let withdrawal = |id| Withdrawal {
                id,
                reason: Reason::Withdrawn,
                since: Timestamp::now(),
            };
            return server.withdraw(&Vec::from_iter(ids.into_iter().map(withdrawal)));
        };
        server.remove(&ids)?;
        settings.shares.clone_from(shares);
        settings.save(&self.home)
    }

    /// Lets a push send a withdrawn session again. Returns whether it was withdrawn.
    pub(crate) fn undo_withdrawal(&self, wanted: &str) -> Result<bool> {
        /// A shorter start of an id that is only on the server is too easily another's.
        const SHORTEST_ID: usize = 8;
        let id = match self.find_if_there(wanted)? {
            Some(session) => session.id().to_string(),
            None if wanted.len() >= SHORTEST_ID => wanted.to_lowercase(),
            None => return Err(Error::NotFound(wanted.into())),
        };
        self.team_server()?.1.undo_withdrawal(&id)
    }

    pub(crate) fn push_to_team(&self, progress: Progress) -> Result<Pushed> {
        let (settings, server) = self.team_server()?;
        team::push(
            &self.home,
            &self.environment,
            &settings,
            &server,
            Some(progress),
        )
    }

    /// Carries erasures and redactions to the server, and sends no new session. `None` outside a team.
    pub(crate) fn clear_from_team(&self) -> Result<Option<Pushed>> {
        let Some(settings) = Settings::load(&self.home)? else {
            return Ok(None);
        };
        let server = settings.connect(&self.environment, Patience::LONG)?;
        team::push(&self.home, &self.environment, &settings, &server, None).map(Some)
    }

    pub(crate) fn team_status(&self) -> Result<TeamStatus> {
        let (settings, server) = self.team_server()?;
        let own = server.own_sessions("")?;
        let held: BTreeSet<_> = own.iter().map(|each| each.id).collect();
        let withdrawals = server.withdrawals()?.into_iter();
        let withdrawn = withdrawals.filter(|each| each.reason == Reason::Withdrawn);
        let withdrawn: BTreeSet<_> = withdrawn.map(|each| each.id).collect();
        let mut projects = Vec::new();
        for share in &settings.shares {
            let choice = Choice::of(&self.home, &self.environment, std::slice::from_ref(share))?;
            let going = top_level(choice.going);
            let among =
                |ids: &BTreeSet<_>| going.iter().filter(|each| ids.contains(&each.id())).count();
            let (shared, taken_back) = (among(&held), among(&withdrawn));
            projects.push(SharedProject {
                name: share.name(),
                shared,
                waiting: going.len().saturating_sub(shared + taken_back),
                kept_back: top_level(choice.private).len()
                    + top_level(choice.excluded).len()
                    + taken_back,
            });
        }
        let conversations =
            Selection::everything().filtered(&Filter::default(), Depth::Conversations);
        Ok(TeamStatus {
            url: settings.url,
            is_administrator: server.is_administrator()?,
            projects,
            own_sessions: own.iter().filter(|each| each.owner.is_none()).count(),
            team_sessions: server.session_keys(&conversations)?.len(),
            withdrawn: withdrawn.len(),
            member: server.member.clone(),
        })
    }

    fn team_server(&self) -> Result<(Settings, Server)> {
        let settings = Settings::required(&self.home)?;
        let server = settings.connect(&self.environment, Patience::LONG)?;
        Ok((settings, server))
    }
}

fn top_level(mut sessions: Vec<Session>) -> Vec<Session> {
    sessions.retain(|session| session.owner.is_none());
    sessions
}
