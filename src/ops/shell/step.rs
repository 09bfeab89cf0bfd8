//! One simple command of a shell script.

use crate::model::tool;

/// Keywords, and programs that only start the program that follows them.
const LEAD_INS: [&str; 16] = [
    "!", "{", "}", "if", "then", "elif", "else", "do", "while", "until", "time", "env", "sudo",
    "command", "nohup", "timeout",
];
/// Options of git itself that take the next word as their value.
const GIT_OPTIONS_WITH_VALUE: [&str; 4] = ["-C", "-c", "--git-dir", "--work-tree"];

#[derive(Debug, Default)]
pub struct Step {
    /// Without their quotes, and without redirections.
    pub words: Vec<String>,
    /// Its here-document.
    pub input: Option<String>,
    /// The file that its standard output is sent to.
    pub output_file: Option<String>,
    /// True if it reads what the step before it prints.
    pub is_piped_into: bool,
}

impl Step {
    /// The words from the program on, without variables and the likes of `sudo` before it.
    pub fn invocation(&self) -> &[String] {
        let leads_in = |word: &&String| {
            let is_option_or_duration = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
            LEAD_INS.contains(&word.as_str()) || word.contains('=') || is_option_or_duration
        };
        let start = self.words.iter().take_while(leads_in).count();
        &self.words[start..]
    }

    /// The program's name without its folder. Empty for a step that only sets variables.
    pub fn program(&self) -> &str {
        let first = self.invocation().first();
        first.map_or("", |word| tool::file_name(word))
    }

    pub fn arguments(&self) -> &[String] {
        self.invocation().get(1..).unwrap_or_default()
    }

    /// For a step that runs git, the subcommand and its arguments.
    pub fn git(&self) -> Option<(&str, &[String])> {
        if self.program() != "git" {
            return None;
        }
        let mut rest = self.arguments();
        loop {
            let (word, after) = rest.split_first()?;
            if GIT_OPTIONS_WITH_VALUE.contains(&word.as_str()) {
                rest = after.get(1..)?;
            } else if word.starts_with('-') {
                rest = after;
            } else {
                return Some((word, after));
            }
        }
    }
}

/// The first value of an option, written as `--long V`, `--long=V`, `-s V`, `-sV` or `-abs V`.
pub fn option_value<'a>(arguments: &'a [String], short: char, long: &str) -> Option<&'a str> {
    for (index, word) in arguments.iter().enumerate() {
        let next = arguments.get(index + 1).map(String::as_str);
        if word == long {
            return next;
        }
        let after_long = word.strip_prefix(long);
        if let Some(value) = after_long.and_then(|rest| rest.strip_prefix('=')) {
            return Some(value);
        }
        if let Some(group) = word.strip_prefix('-')
            && let Some((flags, attached)) = group.split_once(short)
            && flags.chars().all(|flag| flag.is_ascii_lowercase())
        {
            return Some(attached).filter(|value| !value.is_empty()).or(next);
        }
    }
    None
}
