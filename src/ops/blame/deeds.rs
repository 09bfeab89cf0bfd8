//! Finds the calls behind a change, and how much of it each accounts for.

use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::candidates::{self, Candidate, Standing};
use super::cause::Evidence;
use super::change::Change;
use super::credit::{self, Attempt};
use super::makers::{self, Maker};
use super::matching::{Line, Lines, Side};
use super::places::Places;
use crate::agents::tools::{Call, Edit};
use crate::error::Result;
use crate::model::{ChangeKind, Session, Timestamp, tool};
use crate::ops::git::CommitId;
use crate::store::Db;

/// Of a file's doubtful edits, only the latest are read.
const MOST_DOUBTFUL_EDITS: usize = 200;

/// Which lines of a change are asked about.
pub enum Asked {
    All,
    /// Their numbers now, by their numbers in that change.
    Lines(HashMap<u32, u32>),
}

impl Asked {
    fn includes(&self, line: &Line) -> bool {
        matches!(self, Self::All) || self.number_now(line).is_some()
    }

    fn number_now(&self, line: &Line) -> Option<u32> {
        match self {
            Self::Lines(numbers) if line.side == Side::Added => numbers.get(&line.number).copied(),
            _ => None,
        }
    }
}

/// Some of the lines that are asked about.
#[derive(Clone, Default)]
pub struct Share {
    pub count: usize,
    pub weight: usize,
    /// Empty where a whole commit is asked about.
    pub numbers: Vec<u32>,
}

impl Share {
    fn add(&mut self, weight: usize, number: Option<u32>) {
        self.count += 1;
        self.weight += weight;
        self.numbers.extend(number);
    }
}

/// A call that edited a file, or made the commit.
pub struct Deed {
    pub session: Rc<Session>,
    /// The number of its result.
    pub result: u32,
    pub time: Timestamp,
    pub path: String,
    pub change: ChangeKind,
    /// Empty for a call that made the commit.
    pub edits: Vec<Edit>,
    pub share: Share,
    pub commit: Option<CommitId>,
    pub evidence: Evidence,
}

impl Deed {
    fn of_edit(change: &Change, attempt: Attempt, share: Share, makers: &[Maker]) -> Self {
        let Candidate {
            session, report, ..
        } = attempt.candidate;
        let family = |session: &Session| session.owner.unwrap_or(session.id());
        let made_commit = makers
            .iter()
            .any(|maker| family(&maker.session) == family(session));
        Self {
            session: session.clone(),
            result: report.result,
            time: report.time,
            path: report.path.clone(),
            change: report.change,
            edits: attempt.edits,
            share,
            commit: change.commit.as_ref().map(|commit| commit.id.clone()),
            evidence: if made_commit {
                Evidence::Commit
            } else {
                Evidence::Lines
            },
        }
    }

    /// It is told by the commit's first file, or without one, by the `top` of the checkout.
    fn of_maker(change: &Change, maker: &Maker, share: Share, top: &Path) -> Self {
        let file = change.files.first();
        let path = file.map_or(top.into(), |file| top.join(&file.name));
        Self {
            session: maker.session.clone(),
            result: maker.result,
            time: maker.time,
            path: path.to_string_lossy().into(),
            change: file.map_or(ChangeKind::Modified, |file| file.change),
            edits: Vec::new(),
            share,
            commit: change.commit.as_ref().map(|commit| commit.id.clone()),
            evidence: Evidence::Commit,
        }
    }
}

/// The edits that made the lines, and the calls that made the commit.
pub fn deeds_in(db: &Db, places: &mut Places, change: &Change, asked: &Asked) -> Result<Vec<Deed>> {
    let makers = match &change.commit {
        Some(commit) => makers::find(db, places, commit)?,
        None => Vec::new(),
    };
    let mut deeds = Vec::new();
    let mut unexplained = Share::default();
    for (file, candidates) in change
        .files
        .iter()
        .zip(candidates::find(db, places, change)?)
    {
        let diff = Lines::of_diff(file);
        let (attempts, authors) = authors_among(db, &diff, &candidates, asked)?;
        let mut shares = vec![Share::default(); attempts.len()];
        for (line, author) in diff.all.iter().zip(authors) {
            if asked.includes(line) {
                let share = author.map_or(&mut unexplained, |author| &mut shares[author]);
                share.add(line.weight, asked.number_now(line));
            }
        }
        for (attempt, share) in attempts.into_iter().zip(shares) {
            if share.count > 0 {
                deeds.push(Deed::of_edit(change, attempt, share, &makers));
            }
        }
    }
    // What no edit explains may have been done in the shell, so it counts for the commit's author.
    for maker in &makers {
        let share = if maker.is_author {
            std::mem::take(&mut unexplained)
        } else {
            Share::default()
        };
        if share.count > 0 || matches!(asked, Asked::All) {
            deeds.push(Deed::of_maker(change, maker, share, &places.top));
        }
    }
    Ok(deeds)
}

/// As [`credit::authors`]. Doubtful edits are many, and are read only if the others leave a gap.
fn authors_among<'a>(
    db: &Db,
    diff: &Lines,
    candidates: &'a [Candidate],
    asked: &Asked,
) -> Result<(Vec<Attempt<'a>>, Vec<Option<usize>>)> {
    let (doubtful, likely): (Vec<_>, Vec<_>) = candidates
        .iter()
        .partition(|candidate| candidate.standing == Standing::Doubtful);
    let mut attempts = read_attempts(db, &likely)?;
    let mut authors = credit::authors(diff, &attempts);
    let is_gap = |(line, author): (&Line, &Option<usize>)| author.is_none() && asked.includes(line);
    if !doubtful.is_empty() && diff.all.iter().zip(&authors).any(is_gap) {
        let latest = &doubtful[doubtful.len().saturating_sub(MOST_DOUBTFUL_EDITS)..];
        attempts.splice(..0, read_attempts(db, latest)?);
        authors = credit::authors(diff, &attempts);
    }
    Ok((attempts, authors))
}

fn read_attempts<'a>(db: &Db, candidates: &[&'a Candidate]) -> Result<Vec<Attempt<'a>>> {
    let mut attempts = Vec::new();
    for &candidate in candidates {
        let Candidate {
            session, report, ..
        } = candidate;
        let Some(call) = db.call_before(session.id(), report.result)? else {
            continue;
        };
        let mut edits = Call::of(&call).edits();
        // A session may have changed its folder, so a relative path is compared by its end.
        edits.retain(|edit| {
            tool::leads_to(&edit.path, session.folder(), &report.path)
                || report.path.ends_with(&tool::absolute(&edit.path, Some("")))
        });
        attempts.push(Attempt { candidate, edits });
    }
    Ok(attempts)
}
