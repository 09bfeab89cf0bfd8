//! A summarizer that is a program: it reads the request from stdin and answers on stdout.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::model::{Failure, MAX_ANSWER_BYTES, MAX_COMPLAINT_CHARS, Summarizer};
use crate::files;
use crate::platform;
use crate::text::{one_line, shorten};

pub struct CommandSummarizer {
    pub program: String,
    pub arguments: Vec<String>,
    pub timeout: Duration,
}

impl Summarizer for CommandSummarizer {
    fn summarize(&self, instructions: &str, conversation: &str) -> Result<String, Failure> {
        let program = &self.program;
        // These are nameless files and not pipes, so that a command which reads nothing, or leaves
        // a child behind, cannot block us.
        let mut stdin = tempfile::tempfile()?;
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        write!(stdin, "{instructions}\n\n{conversation}")?;
        stdin.rewind()?;

        let mut child = platform::command(program)
            .args(&self.arguments)
            .stdin(stdin)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()
            .map_err(|cause| format!("{program} cannot be started: {cause}"))?;
        let Some(status) = child.wait_timeout(self.timeout)? else {
            child.kill()?;
            child.wait()?;
            let timeout = humantime::format_duration(self.timeout);
            return Err(format!("{program} timed out after {timeout}").into());
        };
        if !status.success() {
            let complaint = one_line(&read_from_start(stderr)?);
            let complaint = shorten(&complaint, MAX_COMPLAINT_CHARS);
            let problem = format!("{program} ended with {status} {complaint}");
            return Err(problem.trim_end().into());
        }
        Ok(read_from_start(stdout)?)
    }
}

fn read_from_start(mut file: File) -> io::Result<String> {
    file.rewind()?;
    files::text_of(file.take(MAX_ANSWER_BYTES))
}
