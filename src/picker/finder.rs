//! The work behind the screen, on threads of its own: finding sessions, and importing.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use super::query::{Limits, Query};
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

impl Request {
    /// The project that the query names, which counts for more than `projects`.
    pub fn named_project(&self) -> Option<String> {
        Query::parse(&self.query).limits.project
    }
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
    /// The latest limits, with those of the candidates that they leave, if any.
    narrowed: Option<(Limits, Option<Candidates>)>,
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
        let query = Query::parse(&request.query);
        let projects = match query.limits.project {
            Some(_) => Projects::All,
            None => request.projects,
        };
        let listing = match self.listing.take() {
            Some(kept) if (kept.projects, kept.revision) == (projects, request.revision) => kept,
            _ => self.list(projects, request.revision)?,
        };
        let listing = self.listing.insert(listing);
        match listing.within(self.archive, query.limits)? {
            Some(candidates) => self.archive.suggest(candidates, &query.words),
            None => Ok(Vec::new()),
        }
    }

    fn list(&self, projects: Projects, revision: u64) -> Result<Listing> {
        let filter = match projects {
            Projects::This => self.archive.filter_here()?,
            Projects::All => Filter::default(),
        };
        Ok(Listing {
            projects,
            revision,
            candidates: self.archive.candidates(filter)?,
            narrowed: None,
        })
    }
}

impl Listing {
    fn within(&mut self, archive: &Archive, limits: Limits) -> Result<Option<&Candidates>> {
        if limits == Limits::default() {
            return Ok(Some(&self.candidates));
        }
        let narrowed = match self.narrowed.take() {
            Some((same, narrowed)) if same == limits => narrowed,
            _ => {
                let all = &self.candidates;
                let filter = limits.narrow(archive, all.filter().clone(), all.sessions())?;
                filter
                    .map(|filter| archive.candidates(filter))
                    .transpose()?
            }
        };
        let (_, narrowed) = self.narrowed.insert((limits, narrowed));
        Ok(narrowed.as_ref())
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
