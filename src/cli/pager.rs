//! The user's pager.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::archive::Environment;
use crate::error::{At, Result};
use crate::platform::{self, Platform};

/// The exit codes by which the shell says that it could not start a program, or did not find it.
fn not_started(platform: Platform) -> [i32; 2] {
    match platform {
        Platform::Linux | Platform::MacOs => [126, 127],
        Platform::Windows => [1, 9009],
    }
}

pub struct Pager {
    /// A line for the shell, as git and man take it.
    line: String,
    less_options: String,
}

impl Pager {
    /// `None` where the user has turned paging off with an empty variable.
    pub fn of(environment: &Environment) -> Option<Self> {
        let chosen = ["SESSIONS_PAGER", "PAGER"]
            .iter()
            .find_map(|name| environment.variable_or_empty(name)?.to_str());
        let line = chosen.unwrap_or("less").trim();
        // The user's own options, else git's, and in either case the one that shows colours.
        let less_options = match environment.variable_or_empty("LESS") {
            Some(own) => format!("{} -R", own.to_string_lossy()),
            None => "FRX".into(),
        };
        (!line.is_empty()).then(|| Self {
            line: line.into(),
            less_options,
        })
    }

    /// Returns `false` if the pager could not be started, and so has shown nothing.
    pub fn show(&self, text: &str) -> Result<bool> {
        let started = self
            .command()
            .env("LESS", &self.less_options)
            .stdin(Stdio::piped())
            .spawn();
        let Ok(mut pager) = started else {
            return Ok(false);
        };
        if let Some(mut input) = pager.stdin.take() {
            // The reader may leave before the end.
            let _ = input.write_all(text.as_bytes());
        }
        let status = pager.wait().at(&self.line)?;
        Ok(!status
            .code()
            .is_some_and(|code| not_started(Platform::CURRENT).contains(&code)))
    }

    /// A bare name needs no shell, which would complain on a system without `less`.
    fn command(&self) -> Command {
        if self.line.chars().all(|c| c.is_ascii_alphanumeric()) {
            platform::command(&self.line)
        } else {
            in_shell(&self.line)
        }
    }
}

#[cfg(not(windows))]
fn in_shell(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]);
    shell
}

#[cfg(windows)]
fn in_shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;

    // With /S, cmd takes off the outer quotes and leaves the rest of the line as it is.
    let mut shell = Command::new("cmd");
    shell.raw_arg(format!("/S /C \"{line}\""));
    shell
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pager(variables: &[(&str, &str)]) -> Option<Pager> {
        let mut environment = Environment::default();
        for &(name, value) in variables {
            environment.variables.insert(name.into(), value.into());
        }
        Pager::of(&environment)
    }

    #[cfg(unix)]
    #[test]
    fn a_pager_is_a_line_for_the_shell_and_the_text_is_only_its_input() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("paged");
        let line = format!("WORD=first; (echo $WORD; cat) | cat > '{}'", file.display());
        let pager = pager(&[("PAGER", &line)]).unwrap();
        assert!(pager.show("$(echo text)\n").unwrap());
        let paged = std::fs::read_to_string(file).unwrap();
        assert_eq!(paged, "first\n$(echo text)\n");
    }

    #[test]
    fn a_missing_pager_shows_nothing_and_an_empty_one_is_none() {
        for line in ["nosuchpager", "nosuchpager --flag"] {
            assert!(!pager(&[("PAGER", line)]).unwrap().show("text").unwrap());
        }
        assert!(pager(&[("SESSIONS_PAGER", ""), ("PAGER", "more")]).is_none());
        assert_eq!(pager(&[]).unwrap().line, "less");
    }
}
