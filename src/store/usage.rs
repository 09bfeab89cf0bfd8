//! Reading the `requests` table.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::Db;
use super::columns::Columns;
use super::replays::IS_COUNTED;
use crate::error::Result;
use crate::model::{MessageKey, Request, Session, SessionId};

impl Db {
    /// The requests that count in a session, oldest first. One that is stored in parts comes whole.
    pub fn whole_requests(&self, session: SessionId) -> Result<Vec<Request>> {
        let sql = format!(
            "SELECT r.id, r.time, r.model, r.input, r.output, r.cache_read, r.cache_write,
                r.cache_write_long, r.cost
            FROM requests r
            WHERE r.session = (SELECT row FROM sessions WHERE id = ?) AND {IS_COUNTED}"
        );
        let mut requests = Vec::<Request>::new();
        let mut positions = HashMap::<MessageKey, usize>::default();
        self.each(&sql, [session], |row| {
            let mut columns = Columns::of(row);
            let part = Request {
                id: columns.read()?,
                time: columns.read()?,
                model: columns.read()?,
                tokens: columns.tokens()?,
                cache_write_long: columns.read()?,
                cost: columns.read()?,
            };
            match part.id.map(|id| positions.entry(id)) {
                Some(Entry::Occupied(position)) => requests[*position.get()].add_part(part),
                Some(Entry::Vacant(position)) => {
                    position.insert(requests.len());
                    requests.push(part);
                }
                None => requests.push(part),
            }
            Ok(())
        })?;
        requests.sort_by_key(|request| request.time);
        Ok(requests)
    }

    /// The sub-agents that worked for a top-level session, at any depth.
    pub fn owned_sessions(&self, owner: SessionId) -> Result<Vec<Session>> {
        self.sessions_where("owner = ? AND listed", [owner])
    }
}
