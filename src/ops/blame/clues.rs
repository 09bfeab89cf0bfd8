//! What blame will look for, so that sessions which lie elsewhere can be fetched in part.

use super::makers;
use super::target::Target;
use super::traced::Traced;
use crate::error::Result;
use crate::home::Environment;
use crate::home::project::Project;
use crate::model::Timestamp;

#[derive(Default)]
pub struct Clues {
    /// The ends of paths, each with the time after which no edit counts.
    pub files: Vec<(String, Timestamp)>,
    /// When a command may have made a commit.
    pub periods: Vec<(Timestamp, Timestamp)>,
    /// Expressions for the commits' hashes.
    pub hashes: Vec<String>,
}

pub fn clues(environment: &Environment, target: &Target) -> Result<Clues> {
    let ever = Timestamp::from_millis(i64::MAX);
    let mut clues = Clues::default();
    let traced = match target {
        Target::Lines(path, range) => Traced::of_lines(environment, path, *range)?,
        Target::Commit(revision) => Traced::of_commit(environment, revision)?,
        Target::File(given) => {
            let here = environment.resolve(given);
            let top = Project::work_tree(&here, environment.user_home().as_deref());
            let below = here
                .strip_prefix(&top)
                .ok()
                .filter(|_| top != here && here.is_file());
            clues
                .files
                .push((below.unwrap_or(given).to_string_lossy().into(), ever));
            return Ok(clues);
        }
    };
    for (change, _) in &traced.changes {
        let latest = change.latest_edit().unwrap_or(ever);
        for file in &change.files {
            let names = [&file.name].into_iter().chain(&file.former_name);
            clues.files.extend(names.map(|name| (name.clone(), latest)));
        }
        if let Some(commit) = &change.commit {
            clues.periods.push(makers::period_of(commit));
            clues.hashes.push(makers::expression_for(commit));
        }
    }
    Ok(clues)
}
