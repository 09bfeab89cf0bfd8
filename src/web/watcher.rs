//! Keeps the archive up with the agents' folders for as long as a page is being looked at.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::archive::Archive;
use crate::archive::catching_up::CatchUp;

const PAUSE: Duration = Duration::from_millis(300);
/// A visible page asks far more often than this.
const UNWATCHED_AFTER: Duration = Duration::from_secs(5);
/// An import that is over sooner is not worth a notice.
const NOTICED_AFTER: Duration = Duration::from_millis(1500);
/// A file that cannot be read may be reported only once, so its notice outlasts that import.
const PROBLEM_SHOWN_FOR: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Watcher(Mutex<State>);

#[derive(Default)]
struct State {
    last_asked: Option<Instant>,
    has_caught_up_once: bool,
    /// Since when this process has been importing, or waiting for another to finish.
    behind_since: Option<Instant>,
    percent: Option<u64>,
    problem: Option<(Instant, String)>,
}

impl Watcher {
    /// Never returns.
    pub fn keep_up(&self, archive: &Archive) {
        loop {
            let started = Instant::now();
            if self.is_wanted() {
                self.catch_up(archive);
            }
            // A slow scan gets an equally long rest, up to what following can afford.
            std::thread::sleep(started.elapsed().clamp(PAUSE, PAUSE * 2));
        }
    }

    /// Notes that a page is being looked at.
    pub fn note_interest(&self) {
        self.state().last_asked = Some(Instant::now());
    }

    /// True while the archive may lack much of what the agents' folders hold.
    pub fn is_importing(&self) -> bool {
        let state = self.state();
        let is_slow = |since: Instant| since.elapsed() > NOTICED_AFTER;
        !state.has_caught_up_once || state.behind_since.is_some_and(is_slow)
    }

    /// What a reader should know about how complete the pages are.
    pub fn notice(&self) -> Option<String> {
        if self.is_importing() {
            let percent = self.state().percent.map(|percent| format!(" ({percent}%)"));
            let percent = percent.unwrap_or_default();
            return Some(format!(
                "Importing{percent}. Some messages are not here yet."
            ));
        }
        let state = self.state();
        let (time, problem) = state.problem.as_ref()?;
        (time.elapsed() < PROBLEM_SHOWN_FOR).then(|| format!("Not imported: {problem}"))
    }

    fn is_wanted(&self) -> bool {
        let state = self.state();
        let is_recent = |asked: Instant| asked.elapsed() < UNWATCHED_AFTER;
        !state.has_caught_up_once || state.last_asked.is_some_and(is_recent)
    }

    fn catch_up(&self, archive: &Archive) {
        self.state().behind_since.get_or_insert_with(Instant::now);
        let outcome = archive.catch_up(&|done, total| {
            self.state().percent = done.saturating_mul(100).checked_div(total);
        });
        let mut state = self.state();
        state.percent = None;
        let failure = match outcome {
            CatchUp::Busy => return,
            CatchUp::NotWanted => None,
            CatchUp::Done(report) => report.failures.into_iter().next(),
            CatchUp::Failed(error) => Some(error),
        };
        state.has_caught_up_once = true;
        state.behind_since = None;
        if let Some(failure) = failure {
            state.problem = Some((Instant::now(), failure.with_hint()));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
