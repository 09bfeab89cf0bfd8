//! Which sessions a prune takes.

use crate::error::{Error, Result};
use crate::model::{Session, Timestamp};

/// At least one rule for what stays.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Keeps what was active since.
    cutoff: Option<Timestamp>,
    /// Keeps this many of the most recently active.
    keep_last: Option<usize>,
}

#[derive(Default)]
pub struct Verdict {
    pub going: Vec<Session>,
    pub kept_by_rule: usize,
    pub kept_by_pin: usize,
}

impl Policy {
    /// Refuses the rules that would take every session by mistake.
    pub fn new(cutoff: Option<Timestamp>, keep_last: Option<usize>) -> Result<Self> {
        if cutoff.is_none() && keep_last.is_none() {
            return Err(Error::invalid(
                "no rule was given, so nothing was removed",
                "add --older-than or --keep-last",
            ));
        }
        if cutoff.is_some_and(|cutoff| cutoff > Timestamp::now()) {
            return Err(Error::invalid(
                "--older-than is in the future, which would take every session",
                "check the date",
            ));
        }
        Ok(Self { cutoff, keep_last })
    }

    /// `sessions` are newest first. One stays if any rule keeps it.
    pub fn judge(&self, sessions: Vec<Session>, is_pinned: impl Fn(&Session) -> bool) -> Verdict {
        let mut verdict = Verdict::default();
        let mut newer = 0;
        for session in sessions {
            // It may be the newest of all, but must not take the place of one that is known to be.
            if is_of_unknown_age(&session) {
                verdict.kept_by_rule += 1;
                continue;
            }
            let is_recent = self
                .cutoff
                .is_some_and(|cutoff| session.last_active() >= cutoff);
            let is_among_last = self.keep_last.is_some_and(|count| newer < count);
            // The last sessions are those that `list` shows. Any threads among them stay too.
            newer += usize::from(session.is_conversation());
            if is_recent || is_among_last {
                verdict.kept_by_rule += 1;
            } else if is_pinned(&session) {
                verdict.kept_by_pin += 1;
            } else {
                verdict.going.push(session);
            }
        }
        verdict
    }
}

/// True when all its times are in the future, or its last is only hours ahead. A clock in the wrong
/// zone gives such a time to work that was done just now.
fn is_of_unknown_age(session: &Session) -> bool {
    let Some(dated) = session.header.last_active else {
        return false;
    };
    let has_later_activity = dated > session.last_active() && !dated.is_in_far_future();
    session.credible_activity.is_none() || has_later_activity
}
