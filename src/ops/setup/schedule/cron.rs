//! Lines for cron.

use std::path::Path;

use super::jobs::{Job, Schedule, Time};
use crate::agents::installer::{Invocation, Shell};
use crate::ops::setup::shell;

pub fn lines(schedule: &Schedule) -> Vec<String> {
    let jobs = schedule.jobs.iter();
    jobs.map(|job| line(schedule.invocation, job)).collect()
}

pub fn line(invocation: &Invocation, job: &Job) -> String {
    let time = match job.task.time() {
        Time::Hourly { minute } => format!("{minute} * * * *"),
        Time::Mondays { hour, minute } => format!("{minute} {hour} * * 1"),
    };
    let mut words = vec![time, escaped(&shell::start(Shell::Posix, invocation))];
    words.extend(job.arguments.iter().map(|argument| word(argument.as_ref())));
    words.join(" ")
}

pub fn word(path: &Path) -> String {
    escaped(&shell::quoted(Shell::Posix, path))
}

/// To cron, a bare % is a new line.
fn escaped(command: &str) -> String {
    command.replace('%', "\\%")
}
