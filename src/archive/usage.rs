//! The tokens that requests were billed for, and what they cost.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::Archive;
use crate::error::Result;
use crate::model::{
    Agent, Cost, Extent, Filter, Interval, Period, PriceSource, ProjectNames, Session, SessionId,
    Tokens,
};
use crate::ops::usage::{self, Charge};
use crate::store::Depth;

/// What [`Archive::usage`] groups requests by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UsageBy {
    /// The local day of each request, as `2026-04-02`.
    Day,
    /// The local week of each request, as the date of its Monday.
    Week,
    /// The local month of each request, as `2026-04`.
    Month,
    /// The model that answered each request.
    Model,
    /// The agent's name.
    Agent,
    /// The project's folder. Clones of one repository count under the latest one's.
    Project,
    /// The id of the top-level session, which its sub-agents' requests count for.
    Session,
    /// The git branch of each request's session.
    Branch,
    /// The login of the team's member. It is known only where the team's sessions are asked for.
    Author,
}

/// The tokens and the cost of one group of requests.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Usage {
    /// What the requests have in common. `None` where that is not known.
    pub key: Option<String>,
    /// Their sum.
    pub tokens: Tokens,
    /// The US dollars of those that have a price, or `None` if none has.
    pub cost: Option<f64>,
    /// The models that have no price. Their tokens are in `tokens`, and missing from `cost`.
    pub unpriced: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Sum {
    pub tokens: Tokens,
    pub cost: Cost,
}

impl Sum {
    pub(super) fn add(&mut self, charge: &Charge) {
        self.tokens = self.tokens.plus(charge.tokens);
        self.cost.add(&charge.cost);
    }
}

/// The groups, with what a reader must know to trust them.
#[derive(Default)]
pub(crate) struct UsageReport {
    pub groups: BTreeMap<Option<String>, Sum>,
    pub total: Sum,
    pub sources: BTreeSet<PriceSource>,
    /// The agents whose chosen sessions have conversation, but not one token.
    pub without_tokens: BTreeSet<Agent>,
    /// The agents that were counted from totals for whole sessions.
    pub with_totals_only: BTreeSet<Agent>,
}

impl Archive {
    /// Sums the tokens and the cost of requests, in the order of the groups' keys.
    ///
    /// The filter's times and model choose single requests, and the rest of it chooses sessions.
    /// Tokens that an agent reports only for a whole session count at its last activity.
    ///
    /// A request costs what `[prices]` in `config.toml` says, else what its agent reported, else
    /// the list price that ships with this release.
    ///
    /// ```
    /// use sessions::{Archive, Filter, Message, NewSession, Tokens, UsageBy};
    ///
    /// # fn main() -> sessions::Result<()> {
    /// # let folder = tempfile::tempdir().unwrap();
    /// let archive = Archive::open(&folder)?;
    /// let session = archive.create(&NewSession::default())?;
    /// let mut reply = Message::reply("A guard is never dropped.");
    /// reply.model = Some("claude-haiku-4-5".into());
    /// reply.usage = Tokens::new(120, 8, 0, 0);
    /// archive.append(session, reply)?;
    ///
    /// let usage = archive.usage(&Filter::default(), UsageBy::Model)?;
    /// assert_eq!(usage[0].key.as_deref(), Some("claude-haiku-4-5"));
    /// assert_eq!(usage[0].tokens.input, 120);
    /// assert_eq!(usage[0].cost, Some(0.00016));
    /// # Ok(())
    /// # }
    /// ```
    pub fn usage(&self, filter: &Filter, by: UsageBy) -> Result<Vec<Usage>> {
        let groups = self.usage_report(filter, by)?.groups.into_iter();
        let usage = groups.map(|(key, sum)| Usage {
            key,
            tokens: sum.tokens,
            cost: sum.cost.dollars(),
            unpriced: sum.cost.unpriced.into_iter().collect(),
        });
        Ok(usage.collect())
    }

    pub(crate) fn usage_report(&self, filter: &Filter, by: UsageBy) -> Result<UsageReport> {
        self.usage_report_with(filter, by, |_, _, _| true)
    }

