//! Carries deletions over from a backup of the user's own.

use super::{Db, Writer};
use crate::error::Result;
use crate::model::SessionId;

impl Db {
    pub fn has_tombstones(&self) -> Result<bool> {
        let any = self.value::<bool>("SELECT 1 FROM tombstones LIMIT 1", [])?;
        Ok(any.is_some())
    }
}

impl Writer {
    /// What was deleted in `from` will not arrive here by itself either. Returns those of its
    /// deleted top-level sessions that are here already, and are left as they are.
    pub fn take_over_deletions(&mut self, from: &Db) -> Result<Vec<SessionId>> {
        self.begin()?;
        let sql = "SELECT id, family FROM tombstones WHERE keys IS NULL";
        let deleted: Vec<(SessionId, SessionId)> = from.all(sql, [], |row| Ok(row.try_into()?))?;
        let mut held = Vec::new();
        for (id, family) in deleted {
            if self.find_session(id)?.is_none() && self.find_session(family)?.is_none() {
                let sql = "INSERT INTO tombstones (id, family) VALUES (?, ?)
                           ON CONFLICT DO UPDATE SET keys = NULL";
                self.execute(sql, (id, family))?;
                // The remote may not yet know of an erasure that is meant for everywhere.
                if let Some(reach) = from.erasure(id)? {
                    self.mark_erased(id, reach)?;
                }
            } else if id == family {
                held.push(id);
            }
        }
        Ok(held)
    }
}
