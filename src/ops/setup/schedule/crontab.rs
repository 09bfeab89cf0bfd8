//! A planned change to the user's crontab, which only the `crontab` program may read and write.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::cron_jobs::{self, Changed};
use super::jobs::Schedule;
use crate::agents::installer::Change;
use crate::error::{At, Error, Result};
use crate::home::Environment;

const BY_HAND: &str = "`sessions setup cron` prints the lines, for `crontab -e`";

pub struct CrontabEdit {
    program: PathBuf,
    before: String,
    after: String,
    kept: Vec<String>,
}

impl CrontabEdit {
    pub fn plan(schedule: &Schedule, change: Change, environment: &Environment) -> Result<Self> {
        let program = environment
            .find_program("crontab")
            .ok_or_else(|| Error::unavailable("cron is not installed", ""))?;
        let before = read(&program)?;
        let Changed { crontab, kept } = cron_jobs::changed(&before, schedule, change);
        Ok(Self {
            program,
            before,
            after: crontab,
            kept,
        })
    }

    pub fn changes_anything(&self) -> bool {
        self.before != self.after
    }

    /// The lines with our jobs, each marked with whether it stays, goes or comes.
    pub fn lines(&self) -> Vec<String> {
        let only_in = |text: &str, other: &str, mark: &str| {
            let lines = text.lines();
            let own = lines.filter(|line| !other.lines().any(|kept| kept == *line));
            Vec::from_iter(own.map(|line| format!("{mark:7} {line}")))
        };
        let mut lines = Vec::from_iter(self.kept.iter().map(|line| format!("stays   {line}")));
        lines.extend(only_in(&self.before, &self.after, "remove"));
        lines.extend(only_in(&self.after, &self.before, "add"));
        lines
    }

    pub fn apply(&self) -> Result<()> {
        if read(&self.program)? != self.before {
            return Err(Error::conflict(
                "the crontab has changed since the plan was made",
                "it was left alone; run this again",
            ));
        }
        // Through a pipe, a kill halfway would install half of the user's crontab.
        let folder = std::env::temp_dir();
        let mut file = tempfile::tempfile_in(&folder).at(&folder)?;
        file.write_all(self.after.as_bytes()).at(&folder)?;
        file.rewind().at(&folder)?;
        let output = run(&self.program, "-", file.into())?;
        if output.status.success() {
            Ok(())
        } else {
            Err(failure("written", &output))
        }
    }
}

fn read(program: &Path) -> Result<String> {
    let output = run(program, "-l", Stdio::null())?;
    if output.status.success() {
        return String::from_utf8(output.stdout)
            .map_err(|_| Error::invalid("the crontab is not UTF-8", BY_HAND));
    }
    // To take any other failure for an empty crontab would overwrite the user's jobs.
    if String::from_utf8_lossy(&output.stderr).contains("no crontab for") {
        Ok(String::new())
    } else {
        Err(failure("read", &output))
    }
}

fn run(program: &Path, argument: &str, input: Stdio) -> Result<Output> {
    let mut command = Command::new(program);
    command.arg(argument).env("LC_ALL", "C").stdin(input);
    command.output().at(program)
}

fn failure(verb: &str, output: &Output) -> Error {
    let cause = String::from_utf8_lossy(&output.stderr);
    Error::unavailable(
        format!("the crontab could not be {verb}: {}", cause.trim()),
        BY_HAND,
    )
}