    /// The report of the charges that `takes` accepts. It is given each with its group's key.
    pub(super) fn usage_report_with(
        &self,
        filter: &Filter,
        by: UsageBy,
        mut takes: impl FnMut(&Option<String>, &Session, &Charge) -> bool,
    ) -> Result<UsageReport> {
        let wanted_model = filter.model.as_deref().unwrap_or_default().to_lowercase();
        let sessions = chosen_sessions(self, filter)?;
        let mut of_team = self.team_requests(&Vec::from_iter(sessions.iter().map(Session::id)))?;
        let db = self.home.store.read()?;
        let places = sessions
            .iter()
            .filter_map(|session| Some((session.project()?, session.header.remote.as_deref())));
        let projects = ProjectNames::of(places);

        let mut report = UsageReport {
            without_tokens: agents_without_tokens(&sessions),
            ..UsageReport::default()
        };
        let prices = &self.home.config.prices;
        for session in &sessions {
            let requests = match of_team.remove(&session.id()) {
                Some((_, requests)) => requests,
                None => db.whole_requests(session.id())?,
            };
            for charge in usage::charges(prices, session, requests, Period::of(filter)) {
                let model = charge.model.as_deref().unwrap_or_default();
                if !model.to_lowercase().contains(&wanted_model) {
                    continue;
                }
                let key = key_of(by, &charge, session, &projects);
                if !takes(&key, session, &charge) {
                    continue;
                }
                report.groups.entry(key).or_default().add(&charge);
                report.total.add(&charge);
                report.sources.extend(charge.sources);
                if usage::extent_of(session) == Extent::Total {
                    report.with_totals_only.insert(session.agent());
                }
            }
        }
        Ok(report)
    }

    /// Works out the `cost` of each. That reads all of their requests, so sessions come without it,
    /// and a front end asks for it where it shows it.
    pub(crate) fn add_costs<'a>(
        &self,
        sessions: impl IntoIterator<Item = &'a mut Session>,
    ) -> Result<()> {
        let sessions = Vec::from_iter(sessions);
        // One session may come many times, as it does with each of its prompts in `blame`.
        let mut known = self.team_costs(&Vec::from_iter(sessions.iter().map(|each| each.id())))?;
        let db = self.home.store.read()?;
        for session in sessions {
            let cost = match known.entry(session.id()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(usage::cost_of(&db, &self.home.config.prices, session)?)
                }
            };
            session.cost = cost.clone();
        }
        Ok(())
    }

    fn team_costs(&self, ids: &[SessionId]) -> Result<HashMap<SessionId, Cost>> {
        let mut costs = HashMap::<_, Cost>::default();
        for (session, requests) in self.team_requests(ids)?.into_values() {
            for charge in usage::charges(&self.home.config.prices, &session, requests, Period::ALL)
            {
                for id in session.owner.into_iter().chain([session.id()]) {
                    costs.entry(id).or_default().add(&charge.cost);
                }
            }
        }
        Ok(costs)
    }
}

/// The sessions whose requests may count. What picks out single sessions, as a changed file does,
/// also picks their sub-agents, since those are part of what the session cost.
fn chosen_sessions(archive: &Archive, filter: &Filter) -> Result<Vec<Session>> {
    let whole = Filter {
        model: None,
        ..filter.clone()
    };
    let where_and_when = Filter {
        agents: filter.agents.clone(),
        project: filter.project.clone(),
        remote: filter.remote.clone(),
        other_folders: filter.other_folders.clone(),
        branch: filter.branch.clone(),
        machine: filter.machine.clone(),
        author: filter.author.clone(),
        since: filter.since,
        until: filter.until,
        ..Filter::default()
    };
    let mut sessions = archive.list_up_to(&where_and_when, Depth::WithSubagents, None)?;
    if whole != where_and_when {
        let picked = archive.list_up_to(&whole, Depth::WithSubagents, None)?;
        let picked: HashSet<_> = picked.iter().map(Session::id).collect();
        sessions.retain(|session| {
            let has_picked_owner = session.owner.is_some_and(|owner| picked.contains(&owner));
            has_picked_owner || picked.contains(&session.id())
        });
    }
    Ok(sessions)
}

fn key_of(
    by: UsageBy,
    charge: &Charge,
    session: &Session,
    projects: &ProjectNames,
) -> Option<String> {
    let date = |interval: Interval| {
        let day = charge.time.local().date_naive();
        Some(interval.label(interval.start_of(day)))
    };
    match by {
        UsageBy::Day => date(Interval::Day),
        UsageBy::Week => date(Interval::Week),
        UsageBy::Month => date(Interval::Month),
        UsageBy::Model => charge.model.clone(),
        UsageBy::Agent => Some(session.agent().to_string()),
        UsageBy::Project => projects.name_of(session.project()?).map(Into::into),
        UsageBy::Session => Some(session.owner.unwrap_or(session.id()).to_string()),
        UsageBy::Branch => session.header.branch.clone(),
        UsageBy::Author => session.header.author.clone(),
    }
}

fn agents_without_tokens(sessions: &[Session]) -> BTreeSet<Agent> {
    // A lone prompt was never answered, so it rightly has no tokens.
    let answered = sessions.iter().filter(|session| session.messages > 1);
    let mut agents: BTreeSet<_> = answered.map(Session::agent).collect();
    for session in sessions {
        if session.tokens().total() > 0 {
            agents.remove(&session.agent());
        }
    }
    agents
}
