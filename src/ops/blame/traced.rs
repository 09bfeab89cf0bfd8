//! Blame for a commit, and for lines. Both come down to finding who made the lines of a diff.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::cause::Cause;
use super::change::Change;
use super::deeds::{Asked, deeds_in};
use super::places::Places;
use super::target::{LineRange, Target};
use super::{explain, file};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::Environment;
use crate::model::Filter;
use crate::ops::git::{FileDiff, Origin, Repository};
use crate::store::Db;

const MAX_FILE_MEGABYTES: u64 = 32;

/// The prompts behind a target: for a file the newest first, and otherwise the best.
pub fn of(
    db: &Db,
    environment: &Environment,
    target: &Target,
    filter: &Filter,
) -> Result<Vec<Cause>> {
    let traced = match target {
        Target::File(path) => return file::of_file(db, environment, path, filter),
        Target::Lines(path, range) => Traced::of_lines(environment, path, *range)?,
        Target::Commit(revision) => Traced::of_commit(environment, revision)?,
    };
    let mut places = Places::new(db, environment, traced.repository.as_ref(), &traced.top);
    let mut deeds = Vec::new();
    for (change, asked) in &traced.changes {
        deeds.extend(deeds_in(db, &mut places, change, asked)?);
    }
    explain::causes(db, deeds, filter)
}

/// What git says of a commit or of some lines, before any session is looked at.
pub struct Traced<'a> {
    repository: Option<Repository<'a>>,
    top: PathBuf,
    pub changes: Vec<(Change, Asked)>,
}

impl<'a> Traced<'a> {
    /// A commit of the current repository.
    pub fn of_commit(environment: &'a Environment, revision: &str) -> Result<Self> {
        let repository = Repository::around(environment, &environment.cwd)?.ok_or_else(|| {
            Error::invalid(
                "this folder is in no git repository",
                "run it in the commit's repository",
            )
        })?;
        let commit = repository.resolve(revision)?.ok_or_else(|| {
            let problem = format!("\"{revision}\" names no commit of this repository");
            Error::invalid(problem, "`git log` shows the commits")
        })?;
        let files = repository.diff_of(&commit, &[])?;
        Ok(Self {
            top: repository.top.clone(),
            repository: Some(repository),
            changes: vec![(Change::of_commit(commit, files), Asked::All)],
        })
    }

    /// Lines of a file as they now stand.
    pub fn of_lines(environment: &'a Environment, given: &Path, range: LineRange) -> Result<Self> {
        let path = environment.resolve(given);
        let content = read_source(&path)?;
        let count = u32::try_from(content.lines().count()).unwrap_or(u32::MAX);
        if range.first > count {
            let problem = format!("{} has no line {}", given.display(), range.first);
            return Err(Error::invalid(problem, format!("it has {count}")));
        }
        let numbers = range.first..=range.last.min(count);

        let folder = path.parent().unwrap_or(&path);
        let repository = Repository::around(environment, folder)?;
        let top = repository
            .as_ref()
            .map_or(folder, |found| &found.top)
            .to_owned();
        let below = path.strip_prefix(&top).unwrap_or(&path).to_string_lossy();
        let name = below.replace(std::path::MAIN_SEPARATOR, "/");

        let mut changes = Vec::new();
        if let Some(repository) = &repository
            && let Some(origins) = repository.origins(&name, &numbers)?
        {
            for (origin, numbers) in by_commit(&origins) {
                changes.push((change_at(repository, origin)?, Asked::Lines(numbers)));
            }
        } else {
            let change = Change::uncommitted(None, vec![FileDiff::of_new_file(&name, &content)]);
            let asked = Asked::Lines(numbers.map(|number| (number, number)).collect());
            changes.push((change, asked));
        }
        Ok(Self {
            repository,
            top,
            changes,
        })
    }
}

fn read_source(path: &Path) -> Result<String> {
    let file = files::open_regular(path).at(path)?;
    if file.metadata().at(path)?.len() > MAX_FILE_MEGABYTES << 20 {
        let problem = format!("{} is over {MAX_FILE_MEGABYTES} MB", path.display());
        return Err(Error::invalid(problem, "blame the whole file instead"));
    }
    files::text_of(file).at(path)
}

/// One origin for each commit and file, with the lines for [`Asked::Lines`].
fn by_commit(origins: &[Origin]) -> impl Iterator<Item = (&Origin, HashMap<u32, u32>)> {
    let mut groups = BTreeMap::new();
    for origin in origins {
        let key = (origin.commit.as_ref().map(|id| id.as_str()), &origin.name);
        let (_, numbers) = groups.entry(key).or_insert((origin, HashMap::default()));
        numbers.insert(origin.number_then, origin.number_now);
    }
    groups.into_values()
}

/// What was done to a line's file when the line came.
fn change_at(repository: &Repository, origin: &Origin) -> Result<Change> {
    let former_name = origin.former_name.as_deref().unwrap_or(&origin.name);
    let names = [origin.name.as_str(), former_name];
    let mut change = match &origin.commit {
        Some(id) => {
            let commit = repository.commit(id)?;
            let files = repository.diff_of(&commit, &names)?;
            Change::of_commit(commit, files)
        }
        None => {
            let last = repository.last_change_of(former_name)?;
            Change::uncommitted(last, repository.uncommitted_diff(&names)?)
        }
    };
    change.files.retain(|file| file.name == origin.name);
    Ok(change)
}
