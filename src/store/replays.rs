//! Counts a request once, however many sessions hold it.
//!
//! Forks, sub-agents and side questions repeat their parent's replies, with the ids of the requests.
//! Of the sessions that hold an id, one counts it, and the others have it marked as replayed. The
//! choice follows from what is held, so it does not depend on the order of arrival.

use std::collections::BTreeSet;

use super::columns::is_own_session;
use super::{SessionRow, Writer};
use crate::error::Result;
use crate::model::MessageKey;

/// True for a request `r` that counts in its session. A request without an id is known for a copy
/// only by its message.
pub(super) const IS_COUNTED: &str = "NOT r.replayed AND (r.id NOT NULL OR NOT
    (SELECT inherited FROM messages WHERE session = r.session AND key = r.message))";

impl Writer {
    /// The ids of a session's requests that another session holds too, or did.
    pub(super) fn shared_requests(&self, session: SessionRow) -> Result<Vec<MessageKey>> {
        let sql = "SELECT DISTINCT id FROM requests r
            WHERE session = ?1 AND id NOT NULL AND (replayed OR EXISTS
                (SELECT 1 FROM requests other WHERE other.id = r.id AND other.session <> ?1))";
        self.values(sql, [session])
    }

    /// The same among these ids, at a cost that does not grow with the session.
    pub(super) fn shared_among(
        &self,
        session: SessionRow,
        mut ids: Vec<MessageKey>,
    ) -> Result<Vec<MessageKey>> {
        ids.sort_unstable();
        ids.dedup();
        let sql = "SELECT id FROM requests INDEXED BY requests_by_id
            WHERE id = ? AND session <> ? LIMIT 1";
        let mut shared = Vec::new();
        for id in ids {
            shared.extend(self.value::<MessageKey>(sql, (id, session))?);
        }
        Ok(shared)
    }

    /// Decides anew where each of these requests counts, and mends the totals that this changes.
    pub(super) fn settle_requests(
        &mut self,
        ids: impl IntoIterator<Item = MessageKey>,
    ) -> Result<()> {
        // The fullest copy counts, and of equal ones the likeliest to be the original. Someone
        // else's sessions take nothing from the user's.
        let is_own = is_own_session("s.id");
        let holders = format!(
            "SELECT r.session, {is_own}, min(r.replayed), max(r.replayed)
            FROM requests r JOIN sessions s ON s.row = r.session
                JOIN messages m ON m.session = r.session AND m.key = r.message
            WHERE r.id = ? GROUP BY r.session
            ORDER BY sum(r.input + r.output + r.cache_read + r.cache_write) DESC,
                max(m.inherited), s.relation IS 'subagent', s.id"
        );
        let mut changed = BTreeSet::new();
        for id in ids {
            let holders: Vec<(SessionRow, bool, bool, bool)> =
                self.all(&holders, [id], |row| Ok(row.try_into()?))?;
            let mut counted_for = BTreeSet::new();
            for (session, is_own, all_replayed, any_replayed) in holders {
                let is_replay = !counted_for.insert(is_own);
                if all_replayed != is_replay || any_replayed != is_replay {
                    let sql = "UPDATE requests INDEXED BY requests_by_id SET replayed = ?
                        WHERE id = ? AND session = ?";
                    self.execute(sql, (is_replay, id, session))?;
                    changed.insert(session);
                }
            }
        }
        changed
            .into_iter()
            .try_for_each(|session| self.recount(session))
    }
}
