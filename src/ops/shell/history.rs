//! The agents' shell history, across sessions.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::outcome::has_failed;
use super::runs::{self, Run};
use crate::error::Result;
use crate::model::{Filter, Kind, Period, Session, SessionId};
use crate::search::holding::{WordMatch, messages_with};
use crate::store::{Db, Depth};

#[derive(Default)]
pub struct HistoryRequest {
    pub filter: Filter,
    /// Each must start a word of the command, in any case.
    pub words: Vec<String>,
    pub only_failed: bool,
    /// Keeps only the latest run of each command.
    pub only_latest: bool,
    pub limit: Option<usize>,
}

/// A run, whose `failed` also goes by what it printed.
pub struct PastRun {
    pub session: SessionId,
    pub run: Run,
}

/// Newest first. A period counts only what was run in it.
pub fn history(db: &Db, request: &HistoryRequest) -> Result<Vec<PastRun>> {
    let words: Vec<_> = request
        .words
        .iter()
        .map(|word| word.to_lowercase())
        .collect();
    let has_words = |command: &str| {
        let command = command.to_lowercase();
        words.iter().all(|word| command.contains(word))
    };
    let period = Period::of(&request.filter);
    let limit = request.limit.unwrap_or(usize::MAX);
    let mut found: Vec<PastRun> = Vec::new();
    for session in sessions_to_read(db, request)? {
        // Sessions come by their last activity, so from here on all runs are older than those held.
        let is_too_old = |last: &PastRun| session.last_active() < last.run.time;
        if found.len() >= limit && found.last().is_none_or(is_too_old) {
            break;
        }
        let id = session.id();
        for each in runs::with_outputs(db, &db.outline(id)?, has_words)? {
            let failed = has_failed(&each);
            if period.contains(each.run.time) && (failed == Some(true) || !request.only_failed) {
                let run = Run { failed, ..each.run };
                found.push(PastRun { session: id, run });
            }
        }
        if found.len() >= limit {
            keep_newest(&mut found, request);
        }
    }
    keep_newest(&mut found, request);
    Ok(found)
}

fn sessions_to_read(db: &Db, request: &HistoryRequest) -> Result<Vec<Session>> {
    let sessions = db.sessions(&request.filter, Depth::WithSubagents, None)?;
    let Some(holders) = messages_with(db, &request.words, WordMatch::Start)? else {
        return Ok(sessions);
    };
    let calls = holders
        .iter()
        .filter(|holder| holder.kind == Kind::ToolCall);
    let rows: HashSet<_> = calls.map(|holder| holder.session).collect();
    let mut with_words = Vec::new();
    for session in sessions {
        if rows.contains(&db.row_of(session.id())?) {
            with_words.push(session);
        }
    }
    Ok(with_words)
}

fn keep_newest(found: &mut Vec<PastRun>, request: &HistoryRequest) {
    found.sort_by_key(|past| Reverse((past.run.time, past.run.message)));
    if request.only_latest {
        let mut seen = HashSet::default();
        found.retain(|past| seen.insert(past.run.command.trim().to_owned()));
    }
    found.truncate(request.limit.unwrap_or(usize::MAX));
}
