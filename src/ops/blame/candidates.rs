//! The recorded edits that may be part of a change, found by their paths and times alone.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::change::Change;
use super::places::{Place, Places};
use super::renames;
use crate::error::Result;
use crate::model::tool::file_name;
use crate::model::{ChangeKind, Session};
use crate::ops::git::FileDiff;
use crate::store::{Db, ReportedChange};

/// How likely an edit is to be part of a change, before their lines are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It is much older, or was made to a file of another name.
    Doubtful,
    Recent,
    /// It came after the commit was first made.
    Late,
}

pub struct Candidate {
    pub session: Rc<Session>,
    pub report: ReportedChange,
    pub standing: Standing,
}

/// For each file of the change, the oldest first.
pub fn find(db: &Db, places: &mut Places, change: &Change) -> Result<Vec<Vec<Candidate>>> {
    let reports = reports_by_file_name(db, change, change.files.iter().flat_map(names_of))?;
    let mut searches_left = renames::MOST_SEARCHES;
    let mut all = Vec::new();
    for file in &change.files {
        let mut candidates = Vec::new();
        for name in names_of(file) {
            candidates.extend(named(places, change, file, name, &reports)?);
        }
        let is_seen_created = |found: &Candidate| found.report.change == ChangeKind::Created;
        let may_be_renamed =
            file.change == ChangeKind::Created && !candidates.iter().any(is_seen_created);
        if may_be_renamed && searches_left > 0 {
            searches_left -= 1;
            candidates.extend(under_former_names(db, places, change, file)?);
        }
        all.push(in_order(candidates));
    }
    Ok(all)
}

fn names_of(file: &FileDiff) -> impl Iterator<Item = &String> {
    std::iter::once(&file.name).chain(&file.former_name)
}

type Reports = HashMap<String, Vec<ReportedChange>>;

fn reports_by_file_name<'a>(
    db: &Db,
    change: &Change,
    names: impl Iterator<Item = &'a String>,
) -> Result<Reports> {
    let wanted: HashSet<_> = names.map(|name| file_name(name)).collect();
    let mut reports = Reports::default();
    if wanted.is_empty() {
        return Ok(reports);
    }
    for report in db.changes_where(|path| wanted.contains(file_name(path)))? {
        if change.may_hold(report.time) {
            let name = file_name(&report.path).into();
            reports.entry(name).or_default().push(report);
        }
    }
    Ok(reports)
}

fn named(
    places: &mut Places,
    change: &Change,
    file: &FileDiff,
    name: &str,
    reports: &Reports,
) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    for report in reports.get(file_name(name)).into_iter().flatten() {
        let session = places.session(report.session)?;
        let place = places.of_file(&session, &report.path, name)?;
        // However old an edit to a new file is, no earlier commit can have taken it.
        let has_no_earlier_commit =
            file.change == ChangeKind::Created && place == Place::ThisProject;
        let standing = if place == Place::OtherProject {
            continue;
        } else if change.was_authored_before(report.time) {
            Standing::Late
        } else if report.time >= change.recent_from || has_no_earlier_commit {
            Standing::Recent
        } else {
            Standing::Doubtful
        };
        candidates.push(Candidate {
            session,
            report: report.clone(),
            standing,
        });
    }
    Ok(candidates)
}

fn under_former_names(
    db: &Db,
    places: &mut Places,
    change: &Change,
    file: &FileDiff,
) -> Result<Vec<Candidate>> {
    let mut names = renames::former_names(db, places, file)?;
    names.retain(|name| change.files.iter().all(|other| other.name != *name));
    let reports = reports_by_file_name(db, change, names.iter())?;
    let mut candidates = Vec::new();
    for name in &names {
        candidates.extend(named(places, change, file, name, &reports)?);
    }
    for candidate in &mut candidates {
        candidate.standing = Standing::Doubtful;
    }
    Ok(candidates)
}

/// A fork answers for an edit that it inherited only once the author is gone.
fn in_order(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let reports = candidates.iter().map(|candidate| &candidate.report);
    let own = reports.filter(|report| !report.inherited);
    let own_times: HashSet<_> = own.map(|report| report.time).collect();
    candidates.retain(|each| !each.report.inherited || !own_times.contains(&each.report.time));
    candidates.sort_by_key(|each| (each.report.time, each.report.result));
    candidates
}
