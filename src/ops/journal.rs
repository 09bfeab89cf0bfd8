//! What was done on each day in each project.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use super::shell::commits::{self, Commit};
use crate::error::Result;
use crate::model::{Filter, Message, Period, ProjectNames, Session, Timestamp, tool};
use crate::store::{Db, Depth};

/// One project's work on one local day.
pub struct Entry {
    pub day: NaiveDate,
    pub project: Option<String>,
    /// In the order in which they began that day.
    pub sessions: Vec<Work>,
}

/// What one session and its sub-agents did on one day.
pub struct Work {
    pub session: Session,
    began: Timestamp,
    pub prompts: Vec<Message>,
    /// By their names in the repository, where they are in it.
    pub files: BTreeSet<String>,
    pub commits: Vec<Commit>,
}

impl Entry {
    pub fn files(&self) -> BTreeSet<&String> {
        self.sessions.iter().flat_map(|work| &work.files).collect()
    }
}

/// Oldest first. Only what happened in the filter's period is there.
pub fn journal(db: &Db, filter: &Filter) -> Result<Vec<Entry>> {
    let sessions = db.sessions(filter, Depth::Conversations, None)?;
    let places = sessions
        .iter()
        .filter_map(|session| Some((session.project()?, session.header.remote.as_deref())));
    let projects = ProjectNames::of(places);

    let mut grouped = BTreeMap::<_, Vec<Work>>::new();
    for session in &sessions {
        let project = session
            .project()
            .and_then(|folder| projects.name_of(folder))
            .map(String::from);
        for (day, work) in work_by_day(db, session, Period::of(filter))? {
            grouped
                .entry((day, project.clone()))
                .or_default()
                .push(work);
        }
    }
    let mut entries = Vec::new();
    for ((day, project), mut sessions) in grouped {
        sessions.sort_by_key(|work| work.began);
        entries.push(Entry {
            day,
            project,
            sessions,
        });
    }
    Ok(entries)
}

struct Days<'a> {
    session: &'a Session,
    work: BTreeMap<NaiveDate, Work>,
}

impl Days<'_> {
    fn work_at(&mut self, time: Timestamp) -> &mut Work {
        let work = self
            .work
            .entry(time.local().date_naive())
            .or_insert_with(|| Work {
                session: self.session.clone(),
                began: time,
                prompts: Vec::new(),
                files: BTreeSet::new(),
                commits: Vec::new(),
            });
        work.began = work.began.min(time);
        work
    }
}

fn work_by_day(db: &Db, session: &Session, period: Period) -> Result<BTreeMap<NaiveDate, Work>> {
    let mut days = Days {
        session,
        work: BTreeMap::new(),
    };
    for member in db.family(session.id())? {
        let outline = db.outline(member.id())?;
        let is_counted = |message: &&Message| !message.inherited && period.contains(message.time);
        for message in outline.messages.iter().filter(is_counted) {
            // A sub-agent's prompts are the model's words.
            if message.starts_turn() && member.id() == session.id() {
                days.work_at(message.time)
                    .prompts
                    .extend(db.fill(member.id(), &[message])?);
            }
            for change in &message.changes {
                days.work_at(message.time)
                    .files
                    .insert(name_of(&member, &change.path));
            }
        }
        for commit in commits::of_session(db, member.id())? {
            if period.contains(commit.time) {
                days.work_at(commit.time).commits.push(commit);
            }
        }
    }
    for work in days.work.values_mut() {
        work.prompts.sort_by_key(|prompt| prompt.time);
        work.commits.sort_by_key(|commit| commit.time);
    }
    Ok(days.work)
}

fn name_of(session: &Session, path: &str) -> String {
    let within =
        |folder: Option<&str>| Some(tool::relative(path, folder)).filter(|name| *name != path);
    within(session.project())
        .or(within(session.folder()))
        .unwrap_or(path)
        .into()
}
