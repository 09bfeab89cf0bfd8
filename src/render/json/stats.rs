//! Totals over many sessions.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::archive::stats::{Group, SizedSession, Stats, Totals};
use crate::model::{Interval, SessionId, Tokens};

#[derive(Serialize)]
pub struct StatsJson<'a> {
    #[serde(flatten)]
    total: TotalsJson,
    database_bytes: u64,
    by_agent: GroupsJson<'a>,
    by_project: GroupsJson<'a>,
    by_model: GroupsJson<'a>,
    /// Messages by day, unless weeks or months were asked for.
    activity: BTreeMap<String, u64>,
    largest: Vec<SizeJson>,
}

#[derive(Serialize)]
struct TotalsJson {
    sessions: u64,
    messages: u64,
    tokens: Tokens,
    bytes: u64,
}

/// An object of totals by name, which keeps the order of the groups.
struct GroupsJson<'a>(&'a [Group]);

#[derive(Serialize)]
struct SizeJson {
    id: SessionId,
    bytes: u64,
}

impl<'a> StatsJson<'a> {
    pub fn of(stats: &'a Stats, interval: Interval) -> Self {
        let size = |sized: &SizedSession| SizeJson {
            id: sized.session.id(),
            bytes: sized.bytes,
        };
        Self {
            total: TotalsJson::of(stats.total),
            database_bytes: stats.database_bytes,
            by_agent: GroupsJson(&stats.by_agent),
            by_project: GroupsJson(&stats.by_project),
            by_model: GroupsJson(&stats.by_model),
            activity: stats
                .activity_by(interval)
                .into_iter()
                .map(|(start, messages)| (interval.label(start), messages))
                .collect(),
            largest: stats.largest.iter().map(size).collect(),
        }
    }
}

impl TotalsJson {
    fn of(totals: Totals) -> Self {
        Self {
            sessions: totals.sessions,
            messages: totals.messages,
            tokens: totals.tokens,
            bytes: totals.bytes,
        }
    }
}

impl Serialize for GroupsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let groups = self.0.iter();
        serializer.collect_map(groups.map(|group| (&group.name, TotalsJson::of(group.totals))))
    }
}
