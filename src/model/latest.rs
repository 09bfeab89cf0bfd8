//! Values that carry the time at which they were set, so that copies agree on the latest.

use serde::{Deserialize, Serialize};

use super::{MessageKey, Timestamp};

/// A value with the time it was set. Of two copies the later wins, and in a tie the same one
/// everywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Latest<T> {
    pub at: Timestamp,
    pub value: T,
}

/// A value, such as a name or a pin, whose copies can be ordered by nothing but their times.
pub(crate) trait Setting: Ord {}

impl Setting for bool {}
impl Setting for Option<String> {}

impl<T: Setting> Latest<T> {
    /// Where a time in the far future ranks: in 1973, which is after a value that was never set or
    /// only hinted at, and before any that a working clock has dated.
    const RANK_OF_FAR_FUTURE_MILLIS: i64 = 100_000_000_000;

    /// Replaces the value with one that wins over it, even if another clock is ahead.
    pub fn set(&mut self, value: T, at: Timestamp) {
        if self.value == value {
            return;
        }
        let at = if at.is_in_far_future() {
            Timestamp::now()
        } else {
            at
        };
        self.at = at.max(self.rank().next());
        self.value = value;
    }

    /// Takes the copy if it wins. One that is dated in the far future would otherwise undo every
    /// change until then, so it loses to any that has a credible time.
    pub fn merge(&mut self, copy: Self) {
        if (copy.rank(), &copy) > (self.rank(), self) {
            *self = copy;
        }
    }

    fn rank(&self) -> Timestamp {
        if self.at.is_in_far_future() {
            Timestamp::from_millis(Self::RANK_OF_FAR_FUTURE_MILLIS)
        } else {
            self.at
        }
    }
}

impl Latest<Option<MessageKey>> {
    /// Moves a head. Its time always grows, even from one in the future, since only that tells a
    /// rewind from an old copy.
    pub fn set(&mut self, value: Option<MessageKey>, at: Timestamp) {
        if self.value != value {
            self.at = at.max(self.at.next());
            self.value = value;
        }
    }
}
