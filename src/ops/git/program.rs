//! Runs `git`, and collects what it prints.

use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{At, Error, Result};
use crate::home::Environment;
use crate::text::{one_line, shorten};

const MAX_OUTPUT_MEGABYTES: u64 = 64;
const MAX_COMPLAINT_CHARS: usize = 300;

/// These would choose another repository than the folder's, or change what is printed.
const IGNORED_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

pub enum Outcome {
    Printed(String),
    /// It ended with an error, and this is what it said.
    Refused(String),
}

impl Outcome {
    pub fn required(self) -> Result<String> {
        match self {
            Self::Printed(output) => Ok(output),
            Self::Refused(complaint) => Err(Error::unavailable(format!("git: {complaint}"), "")),
        }
    }

    pub fn optional(self) -> Option<String> {
        self.required().ok()
    }
}

pub fn run(environment: &Environment, folder: &Path, arguments: &[&str]) -> Result<Outcome> {
    // This is a file and not a pipe, so that git cannot block on it while we read its output.
    let mut complaints = tempfile::tempfile().at("git")?;
    let mut child = command(environment, folder)
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(complaints.try_clone().at("git")?)
        .spawn()
        .map_err(cannot_start)?;

    let limit = MAX_OUTPUT_MEGABYTES << 20;
    let mut output = Vec::new();
    // The pipe closes at the end of this block, which stops a git that has more to print.
    if let Some(stdout) = child.stdout.take() {
        stdout.take(limit + 1).read_to_end(&mut output).at("git")?;
    }
    let status = child.wait().at("git")?;
    if output.len() as u64 > limit {
        return Err(Error::invalid(
            format!("git printed more than {MAX_OUTPUT_MEGABYTES} MB"),
            "ask about some lines of one file",
        ));
    }
    if status.success() {
        return Ok(Outcome::Printed(String::from_utf8_lossy(&output).into()));
    }
    let mut said = Vec::new();
    complaints.rewind().at("git")?;
    complaints.read_to_end(&mut said).at("git")?;
    let said = one_line(&String::from_utf8_lossy(&said));
    let said = shorten(said.trim_start_matches("fatal: "), MAX_COMPLAINT_CHARS);
    Ok(Outcome::Refused(said.into()))
}

fn command(environment: &Environment, folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.env_clear().envs(&environment.variables);
    for name in IGNORED_VARIABLES {
        command.env_remove(name);
    }
    // A question must neither write to the repository nor make a partial clone use the network.
    command.env("GIT_OPTIONAL_LOCKS", "0");
    command.env("GIT_NO_LAZY_FETCH", "1");
    command.args(["--no-pager", "--literal-pathspecs"]);
    command.args(["-c", "core.fsmonitor=false"]);
    command.arg("-C").arg(folder);
    command
}

fn cannot_start(cause: io::Error) -> Error {
    let problem = match cause.kind() {
        io::ErrorKind::NotFound => "this needs git, which is not on the PATH".into(),
        _ => format!("git cannot be started: {cause}"),
    };
    Error::unavailable(
        problem,
        "install git; blaming a whole file works without it",
    )
}
