//! Lines for cron, and how they are known again among the user's own.

use std::path::{Path, PathBuf};

use super::jobs::{Job, Schedule, Task, Time};
use crate::agents::installer::{Change, HOME_VARIABLE, Invocation, Shell};
use crate::ops::setup::shell;

pub fn lines(schedule: &Schedule) -> Vec<String> {
    let jobs = schedule.jobs.iter();
    jobs.map(|job| line(schedule.invocation, job)).collect()
}

fn line(invocation: &Invocation, job: &Job) -> String {
    let time = match job.task.time() {
        Time::Hourly { minute } => format!("{minute} * * * *"),
        Time::Mondays { hour, minute } => format!("{minute} {hour} * * 1"),
    };
    let mut words = vec![time, shell::start(Shell::Posix, invocation)];
    let arguments = job.arguments.iter();
    words.extend(arguments.map(|word| shell::quoted(Shell::Posix, word.as_ref())));
    // To cron, a bare % is a new line.
    words.join(" ").replace('%', "\\%")
}

/// The crontab with our lines, or without them. A job that the user has already scheduled stays
/// as they have it, and only a line of the form that we write is ever removed.
pub fn changed(crontab: &str, schedule: &Schedule, change: Change) -> String {
    let mut text = String::new();
    let mut scheduled = Vec::new();
    for old_line in crontab.split_inclusive('\n') {
        if let Some(found) = Found::in_line(old_line, schedule.invocation) {
            let is_gone = found.program.is_absolute() && !found.program.exists();
            if found.is_as_written && (change == Change::Remove || is_gone) {
                continue;
            }
            scheduled.extend((!is_gone).then_some(found.task));
        }
        text += old_line;
    }
    for job in &schedule.jobs {
        if change == Change::Install && !scheduled.contains(&job.task) {
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text += &line(schedule.invocation, job);
            text.push('\n');
        }
    }
    text
}

/// A line that does one of our tasks for this archive.
struct Found {
    task: Task,
    program: PathBuf,
    /// False if the user has given it other arguments.
    is_as_written: bool,
}

impl Found {
    fn in_line(line: &str, invocation: &Invocation) -> Option<Self> {
        let words = shlex::split(&line.replace("\\%", "%"))?;
        let time_fields = if words.first()?.starts_with('@') {
            1
        } else {
            5
        };
        let command = words.get(time_fields..)?;
        let home = command.first()?.strip_prefix(&format!("{HOME_VARIABLE}="));
        let (program, arguments) = command.get(usize::from(home.is_some())..)?.split_first()?;
        if home.map(Path::new) != invocation.home.as_deref() || !invocation.is_our_program(program)
        {
            return None;
        }
        let name = arguments.first()?;
        let task = Task::ALL.into_iter().find(|task| task.command() == name)?;
        let place = arguments.get(1).map_or("", String::as_str);
        Some(Self {
            task,
            program: program.into(),
            is_as_written: arguments == task.arguments(place),
        })
    }
}
