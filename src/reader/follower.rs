//! Looks for a session's new messages, on a thread of its own so that no key waits for an import.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::archive::Archive;
use crate::archive::catching_up::CatchUp;
use crate::archive::thread::{Revision, Thread};
use crate::error::{Error, Result};
use crate::model::SessionId;

/// The rest after a look is as long as the look took, within these bounds.
const SHORTEST_REST: Duration = Duration::from_millis(400);
const LONGEST_REST: Duration = Duration::from_secs(5);

/// The thread that is on the screen.
#[derive(Clone, Copy)]
pub struct Watched {
    pub id: SessionId,
    pub revision: Revision,
    /// A message that its newer state must still hold.
    pub through: Option<u32>,
}

pub struct News {
    pub watched: Watched,
    /// `None` if it has not changed.
    pub thread: Result<Option<Thread>>,
}

pub enum Follower {
    RestingUntil(Instant),
    LookingSince(Instant, JoinHandle<News>),
}

impl Follower {
    pub fn new() -> Self {
        Self::RestingUntil(Instant::now())
    }

    /// Starts a look when one is due, and returns the news of one that has ended. The process may
    /// end during a look, which an import is built to survive.
    pub fn poll(&mut self, archive: &Archive, watched: Watched) -> Option<News> {
        let now = Instant::now();
        match self {
            Self::RestingUntil(due) if *due <= now => {
                let archive = archive.clone();
                *self =
                    Self::LookingSince(now, std::thread::spawn(move || look(&archive, watched)));
                None
            }
            Self::LookingSince(start, looking) if looking.is_finished() => {
                let rest = (now - *start).clamp(SHORTEST_REST, LONGEST_REST);
                match std::mem::replace(self, Self::RestingUntil(now + rest)) {
                    Self::LookingSince(_, looking) => looking.join().ok(),
                    Self::RestingUntil(_) => None,
                }
            }
            _ => None,
        }
    }
}

pub fn look(archive: &Archive, watched: Watched) -> News {
    let thread = newer_thread(archive, watched);
    News { watched, thread }
}

fn newer_thread(archive: &Archive, watched: Watched) -> Result<Option<Thread>> {
    // Another process may be importing, or recording, so the revision counts whatever this says.
    let caught_up = archive.catch_up(&|_, _| {});
    match (archive.revision(watched.id)?, caught_up) {
        (None, _) => Err(Error::not_found(
            "this session has left the archive",
            "`sessions undo --list` shows what can be brought back",
        )),
        (Some(revision), _) if revision != watched.revision => {
            archive.thread(watched.id, watched.through).map(Some)
        }
        (_, CatchUp::Failed(error)) => Err(error),
        _ => Ok(None),
    }
}
