//! A shell script that gives the jobs to launchd, on macOS.

use super::jobs::{Job, Schedule, Task, Time};
use crate::agents::installer::HOME_VARIABLE;

const FOLDER: &str = "~/Library/LaunchAgents";
const DOMAIN: &str = "gui/$(id -u)";

fn label(schedule: &Schedule, task: Task) -> String {
    format!("local.{}", schedule.name(task))
}

pub fn installation(schedule: &Schedule) -> Vec<String> {
    let mut lines = vec![format!("mkdir -p {FOLDER}")];
    for job in &schedule.jobs {
        let label = label(schedule, job.task);
        let file = format!("{FOLDER}/{label}.plist");
        lines.extend([
            format!(
                "cat > {file} <<'END'\n{}\nEND",
                property_list(schedule, job)
            ),
            // launchd refuses a job that it has already.
            unloading(&label),
            format!("launchctl bootstrap {DOMAIN} {file}"),
        ]);
    }
    lines
}

pub fn removal(schedule: &Schedule) -> Vec<String> {
    let labels = Task::ALL.map(|task| label(schedule, task));
    let remove = |label: &String| [unloading(label), format!("rm -f {FOLDER}/{label}.plist")];
    labels.iter().flat_map(remove).collect()
}

fn unloading(label: &str) -> String {
    format!("launchctl bootout {DOMAIN}/{label} 2>/dev/null")
}

fn property_list(schedule: &Schedule, job: &Job) -> String {
    let words = schedule.words(job);
    let arguments = String::from_iter(words.iter().map(|word| string(word)));
    let time = match job.task.time() {
        Time::Hourly { minute } => number("Minute", minute),
        Time::Mondays { hour, minute } => [
            number("Weekday", 1),
            number("Hour", hour),
            number("Minute", minute),
        ]
        .concat(),
    };
    let mut entries = vec![
        entry("Label", &string(&label(schedule, job.task))),
        entry("ProgramArguments", &format!("<array>{arguments}</array>")),
        entry("StartCalendarInterval", &format!("<dict>{time}</dict>")),
    ];
    if let Some(home) = &schedule.invocation.home {
        let variable = entry(HOME_VARIABLE, &string(&home.to_string_lossy()));
        entries.push(entry(
            "EnvironmentVariables",
            &format!("<dict>{variable}</dict>"),
        ));
    }
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n  {}\n</dict></plist>",
        entries.join("\n  ")
    )
}

fn entry(key: &str, value: &str) -> String {
    format!("<key>{key}</key>{value}")
}

fn number(key: &str, value: u8) -> String {
    entry(key, &format!("<integer>{value}</integer>"))
}

fn string(text: &str) -> String {
    maud::html! { string { (text) } }.into_string()
}
