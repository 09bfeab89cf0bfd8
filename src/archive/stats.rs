//! Totals over many sessions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::Archive;
use crate::error::Result;
use crate::model::{Filter, Interval, ProjectNames, Session, Timestamp};
pub(crate) use crate::store::Totals;
use crate::store::{GroupKey, Overview};

/// The name of the group of sessions that have no project, or no model.
const NO_NAME: &str = "-";

pub(crate) struct Stats {
    pub total: Totals,
    /// The size of the whole database, whatever the filter.
    pub database_bytes: u64,
    pub by_agent: Vec<Group>,
    pub by_project: Vec<Group>,
    /// A session counts under its latest model, but each request under the model that answered it.
    pub by_model: Vec<Group>,
    /// The number of messages on each local day that has any.
    pub activity: BTreeMap<NaiveDate, u64>,
    /// The sessions that take the most room, each together with its sub-agents.
    pub largest: Vec<SizedSession>,
}

pub(crate) struct Group {
    pub name: String,
    pub totals: Totals,
}

pub(crate) struct SizedSession {
    pub session: Session,
    pub bytes: u64,
}

impl Stats {
    /// The number of messages in each day, week or month that has any, by its first day.
    pub fn activity_by(&self, interval: Interval) -> BTreeMap<NaiveDate, u64> {
        let mut activity = BTreeMap::new();
        for (day, messages) in &self.activity {
            *activity.entry(interval.start_of(*day)).or_default() += messages;
        }
        activity
    }
}

impl Archive {
    /// Under the filter's times, only what happened in that period counts.
    pub(crate) fn stats(&self, filter: &Filter) -> Result<Stats> {
        self.home.store.roll_up();
        let db = self.home.store.read()?;
        let overview = db.overview(filter)?;
        let mut largest = Vec::new();
        for &(id, bytes) in &overview.largest {
            let session = db.session(id)?;
            largest.push(SizedSession { session, bytes });
        }
        drop(db);

        let mut total = Totals::default();
        for totals in overview.groups.values() {
            total.add(*totals);
        }
        let places = overview.places.iter();
        let projects = ProjectNames::of(
            places.filter_map(|place| Some((known(&place.project)?, known(&place.remote)))),
        );
        Ok(Stats {
            total,
            database_bytes: self.home.store.bytes()?,
            by_agent: groups(&overview, |key| Some(key.agent.into())),
            by_project: groups(&overview, |key| {
                projects.name_of(known(&key.place.project)?)
            }),
            by_model: groups(&overview, |key| known(&key.model)),
            activity: by_local_day(&overview.activity),
            largest,
        })
    }
}

fn known(name: &str) -> Option<&str> {
    (!name.is_empty()).then_some(name)
}

/// The largest on disk first.
fn groups<'a>(
    overview: &'a Overview,
    name_of: impl Fn(&'a GroupKey) -> Option<&'a str>,
) -> Vec<Group> {
    let mut by_name = BTreeMap::<&str, Totals>::new();
    for (key, totals) in &overview.groups {
        let name = name_of(key).unwrap_or(NO_NAME);
        by_name.entry(name).or_default().add(*totals);
    }
    let mut groups: Vec<_> = by_name
        .into_iter()
        .map(|(name, totals)| Group {
            name: name.into(),
            totals,
        })
        .collect();
    groups.sort_by_key(|group| Reverse(group.totals.bytes));
    groups
}

/// `activity` is in the order of time. The end of each day is searched for, because looking up the
/// time zone for every entry would be the slowest part of the answer.
fn by_local_day(mut activity: &[(Timestamp, u64)]) -> BTreeMap<NaiveDate, u64> {
    /// The quarters of an hour in a day on which the clocks go back by one.
    const MOST_ENTRIES_PER_DAY: usize = 100;
    let day_of = |time: &Timestamp| time.local().date_naive();
    let mut days = BTreeMap::new();
    while let Some((first, _)) = activity.first() {
        let day = day_of(first);
        let near = &activity[1..activity.len().min(MOST_ENTRIES_PER_DAY)];
        let others = near.partition_point(|(time, _)| day_of(time) == day);
        let (of_day, later) = activity.split_at(1 + others);
        *days.entry(day).or_default() += of_day.iter().map(|(_, count)| count).sum::<u64>();
        activity = later;
    }
    days
}
