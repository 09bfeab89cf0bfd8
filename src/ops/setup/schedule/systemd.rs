//! A shell script that makes the jobs timers of the user's systemd.

use super::jobs::{Job, Schedule, Task, Time};
use crate::agents::installer::HOME_VARIABLE;

const FOLDER: &str = "~/.config/systemd/user";
const RELOAD: &str = "systemctl --user daemon-reload";

pub fn installation(schedule: &Schedule) -> Vec<String> {
    let mut lines = vec![format!("mkdir -p {FOLDER}")];
    let mut timers = Vec::new();
    for job in &schedule.jobs {
        let unit = schedule.name(job.task);
        for (kind, text) in [("service", service(schedule, job)), ("timer", timer(job))] {
            lines.push(format!("cat > {FOLDER}/{unit}.{kind} <<'END'\n{text}\nEND"));
        }
        timers.push(format!("{unit}.timer"));
    }
    lines.push(RELOAD.into());
    lines.push(format!(
        "systemctl --user enable --now {}",
        timers.join(" ")
    ));
    lines
}

pub fn removal(schedule: &Schedule) -> Vec<String> {
    let mut lines = Vec::new();
    for unit in Task::ALL.map(|task| schedule.name(task)) {
        lines.push(format!(
            "systemctl --user disable --now {unit}.timer 2>/dev/null"
        ));
        lines.push(format!(
            "rm -f {FOLDER}/{unit}.timer {FOLDER}/{unit}.service"
        ));
    }
    lines.push(RELOAD.into());
    lines
}

fn service(schedule: &Schedule, job: &Job) -> String {
    let mut lines = vec!["[Service]".to_owned(), "Type=oneshot".to_owned()];
    if let Some(home) = &schedule.invocation.home {
        let setting = format!("{HOME_VARIABLE}={}", home.display());
        lines.push(format!("Environment={}", quoted(&setting)));
    }
    let words = Vec::from_iter(schedule.words(job).iter().map(|word| quoted(word)));
    // The colon keeps a `$` from being taken for a variable.
    lines.push(format!("ExecStart=:{}", words.join(" ")));
    lines.join("\n")
}

fn timer(job: &Job) -> String {
    let time = match job.task.time() {
        Time::Hourly { minute } => format!("*:{minute:02}"),
        Time::Mondays { hour, minute } => format!("Mon {hour:02}:{minute:02}"),
    };
    format!("[Timer]\nOnCalendar={time}\nPersistent=true\n[Install]\nWantedBy=timers.target")
}

/// A unit file has the escapes of C, and `%` begins a specifier.
fn quoted(word: &str) -> String {
    let escaped = word.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('%', "%%"))
}
