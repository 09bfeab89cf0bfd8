//! How long a statement waits for a lock that another connection holds.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// How long a call waits for another process's write. Rewriting a large archive can take minutes.
pub(super) const PATIENCE: Duration = Duration::from_secs(600);
const PAUSE: Duration = Duration::from_millis(2);

thread_local! {
    /// A busy handler is a plain function, which SQLite calls on the thread that is waiting.
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Runs `work`, whose statements stop waiting for locks once `patience` has passed.
pub(super) fn with_patience<T>(patience: Duration, work: impl FnOnce() -> T) -> T {
    let outer = DEADLINE.replace(Some(Instant::now() + patience));
    let outcome = work();
    DEADLINE.set(outer);
    outcome
}

/// The busy handler of every connection. It pauses, and returns whether to try again.
///
/// SQLite's own backs off to 100 ms, and so misses the gaps between other writers' commits.
pub(super) fn wait_for_lock(attempts: i32) -> bool {
    let has_time = match DEADLINE.get() {
        Some(deadline) => Instant::now() < deadline,
        None => PAUSE * attempts.unsigned_abs() < PATIENCE,
    };
    if has_time {
        std::thread::sleep(PAUSE);
    }
    has_time
}
