//! A PowerShell script that gives the jobs to the Task Scheduler.

use super::jobs::{Job, Schedule, Task, Time};
use crate::agents::installer::Shell;
use crate::ops::setup::shell;

/// Without these, a laptop runs a task only if it is awake and plugged in at that very time.
const SETTINGS: &str = "New-ScheduledTaskSettingsSet -StartWhenAvailable \
    -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries";

pub fn installation(schedule: &Schedule) -> Vec<String> {
    let jobs = schedule.jobs.iter();
    jobs.map(|job| registration(schedule, job)).collect()
}

pub fn removal(schedule: &Schedule) -> Vec<String> {
    let names = Task::ALL.map(|task| schedule.name(task)).join(",");
    vec![format!(
        "Get-ScheduledTask -TaskName {names} -ErrorAction SilentlyContinue | \
         Unregister-ScheduledTask -Confirm:$false"
    )]
}

fn registration(schedule: &Schedule, job: &Job) -> String {
    let quoted = |text: &str| shell::quoted(Shell::PowerShell, text.as_ref());
    let trigger = match job.task.time() {
        Time::Hourly { minute } => {
            format!("-Once -At 00:{minute:02} -RepetitionInterval (New-TimeSpan -Hours 1)")
        }
        Time::Mondays { hour, minute } => {
            format!("-Weekly -DaysOfWeek Monday -At {hour:02}:{minute:02}")
        }
    };
    // A task cannot set a variable by itself, so it starts a shell that does.
    let mut command = vec![shell::start(Shell::PowerShell, schedule.invocation)];
    command.extend(job.arguments.iter().map(|word| quoted(word)));
    let arguments = quoted(&format!(
        "-NoProfile -WindowStyle Hidden -Command \"{}\"",
        command.join(" ")
    ));
    [
        format!(
            "Register-ScheduledTask -Force -TaskName {}",
            schedule.name(job.task)
        ),
        format!("-Action (New-ScheduledTaskAction -Execute powershell.exe -Argument {arguments})"),
        format!("-Trigger (New-ScheduledTaskTrigger {trigger})"),
        format!("-Settings ({SETTINGS})"),
    ]
    .join(" `\n  ")
}
