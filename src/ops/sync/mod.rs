//! Merges archives through a remote that holds immutable objects.
//!
//! An object is a bundle with what one machine knew about one session that the remote did not.
//! Merging is the same as for any other copy, so the order of arrival does not matter. What a
//! machine remembers about a remote only saves work: it is dropped whenever it disagrees with the
//! remote's listing.

mod archive_wide;
mod aws;
mod bucket;
mod damage;
mod erasures;
mod key;
mod memories;
mod name;
mod object;
mod pull;
mod push;
mod remote;
mod scrub;
mod state;

pub use key::Key;
pub use remote::Remote;

use crate::error::Result;
use crate::home::LockedHome;
use crate::ops::import::Progress;
use object::Objects;
use state::{encode, load};

#[derive(Default)]
pub struct Outcome {
    /// Sessions and memories.
    pub received: usize,
    /// Sessions that were erased here, because they were erased everywhere on another machine.
    pub erased: usize,
    /// The copies of those that could not be reached, in words.
    pub erased_copies: Vec<String>,
    pub sent: usize,
    pub bytes_sent: u64,
    /// Objects that have not arrived whole, or that build on one that has not.
    /// The next sync tries them again.
    pub waiting: usize,
    /// Damaged objects whose content was sent again.
    pub resent: usize,
    /// Objects without encryption, which are ignored when there is a key.
    pub unencrypted: usize,
    /// Objects that held a redacted secret, and were replaced.
    pub redacted: usize,
    /// Where a secret that another machine has redacted remains on this one, in words.
    pub unredacted_copies: Vec<String>,
}

/// `progress` is told the sessions done, and how many there are.
pub fn sync(
    home: &LockedHome,
    remote: &Remote,
    key: Option<&Key>,
    progress: Progress,
) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    let mut objects = Objects::list(remote, key, home.folder(), &mut outcome)?;
    // Archive-wide objects are fetched before the sessions, and sent after them.
    let reports = damage::find(home, &mut objects)?;
    erasures::exchange(home, remote, &mut objects, &mut outcome)?;
    scrub::exchange_redactions(home, &mut objects, &mut outcome)?;
    scrub::remote(home, &mut objects, &mut outcome)?;
    pull::all(home, &objects, progress, &mut outcome)?;

    let damaged = objects.damaged();
    push::all(home, &objects, progress, &mut outcome)?;
    memories::sync(home, &objects, &mut outcome)?;
    outcome.resent = damaged.difference(&objects.damaged()).count();

    damage::report(&mut objects, &reports)?;
    outcome.waiting += objects.damaged().len();
    Ok(outcome)
}
