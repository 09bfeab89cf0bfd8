//! Which sessions a prune takes.

use crate::model::{Session, Timestamp};

#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    /// Keeps what was active since.
    pub cutoff: Option<Timestamp>,
    pub keep_last: Option<usize>,
}

#[derive(Default)]
pub struct Verdict {
    pub going: Vec<Session>,
    pub kept_by_rule: usize,
    pub kept_by_pin: usize,
}

impl Policy {
    /// `sessions` are newest first. One stays if any rule keeps it, and with no rule all stay.
    pub fn judge(&self, sessions: Vec<Session>, is_pinned: impl Fn(&Session) -> bool) -> Verdict {
        let (mut verdict, has_rule) = (
            Verdict::default(),
            self.cutoff.is_some() || self.keep_last.is_some(),
        );
        for (index, session) in sessions.into_iter().enumerate() {
            let is_recent = self
                .cutoff
                .is_some_and(|cutoff| session.last_active() >= cutoff);
            if !has_rule || is_recent || self.keep_last.is_some_and(|count| index < count) {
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
