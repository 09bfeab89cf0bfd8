//! What is to run, and when.

use std::path::Path;

use crate::agents::installer::Invocation;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Import,
    Sync,
    Push,
    Backup,
}

pub enum Time {
    Hourly { minute: u8 },
    Mondays { hour: u8, minute: u8 },
}

impl Task {
    pub const ALL: [Self; 4] = [Self::Import, Self::Sync, Self::Push, Self::Backup];

    /// The command that does it.
    pub fn command(self) -> &'static str {
        match self {
            Self::Import => "import",
            Self::Sync => "sync",
            Self::Push => "team",
            Self::Backup => "backup",
        }
    }

    /// They lie apart so that none waits for another, and a backup comes while a laptop is on.
    pub(super) fn time(self) -> Time {
        match self {
            Self::Import => Time::Hourly { minute: 17 },
            Self::Sync => Time::Hourly { minute: 27 },
            Self::Push => Time::Hourly { minute: 37 },
            Self::Backup => Time::Mondays {
                hour: 12,
                minute: 43,
            },
        }
    }

    /// `place` is the remote of a sync, or the folder of a backup.
    pub(super) fn arguments(self, place: &str) -> Vec<String> {
        let rest: &[&str] = match self {
            Self::Import => &[],
            Self::Sync => &[place],
            Self::Push => &["push"],
            Self::Backup => &[place, "--keep", "8"],
        };
        let words = [&[self.command()], rest, &["--quiet"]].concat();
        words.into_iter().map(String::from).collect()
    }
}

pub struct Job {
    pub task: Task,
    pub arguments: Vec<String>,
}

pub struct Schedule<'a> {
    pub invocation: &'a Invocation,
    pub jobs: Vec<Job>,
}

impl<'a> Schedule<'a> {
    /// An import every hour and a backup every week. A `remote` and a team add their jobs.
    pub fn new(
        invocation: &'a Invocation,
        backups: &Path,
        remote: Option<&str>,
        is_in_team: bool,
    ) -> Result<Self> {
        let job = |task: Task, place: &str| Job {
            task,
            arguments: task.arguments(place),
        };
        let mut jobs = vec![job(Task::Import, "")];
        // By name, so that a later sync with another remote does not redirect the job.
        jobs.extend(remote.map(|remote| job(Task::Sync, remote)));
        jobs.extend(is_in_team.then(|| job(Task::Push, "")));
        jobs.push(job(Task::Backup, &backups.to_string_lossy()));

        // Every scheduler's files go by lines, so the rest of such a name would become a command.
        let program = Some(invocation.program.as_path());
        let paths = [
            program,
            invocation.home.as_deref(),
            Some(backups),
            remote.map(Path::new),
        ];
        for path in paths.into_iter().flatten() {
            if path.to_string_lossy().contains(char::is_control) {
                return Err(Error::invalid(
                    format!("{path:?} has a line break or another control character"),
                    "a scheduled job cannot name it",
                ));
            }
        }
        Ok(Self { invocation, jobs })
    }

    /// What a task's job is called. Each archive has its own, so that none replaces another's.
    pub(super) fn name(&self, task: Task) -> String {
        let command = task.command();
        match &self.invocation.home {
            Some(home) => {
                let hash = blake3::hash(home.as_os_str().as_encoded_bytes()).to_hex();
                format!("sessions-{command}-{:.6}", hash.as_str())
            }
            None => format!("sessions-{command}"),
        }
    }

    /// The program and its arguments.
    pub(super) fn words(&self, job: &Job) -> Vec<String> {
        let program = self.invocation.program.to_string_lossy().into_owned();
        [&[program], job.arguments.as_slice()].concat()
    }
}
