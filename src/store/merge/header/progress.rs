//! Deciding whether a copy of a session has got further than ours, and so whose head holds.
//!
//! Times decide as a rule. Since two machines' clocks may disagree, the tree and the order in which
//! messages arrived here overrule them where they show what came later.

use crate::error::Result;
use crate::model::{Latest, Message, MessageKey, Timestamp};
use crate::store::merge::Merge;
use crate::store::{SessionRow, Writer};

type Head = Latest<Option<MessageKey>>;

/// How far a copy has got, beside what we hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Behind,
    /// At least as far.
    Current,
}

impl Progress {
    fn current_if(is_current: bool) -> Self {
        if is_current {
            Self::Current
        } else {
            Self::Behind
        }
    }
}

/// The winner, dated so that it also wins wherever only the times are compared.
pub(super) fn winning_head(mut winner: Head, loser: &Head) -> Head {
    if winner.value == loser.value {
        winner.at = winner.at.max(loser.at);
    } else if winner < *loser {
        winner.at = loser.at.next();
    }
    winner
}

impl Writer {
    /// For a copy whose head says when it was set.
    pub(super) fn progress_of_archive(
        &self,
        session: SessionRow,
        held: &Head,
        copy: &Head,
    ) -> Result<Progress> {
        let by_dates = Progress::current_if(copy >= held);
        if held.value == copy.value || !held.at.max(copy.at).is_in_far_future() {
            return Ok(by_dates);
        }
        let Some(ours) = self.message_at(session, held.value)? else {
            return Ok(by_dates);
        };
        let Some(theirs) = self.message_at(session, copy.value)? else {
            return Ok(by_dates);
        };
        // On one branch, a head that is dated later was moved by someone who had seen the other.
        if self.descends(session, theirs.key, held.value, None)? {
            return Ok(Progress::current_if(copy.at >= held.at));
        }
        if self.descends(session, ours.key, copy.value, None)? {
            return Ok(Progress::current_if(copy.at > held.at));
        }
        Ok(Progress::current_if(
            (usable_time(&theirs), copy) >= (usable_time(&ours), held),
        ))
    }

    /// For an agent's files, which end on the message `head`.
    pub(super) fn progress_of_source(
        &self,
        merge: &Merge,
        held: &Head,
        head: Option<MessageKey>,
    ) -> Result<Progress> {
        let Some(ours) = self.message_at(merge.row, held.value)? else {
            return Ok(Progress::Current);
        };
        if head.is_none() {
            return Ok(Progress::Behind);
        }
        let seems_older = merge.latest < ours.time;
        let theirs = self.message_at(merge.row, head)?;
        let Some(theirs) = theirs.filter(|theirs| theirs.key != ours.key) else {
            return Ok(Progress::current_if(!seems_older));
        };

        let has_news = merge.last_added.is_some() && theirs.number > ours.number;
        if seems_older {
            // A preview may be dated by its file, which was written after it.
            let is_misdated = ours.time.is_in_future() || (ours.partial && !theirs.partial);
            let has_gone_on =
                has_news && (is_misdated || self.takes_up_branch(merge.row, theirs, &ours)?);
            return Ok(Progress::current_if(has_gone_on));
        }
        // Our head was set after all that this source holds, although its message is dated before.
        // So the source's clock was ahead, and reading it again must not take the head back.
        let was_overtaken = ours.time < merge.latest && merge.latest < held.at;
        if was_overtaken && merge.last_added.is_none() {
            return Ok(Progress::Behind);
        }
        // A source that was cut short ends on a message that we had already, above our head.
        let is_cut_short =
            head != merge.last_added && self.descends(merge.row, ours.key, head, None)?;
        Ok(Progress::current_if(!is_cut_short))
    }

    /// True when `theirs` goes on with a branch that was here before `ours` arrived on another. It
    /// was then written after that arrival, whatever the clocks say.
    fn takes_up_branch(
        &self,
        session: SessionRow,
        theirs: Message,
        ours: &Message,
    ) -> Result<bool> {
        let mut seen = foldhash::HashSet::default();
        let mut message = theirs;
        while message.number > ours.number {
            match self.message_at(session, message.parent)? {
                Some(parent) if seen.insert(parent.key) => message = parent,
                _ => return Ok(false),
            }
        }
        let is_on_our_branch =
            message.key == ours.key || self.descends(session, ours.key, Some(message.key), None)?;
        Ok(!is_on_our_branch)
    }

    /// Without its text.
    fn message_at(&self, session: SessionRow, key: Option<MessageKey>) -> Result<Option<Message>> {
        let Some(key) = key else {
            return Ok(None);
        };
        Ok(self.held(session, key)?.map(|held| held.message))
    }
}

/// `None`, which is before every time, for a time in the far future.
fn usable_time(message: &Message) -> Option<Timestamp> {
    Some(message.time).filter(|time| !time.is_in_far_future())
}
