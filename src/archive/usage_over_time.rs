//! Usage by group and by day at once, with the sessions behind it: what a chart is drawn from.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::Archive;
use super::usage::{Sum, UsageBy, UsageReport};
use crate::error::Result;
use crate::model::{Filter, SessionId};

/// What the requests of a group have in common. `None` where that is not known.
pub(crate) type GroupKey = Option<String>;

pub(crate) struct UsageOverTime {
    pub report: UsageReport,
    /// By local day, and within it by group.
    pub days: BTreeMap<NaiveDate, BTreeMap<GroupKey, Sum>>,
    /// By top-level session, with its sub-agents' requests.
    pub sessions: BTreeMap<SessionId, Sum>,
}

impl Archive {
    /// `only` leaves out every other group.
    pub(crate) fn usage_over_time(
        &self,
        filter: &Filter,
        by: UsageBy,
        only: Option<&GroupKey>,
    ) -> Result<UsageOverTime> {
        let mut days = BTreeMap::<_, BTreeMap<_, Sum>>::new();
        let mut sessions = BTreeMap::<_, Sum>::new();
        let report = self.usage_report_with(filter, by, |key, session, charge| {
            if only.is_some_and(|only| only != key) {
                return false;
            }
            let of_day = days.entry(charge.time.local().date_naive()).or_default();
            of_day.entry(key.clone()).or_default().add(charge);
            let top_level = session.owner.unwrap_or(session.id());
            sessions.entry(top_level).or_default().add(charge);
            true
        })?;
        Ok(UsageOverTime {
            report,
            days,
            sessions,
        })
    }
}
