//! A session that has rows of both versions.
//!
//! On its first start, version 2 copies each session and leaves the old rows as they are. Its copy
//! of a message keeps the id, but loses attachments, old tool output and the bounds of a
//! compaction. So the old message is read wherever there is one.

use foldhash::HashSet;

use super::stored::{Record, Stored};
use crate::agents::support::json::Lenient;

/// An id starts with `msg_` and a clock. A message that the copying adds takes this much of its id
/// from the message that it was made of.
const ID_CLOCK_LENGTH: usize = 16;

fn origin(record: &Record) -> &str {
    let id = record.info()["id"].text();
    id.get(..ID_CLOCK_LENGTH).unwrap_or(id)
}

fn latest_time(records: &[Record]) -> Option<u64> {
    let created = |record: &Record| record.info()["time"]["created"].count();
    records.iter().map(created).max()
}

/// Each version may have gone on by itself since. The one that did so last gives the active branch.
pub fn join(mut v1: Stored, mut v2: Stored) -> Stored {
    let v1_own = v1.records.split_off(count_shared(&v1, &v2));
    let mut records = std::mem::take(&mut v1.records);
    let shared: HashSet<_> = records.iter().map(origin).collect();
    let mut v2_own = std::mem::take(&mut v2.records);
    v2_own.retain(|record| !shared.contains(origin(record)));

    let v2_updated = v2.info["time"]["updated"].count();
    let v1_updated = v1.info["time"]["updated"].count();
    let v1_is_later = (latest_time(&v1_own), v1_updated) > (latest_time(&v2_own), v2_updated);
    let (info, active, mut left) = if v1_is_later {
        (v1.info, v1_own, v2_own)
    } else {
        (v2.info, v2_own, v1_own)
    };
    for record in &mut left {
        record.is_left_behind = true;
    }
    records.extend(left);
    records.extend(active);
    Stored {
        info,
        records,
        invalid: v1.invalid + v2.invalid,
    }
}

/// How many of the first messages of version 1 have been copied.
fn count_shared(v1: &Stored, v2: &Stored) -> usize {
    let copied: HashSet<_> = v2.records.iter().map(origin).collect();
    let is_copied = |record: &Record| copied.contains(origin(record));
    let Some(last) = v1.records.iter().rposition(is_copied) else {
        return 0;
    };
    // A summary is copied under the id of the message before it, which asked for it.
    let next = v1.records.get(last + 1);
    let has_summary = next.is_some_and(|record| record.info()["summary"] == true);
    last + 1 + usize::from(has_summary)
}
