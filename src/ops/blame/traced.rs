//! Blame for a commit, and for lines. Both come down to finding who made the lines of a diff.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;

use super::cause::Cause;
use super::change::Change;
use super::deeds::{Asked, deeds_in};
use super::explain;
use super::places::Places;
use super::target::LineRange;
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::Environment;
use crate::model::Filter;
use crate::ops::git::{FileDiff, Origin, Repository};
use crate::store::Db;

const MAX_FILE_MEGABYTES: u64 = 32;

/// The prompts behind a commit of the current repository, best first.
pub fn of_commit(
    db: &Db,
    environment: &Environment,
    revision: &str,
    filter: &Filter,
) -> Result<Vec<Cause>> {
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
    let mut places = Places::new(db, environment, Some(&repository), &repository.top);
    let deeds = deeds_in(
        db,
        &mut places,
        &Change::of_commit(commit, files),
        &Asked::All,
    )?;
    explain::causes(db, deeds, filter)
}

/// The prompts that wrote lines of a file as they now stand, best first.
pub fn of_lines(
    db: &Db,
    environment: &Environment,
    given: &Path,
    range: LineRange,
    filter: &Filter,
) -> Result<Vec<Cause>> {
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
    let top = repository.as_ref().map_or(folder, |found| &found.top);
    let below = path.strip_prefix(top).unwrap_or(&path).to_string_lossy();
    let name = below.replace(std::path::MAIN_SEPARATOR, "/");
    let mut places = Places::new(db, environment, repository.as_ref(), top);

    let mut deeds = Vec::new();
    if let Some(repository) = &repository
        && let Some(origins) = repository.origins(&name, &numbers)?
    {
        for (origin, numbers) in by_commit(&origins) {
            let change = change_at(repository, origin)?;
            deeds.extend(deeds_in(db, &mut places, &change, &Asked::Lines(numbers))?);
        }
    } else {
        let change = Change::uncommitted(None, vec![FileDiff::of_new_file(&name, &content)]);
        let asked = Asked::Lines(numbers.map(|number| (number, number)).collect());
        deeds = deeds_in(db, &mut places, &change, &asked)?;
    }
    explain::causes(db, deeds, filter)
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
