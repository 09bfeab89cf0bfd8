//! The commits that a session made. A command must have asked for one: a hash in a log, or in a
//! quoted example, is not enough.

use super::pattern::Pattern;
use super::step::{Step, option_value};
use super::{runs, script};
use crate::error::Result;
use crate::model::{SessionId, Timestamp};
use crate::store::Db;
use crate::text::{clean, one_line};

/// The subcommands of git that print a summary of a commit that they make.
const COMMITTING: [&str; 5] = ["commit", "cherry-pick", "revert", "rebase", "merge"];
/// What git or a hook prints when no commit comes about.
const REFUSALS: [&str; 8] = [
    "nothing to commit",
    "nothing added to commit",
    "no changes added to commit",
    "Aborting commit",
    "fatal: ",
    "error: ",
    "hook failed",
    "- hook id: ",
];

/// `[main (root-commit) 1a2b3c4] Subject`. Some agents put a label before the first line.
static SUMMARY: Pattern = Pattern::new(r"(?m)^(?:[Oo]utput: )?\[[^\]\n]+ ([0-9a-f]{7,64})\] (.*)$");

#[derive(Clone, Debug)]
pub struct Commit {
    /// The number of the call that made it.
    pub message: u32,
    pub time: Timestamp,
    /// As git printed it, so mostly only the start. `None` for a commit that was made quietly.
    pub hash: Option<String>,
    pub subject: String,
}

/// What one call and its result tell of a commit.
#[derive(Debug, PartialEq, Eq)]
pub struct Made {
    pub hash: Option<String>,
    pub subject: String,
}

/// Oldest first, without those of its sub-agents. An amended commit and its amendment are two.
pub fn of_session(db: &Db, id: SessionId) -> Result<Vec<Commit>> {
    let may_commit = |command: &str| {
        command.contains("git") && COMMITTING.iter().any(|name| command.contains(name))
    };
    let mut commits = Vec::new();
    for each in runs::with_outputs(db, &db.outline(id)?, may_commit)? {
        for made in made_by(&each.run.command, &each.output, each.run.failed) {
            commits.push(Commit {
                message: each.run.message,
                time: each.run.time,
                hash: made.hash,
                subject: made.subject,
            });
        }
    }
    Ok(commits)
}

/// The commits that a command made, given what it printed and whether it failed.
pub fn made_by(command: &str, output: &str, failed: Option<bool>) -> Vec<Made> {
    let attempts = attempts(&script::steps(command));
    if attempts.is_empty() {
        return Vec::new();
    }
    let output = clean(output);
    let mut made = summaries(&output);
    made.retain(|commit| attempts.iter().any(|attempt| attempt.may_be(commit)));
    if REFUSALS.iter().any(|refusal| output.contains(refusal)) {
        return made;
    }
    for attempt in attempts.iter().filter(|attempt| attempt.is_silent) {
        let Some(subject) = &attempt.subject else {
            continue;
        };
        if made.iter().any(|commit| commit.subject.contains(subject)) {
            continue;
        }
        // A later step may be what failed, and then only a log shows that the commit was made.
        let hash = hash_in_log(&output, subject);
        if failed == Some(false) || hash.is_some() {
            let subject = subject.clone();
            made.push(Made { hash, subject });
        }
    }
    made
}

/// A step that asks git for a commit.
struct Attempt {
    /// `None` where the command does not spell it out.
    subject: Option<String>,
    /// True if git's summary is turned off, or sent elsewhere.
    is_silent: bool,
}

impl Attempt {
    /// The shell may have expanded a part of the subject, and a hook may have added to it.
    fn may_be(&self, commit: &Made) -> bool {
        self.subject.as_ref().is_none_or(|subject| {
            let literal_start = subject.split(['$', '`', '\\']).next().unwrap_or_default();
            commit.subject.contains(literal_start.trim_end())
        })
    }
}

fn attempts(steps: &[Step]) -> Vec<Attempt> {
    let mut attempts = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let Some((subcommand, arguments)) = step.git() else {
            continue;
        };
        if !COMMITTING.contains(&subcommand) || arguments.iter().any(|word| word == "--dry-run") {
            continue;
        }
        let is_piped = steps.get(index + 1).is_some_and(|next| next.is_piped_into);
        let message = message_of(step, arguments).filter(|_| subcommand == "commit");
        attempts.push(Attempt {
            subject: message.and_then(subject_of),
            is_silent: is_piped || step.output_file.is_some() || arguments.iter().any(is_quiet),
        });
    }
    attempts
}

fn is_quiet(argument: impl AsRef<str>) -> bool {
    let argument = argument.as_ref();
    let flags = argument.strip_prefix('-').unwrap_or_default();
    let mut before_message = flags.chars().take_while(|c| c.is_alphabetic() && *c != 'm');
    argument == "--quiet" || before_message.any(|flag| flag == 'q')
}

fn message_of<'a>(step: &'a Step, arguments: &'a [String]) -> Option<&'a str> {
    match option_value(arguments, 'F', "--file") {
        Some("-" | "/dev/stdin") => step.input.as_deref(),
        _ => option_value(arguments, 'm', "--message"),
    }
}

/// Git takes the whole first paragraph for the subject.
fn subject_of(message: &str) -> Option<String> {
    let paragraph = message.trim_start().split("\n\n").next()?;
    let subject = one_line(paragraph);
    (!subject.is_empty() && !subject.starts_with('$')).then_some(subject)
}

fn summaries(output: &str) -> Vec<Made> {
    let found = SUMMARY.captures(output).into_iter();
    found
        .map(|captures| Made {
            hash: Some(captures[1].into()),
            subject: one_line(&captures[2]),
        })
        .collect()
}

/// The hash that `git log --oneline` shows beside this subject.
fn hash_in_log(output: &str, subject: &str) -> Option<String> {
    output.lines().find_map(|line| {
        let before = line.strip_suffix(subject)?.strip_suffix(' ')?;
        let is_hash = |word: &&str| word.len() >= 7 && word.chars().all(|c| c.is_ascii_hexdigit());
        before.split(' ').find(is_hash).map(String::from)
    })
}
