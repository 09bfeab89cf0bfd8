//! The threads behind the screen: one finds sessions, and one imports.

use std::cell::Cell;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::home::{Environment, Home};
use crate::model::{Filter, Session, SessionId};
use crate::ops::import::{self, Scan};
use crate::search::{self, Hit, MatchKind, SearchOptions, lookup};
use crate::store::Depth;
use crate::text::Redactor;

const MOST_BY_TEXT: usize = 40;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Request {
    pub query: String,
    pub is_everywhere: bool,
    /// Rises whenever the archive may have changed.
    pub revision: u64,
}

pub struct Entry {
    pub session: Session,
    pub hit: Option<Hit>,
}

pub enum News {
    Found(Request, Result<Vec<Entry>>),
    /// In percent.
    Importing(u64),
    Imported(Option<Error>),
}

/// Answers the latest request, and passes over those that it has overtaken.
pub fn start(home: &Home, environment: &Environment, news: Sender<News>) -> Sender<Request> {
    let (home, here, (sender, requests)) = (
        home.clone(),
        lookup::here(environment),
        mpsc::channel::<Request>(),
    );
    std::thread::spawn(move || {
        let mut finder = Finder {
            home,
            here,
            listed: None,
            sessions: Vec::new(),
            titles: Vec::new(),
        };
        while let Ok(request) = requests.recv() {
            let request = requests.try_iter().last().unwrap_or(request);
            let entries = finder.find(&request);
            let _ = news.send(News::Found(request, entries));
        }
    });
    sender
}

/// The process may end before this does, which an import is built to survive.
pub fn catch_up(home: &Home, environment: &Environment, news: Sender<News>) {
    let (home, environment) = (home.clone(), environment.clone());
    std::thread::spawn(move || {
        let told = Cell::new(Instant::now());
        let progress = |done: u64, total: u64| {
            if told.get().elapsed() > Duration::from_millis(500) {
                told.set(Instant::now());
                let _ = news.send(News::Importing(done * 100 / total.max(1)));
            }
        };
        let outcome = import::catch_up(&home, &environment, Scan::CatchUp, &progress);
        let _ = news.send(News::Imported(
            outcome.map_or_else(Some, |report| report?.failures.pop()),
        ));
    });
}

struct Finder {
    home: Home,
    here: Filter,
    /// The scope and revision of `sessions`.
    listed: Option<(bool, u64)>,
    sessions: Vec<Session>,
    titles: Vec<String>,
}

impl Finder {
    /// Titles that hold the words come first, then exact matches in the text, then looser matches of either.
    fn find(&mut self, request: &Request) -> Result<Vec<Entry>> {
        let filter = if request.is_everywhere {
            Filter::default()
        } else {
            self.here.clone()
        };
        if self.listed != Some((request.is_everywhere, request.revision)) {
            self.sessions = self
                .home
                .store
                .read()?
                .sessions(&filter, Depth::TopLevel, None)?;
            self.titles = self
                .sessions
                .iter()
                .map(|session| session.caption().to_lowercase())
                .collect();
            self.listed = Some((request.is_everywhere, request.revision));
        }
        let entry = |index: usize| Entry {
            session: self.sessions[index].clone(),
            hit: None,
        };
        let typed = request.query.trim().to_lowercase();
        if typed.is_empty() {
            return Ok((0..self.sessions.len()).map(entry).collect());
        }
        let holds_words = |index: &usize| {
            typed
                .split_whitespace()
                .all(|word| self.titles[*index].contains(word))
        };
        let options = SearchOptions {
            filter,
            limit: MOST_BY_TEXT,
            ..SearchOptions::default()
        };
        let search =
            |query: &str| search::search(&self.home.store, query, &options, &Redactor::verbatim());
        let unfinished = as_typed_so_far(&request.query);
        let mut found = search(&unfinished)?;
        if found.results.is_empty() && unfinished != request.query {
            // The start of a word is never corrected, and a whole one is.
            found = search(&request.query)?;
        }
        let (exact, loose): (Vec<_>, Vec<_>) = found
            .results
            .into_iter()
            .partition(|result| result.fit == MatchKind::Exact);
        let by_text = |result: search::SearchResult| Entry {
            hit: result.hits.into_iter().find(|hit| hit.message > 0),
            session: result.session,
        };
        let by_title = (0..self.sessions.len()).filter(holds_words).map(entry);
        let fuzzy = lookup::fuzzy(&typed, &self.titles).into_iter().map(entry);
        let all = by_title
            .chain(exact.into_iter().map(by_text))
            .chain(fuzzy)
            .chain(loose.into_iter().map(by_text));
        let mut seen = std::collections::HashSet::<SessionId>::new();
        Ok(all
            .filter(|entry| seen.insert(entry.session.id()))
            .collect())
    }
}

/// The last word may be unfinished. One or two letters begin too many words to be worth looking up.
fn as_typed_so_far(query: &str) -> String {
    let last = query
        .rsplit(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or_default();
    if last.chars().count() >= 3 {
        format!("{query}*")
    } else {
        query.into()
    }
}
