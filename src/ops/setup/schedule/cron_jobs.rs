//! Our jobs among the user's own in a crontab.

use std::path::{Path, PathBuf};

use super::cron;
use super::jobs::{Schedule, Task};
use crate::agents::installer::{Change, HOME_VARIABLE, Invocation};
use crate::files;

pub struct Changed {
    pub crontab: String,
    /// The lines with one of our jobs that stay as they are.
    pub kept: Vec<String>,
}

/// The crontab with our jobs, or without them. A job that the user has already keeps its times and
/// arguments, and only a line of the form that we write is ever removed.
pub fn changed(crontab: &str, schedule: &Schedule, change: Change) -> Changed {
    let invocation = schedule.invocation;
    let mut lines = Vec::new();
    let mut kept = Vec::new();
    let mut scheduled = Vec::new();
    // A line that sets the variable holds for all below it, so new jobs go above the first.
    let mut inherited_home = None;
    let mut first_setting = None;
    for line in crontab.split_inclusive('\n') {
        if let Some(home) = home_set_by(line) {
            inherited_home = Some(home).filter(|home| !home.is_empty());
            first_setting.get_or_insert(lines.len());
        }
        let Some(found) = Found::in_line(line, inherited_home, invocation) else {
            lines.push(line.to_owned());
            continue;
        };
        let new_line = match change {
            Change::Remove if found.is_as_written => continue,
            Change::Remove => line.to_owned(),
            Change::Install => with_program(line, &found.program, &invocation.program),
        };
        if new_line == line {
            kept.push(line.trim_end().to_owned());
        }
        scheduled.push(found.task);
        lines.push(new_line);
    }

    let (above, below) = lines.split_at(first_setting.unwrap_or(lines.len()));
    let mut crontab = above.concat();
    for job in &schedule.jobs {
        if change == Change::Install && !scheduled.contains(&job.task) {
            if !crontab.is_empty() && !crontab.ends_with('\n') {
                crontab.push('\n');
            }
            crontab += &cron::line(invocation, job);
            crontab.push('\n');
        }
    }
    crontab += &below.concat();
    Changed { crontab, kept }
}

fn home_set_by(line: &str) -> Option<&str> {
    let (name, value) = line.split_once('=')?;
    (name.trim() == HOME_VARIABLE).then(|| value.trim().trim_matches(['"', '\'']))
}

/// Another copy of the program may be an older release, which refuses a migrated archive. A name
/// that cron or the shell must look up is the user's choice, and stays.
fn with_program(line: &str, old: &Path, new: &Path) -> String {
    if !old.is_absolute() || files::real_path(old) == files::real_path(new) {
        return line.to_owned();
    }
    let name = old.display();
    let spellings = [format!("\"{name}\""), format!("'{name}'"), cron::word(old)];
    match spellings.iter().find(|spelling| line.contains(*spelling)) {
        Some(spelling) => line.replace(spelling, &cron::word(new)),
        None => line.to_owned(),
    }
}

/// A line that does one of our tasks for this archive.
struct Found {
    task: Task,
    program: PathBuf,
    /// False if the user has added to its command, or changed it.
    is_as_written: bool,
}

impl Found {
    fn in_line(line: &str, inherited_home: Option<&str>, invocation: &Invocation) -> Option<Self> {
        let words = shlex::split(&line.replace("\\%", "%"))?;
        let time_fields = if words.first()?.starts_with('@') {
            1
        } else {
            5
        };
        let command = words.get(time_fields..)?;
        // Variables and programs such as `nice` may come first.
        let is_program = |word: &String| !word.contains('=') && invocation.is_our_program(word);
        let (before, rest) = command.split_at(command.iter().position(is_program)?);
        let (program, after) = rest.split_first()?;

        let own_home = before.iter().find_map(|word| home_set_by(word));
        if own_home.or(inherited_home).map(Path::new) != invocation.home.as_deref() {
            return None;
        }
        let task = task_of(after)?;
        let place = after.get(1).map_or("", String::as_str);
        Some(Self {
            task,
            program: program.into(),
            is_as_written: before.len() == usize::from(own_home.is_some())
                && after == task.arguments(place),
        })
    }
}

/// `words` follow the program, and may go on with a redirection or another command.
fn task_of(words: &[String]) -> Option<Task> {
    let is_argument =
        |word: &&String| !word.contains(['>', '<']) && !word.starts_with(['|', '&', ';']);
    let arguments = Vec::from_iter(words.iter().take_while(is_argument).map(String::as_str));
    if arguments.iter().any(|word| word.starts_with("--db")) {
        return None;
    }
    let operands = Vec::from_iter(arguments.into_iter().filter(|word| !word.starts_with('-')));
    match operands[..] {
        ["import"] => Some(Task::Import),
        ["sync", ..] => Some(Task::Sync),
        ["team", "push"] => Some(Task::Push),
        ["backup", ..] => Some(Task::Backup),
        _ => None,
    }
}
