//! What fixed an error last time.
//!
//! The error is reduced to the words that stay the same from run to run ([`symptom`]). The index
//! names the results that have them. In their sessions, each failure is followed ([`episode`]) to
//! the next command that tried the same thing ([`retry`]) and passed.

mod episode;
mod retry;
mod symptom;

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::agents::tools::{Edit, ToolGroup};
use crate::error::Result;
use crate::model::{Filter, Kind, Period, Session, Timestamp};
use crate::search::holding::{WordMatch, messages_with};
use crate::store::{Db, Depth, SessionRow};
use episode::Timeline;
use symptom::Symptom;

/// Once this many sessions have shown a common error, no more are read.
const ENOUGH_SESSIONS: usize = 40;

/// One time that the error came up, and what followed.
pub struct Fix {
    pub session: Session,
    /// The number of the call that failed.
    pub message: u32,
    pub time: Timestamp,
    pub command: String,
    pub output: String,
    /// The line of its output by which it was recognised.
    pub error: String,
    /// If it is resolved, the last of these is the run that passed.
    pub steps: Vec<FixStep>,
    /// The call from which on the command failed only at something else.
    pub gone_at: Option<u32>,
    pub is_resolved: bool,
}

pub struct FixStep {
    pub message: u32,
    pub time: Timestamp,
    pub deed: Deed,
}

pub enum Deed {
    Ran {
        command: String,
        failed: Option<bool>,
    },
    Edited {
        paths: Vec<String>,
        edits: Vec<Edit>,
    },
}

/// The results in one session that the index says may show the error.
#[derive(Default)]
struct Suspects {
    results: Vec<u32>,
    /// Which of the error's lines they have the words of.
    lines: HashSet<usize>,
    latest: Option<Timestamp>,
}

/// Best first: by how much of the error is there, then those that were resolved, then the most
/// alike in its details, then the newest.
pub fn fixes(db: &Db, error: &str, filter: &Filter, limit: usize) -> Result<Vec<Fix>> {
    let symptom = Symptom::of(error);
    let mut timelines = Vec::new();
    let mut ranked = Vec::new();
    for (row, suspects) in suspects(db, &symptom, filter)? {
        let timeline = Timeline::read(db, &db.session_at(row)?)?;
        let episodes = timeline.episodes(&symptom, &suspects.results, Period::of(filter));
        if episodes.is_empty() {
            continue;
        }
        for episode in episodes {
            let sighting = &episode.sighting;
            let time = timeline.time_of(&episode);
            let rank = (
                sighting.lines,
                episode.is_resolved(),
                sighting.details,
                time,
            );
            ranked.push((rank, timelines.len(), episode));
        }
        timelines.push(timeline);
        if timelines.len() >= ENOUGH_SESSIONS.max(limit) {
            break;
        }
    }
    ranked.sort_by_key(|(rank, ..)| Reverse(*rank));
    let best = ranked.into_iter().take(limit);
    best.map(|(_, index, episode)| timelines[index].tell(db, episode))
        .collect()
}

/// The sessions that are worth reading, the most promising first.
fn suspects(db: &Db, symptom: &Symptom, filter: &Filter) -> Result<Vec<(SessionRow, Suspects)>> {
    let allowed = HashSet::from_iter(db.session_rows(filter, Depth::WithSubagents)?);
    let mut by_session: HashMap<SessionRow, Suspects> = HashMap::default();
    for (line, words) in symptom.word_lists().enumerate() {
        for holder in messages_with(db, words, WordMatch::Whole)?.unwrap_or_default() {
            let is_shell = |tool: &str| ToolGroup::of_tool(tool) == Some(ToolGroup::Shell);
            if holder.kind == Kind::ToolResult
                && holder.tool.as_deref().is_none_or(is_shell)
                && allowed.contains(&holder.session)
            {
                let suspects = by_session.entry(holder.session).or_default();
                suspects.results.push(holder.number);
                suspects.lines.insert(line);
                suspects.latest = suspects.latest.max(Some(holder.time));
            }
        }
    }
    let mut sessions = Vec::from_iter(by_session);
    sessions.sort_by_key(|(row, suspects)| Reverse((suspects.lines.len(), suspects.latest, *row)));
    Ok(sessions)
}
