//! The work behind the screen, on threads of its own: finding sessions, and importing.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use crate::archive::Archive;
use crate::archive::catching_up::CatchUp;
use crate::archive::search::{Candidates, Suggestion};
use crate::error::{Error, Result};
use crate::model::Filter;

/// Each report of an import's progress refreshes the list, so they are spaced out.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

/// Which projects' sessions are listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Projects {
    #[default]
    This,
    All,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Request {
    pub query: String,
    pub projects: Projects,
    /// Rises whenever the archive may have changed.
    pub revision: u64,
}

/// What the threads send to the screen.
pub enum Update {
    Found(Request, Result<Vec<Suggestion>>),
    /// In percent.
    Importing(u64),
    /// The import has ended, perhaps with a failure.
    Imported(Option<Error>),
}

pub struct Finder<'a> {
    archive: &'a Archive,
    /// Kept between requests, so that a keystroke does not read all sessions again.
    listing: Option<Listing>,
}

struct Listing {
    projects: Projects,
    revision: u64,
    candidates: Candidates,
}

impl<'a> Finder<'a> {
    pub fn new(archive: &'a Archive) -> Self {
        Self {
            archive,
            listing: None,
        }
    }

    /// Answers the latest request, and passes over those that it has overtaken.
    pub fn serve(mut self, requests: Receiver<Request>, updates: Sender<Update>) {
        while let Ok(oldest) = requests.recv() {
            let latest = requests.try_iter().last().unwrap_or(oldest);
            if updates.send(self.answer(latest)).is_err() {
                return;
            }
        }
    }

    pub fn answer(&mut self, request: Request) -> Update {
        let found = self.find(&request);
        Update::Found(request, found)
    }

    fn find(&mut self, request: &Request) -> Result<Vec<Suggestion>> {
        let listing = match self.listing.take() {
            Some(listing) if listing.is_for(request) => listing,
            _ => self.list(request)?,
        };
        let found = self.archive.suggest(&listing.candidates, &request.query);
        self.listing = Some(listing);
        found
    }

    fn list(&self, request: &Request) -> Result<Listing> {
        let filter = match request.projects {
            Projects::This => self.archive.filter_here()?,
            Projects::All => Filter::default(),
        };
        Ok(Listing {
            projects: request.projects,
            revision: request.revision,
            candidates: self.archive.candidates(filter)?,
        })
    }
}

impl Listing {
    fn is_for(&self, request: &Request) -> bool {
        self.projects == request.projects && self.revision == request.revision
    }
}

/// The process may end before this does, which an import is built to survive.
pub fn catch_up_in_background(archive: Archive, updates: Sender<Update>) {
    std::thread::spawn(move || {
        // Sending fails once the picker has closed, and then nobody needs to be told.
        let send = |update| updates.send(update).unwrap_or_default();
        let last_report = Cell::new(Instant::now());
        let progress = |done: u64, total: u64| {
            if last_report.get().elapsed() > PROGRESS_INTERVAL {
                last_report.set(Instant::now());
                send(Update::Importing(done * 100 / total.max(1)));
            }
        };
        let failure = match archive.catch_up(&progress) {
            CatchUp::Done(mut report) => report.failures.pop(),
            CatchUp::Failed(error) => Some(error),
            CatchUp::Busy => Some(Error::busy(
                "another import is running, so the newest messages may be missing",
                "open the picker again when it has finished",
            )),
            CatchUp::NotWanted => None,
        };
        // This also loads the model, so that the first question does not wait for that.
        send(Update::Imported(failure.or_else(|| archive.model_fault())));
    });
}
