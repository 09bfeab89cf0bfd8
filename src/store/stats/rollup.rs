//! The sums over all sessions: reading them, and moving one session's sums in or out.

use std::collections::BTreeMap;

use rusqlite::named_params;

use super::session::SessionSums;
use super::{GroupKey, LARGEST, Overview, Place, Totals, latest_first};
use crate::error::Result;
use crate::model::{SessionId, Timestamp};
use crate::store::columns::Columns;
use crate::store::{Db, Writer};

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Add,
    Subtract,
}

impl Direction {
    fn sign(self) -> i64 {
        match self {
            Self::Add => 1,
            Self::Subtract => -1,
        }
    }
}

impl Db {
    /// The overview of all sessions, as they were when each was last rolled up.
    pub(super) fn rolled_up_overview(&self) -> Result<Overview> {
        let groups = self.rolled_up_groups()?;
        let mut places = BTreeMap::new();
        for GroupKey { place, .. } in groups.keys() {
            if !places.contains_key(place) {
                places.insert(place.clone(), self.latest_activity_in(place)?);
            }
        }
        Ok(Overview {
            groups,
            places: latest_first(places),
            activity: self.rolled_up_activity()?,
            largest: self.largest_families()?,
        })
    }

    fn rolled_up_groups(&self) -> Result<BTreeMap<GroupKey, Totals>> {
        let sql = "SELECT agent, project, remote, model, sessions, messages, bytes,
            input, output, cache_read, cache_write FROM rollup_groups";
        let groups = self.all(sql, [], |row| {
            let mut columns = Columns::of(row);
            let key = GroupKey {
                agent: columns.read()?,
                place: Place {
                    project: columns.read()?,
                    remote: columns.read()?,
                },
                model: columns.read()?,
            };
            let totals = Totals {
                sessions: columns.read()?,
                messages: columns.read()?,
                bytes: columns.read()?,
                tokens: columns.tokens()?,
            };
            Ok((key, totals))
        })?;
        Ok(groups.into_iter().collect())
    }

    fn latest_activity_in(&self, place: &Place) -> Result<Option<Timestamp>> {
        let sql = "SELECT max(latest) FROM rollup_sessions
            WHERE project = ? AND remote = ? AND latest <= ?";
        self.value(sql, (&place.project, &place.remote, Timestamp::horizon()))
    }

    fn largest_families(&self) -> Result<Vec<(SessionId, u64)>> {
        let sql = "SELECT f.id, f.bytes FROM rollup_families f
            CROSS JOIN sessions s ON s.id = f.id CROSS JOIN rollup_sessions r ON r.session = s.row
            ORDER BY f.bytes DESC, f.id LIMIT ?";
        self.all(sql, [LARGEST], |row| Ok(row.try_into()?))
    }
}

impl Writer {
    pub(super) fn roll(&mut self, sums: &SessionSums, direction: Direction) -> Result<()> {
        for (key, totals) in sums.shares() {
            self.roll_group(&key, totals, direction)?;
        }
        self.roll_activity(&sums.activity, direction)?;

        let sql = "INSERT INTO rollup_families VALUES (?1, ?2 * ?3)
            ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes";
        self.execute(sql, (sums.family, direction.sign(), sums.bytes))?;
        let sql = "DELETE FROM rollup_families WHERE id = ? AND bytes <= 0";
        self.execute(sql, [sums.family])?;
        Ok(())
    }

    fn roll_group(&mut self, key: &GroupKey, totals: Totals, direction: Direction) -> Result<()> {
        let sql = "INSERT INTO rollup_groups VALUES (:agent, :project, :remote, :model, :sign,
                :sign * :sessions, :sign * :messages, :sign * :bytes,
                :sign * :input, :sign * :output, :sign * :cache_read, :sign * :cache_write)
            ON CONFLICT DO UPDATE SET members = members + excluded.members,
                sessions = sessions + excluded.sessions, messages = messages + excluded.messages,
                bytes = bytes + excluded.bytes, input = input + excluded.input,
                output = output + excluded.output, cache_read = cache_read + excluded.cache_read,
                cache_write = cache_write + excluded.cache_write";
        let Place { project, remote } = &key.place;
        let values = named_params! {
            ":agent": key.agent,
            ":project": project,
            ":remote": remote,
            ":model": key.model,
            ":sign": direction.sign(),
            ":sessions": totals.sessions,
            ":messages": totals.messages,
            ":bytes": totals.bytes,
            ":input": totals.tokens.input,
            ":output": totals.tokens.output,
            ":cache_read": totals.tokens.cache_read,
            ":cache_write": totals.tokens.cache_write,
        };
        self.execute(sql, values)?;
        let sql = "DELETE FROM rollup_groups
            WHERE agent = ? AND project = ? AND remote = ? AND model = ? AND members <= 0";
        self.execute(sql, (key.agent, project, remote, &key.model))?;
        Ok(())
    }
}
