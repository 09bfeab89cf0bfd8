//! What stands in the way: failed commands and logged errors that nothing has resolved since.

use std::collections::BTreeSet;

use crate::model::Message;
use crate::text::{Redactor, is_stop_word, one_line, shorten, stem, words};

const COMMAND_CHARS: usize = 60;
/// These fail by finding nothing, which blocks nobody.
const LOOKUP_PROGRAMS: [&str; 10] = [
    "grep", "rg", "find", "ls", "cat", "which", "test", "diff", "head", "tail",
];
/// A line of output with one of these is taken for the cause of a failure.
const FAILURE_WORDS: [&str; 3] = ["error", "fail", "panic"];
/// Stems that any task and any error may share without being about the same thing.
const VAGUE_STEMS: [&str; 14] = [
    "fix", "resolv", "solv", "error", "fail", "failur", "issu", "problem", "bug", "now", "done",
    "work", "add", "updat",
];

struct Blocker {
    text: String,
    /// The command whose success resolves it.
    command: Option<String>,
}

#[derive(Default)]
pub struct Blockers {
    open: Vec<Blocker>,
}

impl Blockers {
    pub fn error_logged(&mut self, text: String) {
        self.open.push(Blocker {
            text,
            command: None,
        });
    }

    pub fn task_completed(&mut self, task: &str) {
        self.open.retain(|blocker| !resolves(task, &blocker.text));
    }

    /// The latest run of a command replaces what earlier runs of it said.
    pub fn command_finished(&mut self, command: String, result: &Message) {
        if is_lookup(&command) {
            return;
        }
        self.open.retain(|blocker| match &blocker.command {
            Some(failed) => gist(failed) != gist(&command),
            None => true,
        });
        if result.failed {
            let masked = one_line(&Redactor::masking().filter(&command));
            let shown = shorten(&masked, COMMAND_CHARS);
            self.open.push(Blocker {
                text: format!("`{shown}` failed: {}", cause_in(&result.text)),
                command: Some(command),
            });
        }
    }

    /// Oldest first.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.open.iter().map(|blocker| blocker.text.clone())
    }
}

/// The first line that speaks of a failure, else the last line.
fn cause_in(output: &str) -> &str {
    let mut last = "";
    for line in output.lines().map(str::trim) {
        let lower = line.to_lowercase();
        if FAILURE_WORDS.iter().any(|word| lower.contains(word)) {
            return line;
        }
        if !line.is_empty() {
            last = line;
        }
    }
    last
}

/// The program and subcommand of a command's last step, so that `cargo test --all` resolves
/// `cd x && cargo test one`.
fn gist(command: &str) -> Vec<&str> {
    let last_step = command.rsplit("&&").next().unwrap_or(command);
    let invocation = last_step.split(['|', ';', '\n']).next().unwrap_or_default();
    invocation
        .split_whitespace()
        .filter(|word| !word.contains(['=', '>']) && !word.starts_with('-'))
        .take(2)
        .collect()
}

fn is_lookup(command: &str) -> bool {
    gist(command)
        .first()
        .is_some_and(|program| LOOKUP_PROGRAMS.contains(program))
}

/// True when a completed task names the blocker: it quotes it, or the two share half the keywords
/// of the shorter one, and at least two where that has two.
fn resolves(task: &str, blocker: &str) -> bool {
    if task.to_lowercase().contains(&blocker.to_lowercase()) {
        return true;
    }
    let of_task = keywords(task);
    let of_blocker = keywords(blocker);
    let shared = of_task.intersection(&of_blocker).count();
    let shorter = of_task.len().min(of_blocker.len());
    shared >= shorter.clamp(1, 2) && 2 * shared >= shorter
}

fn keywords(text: &str) -> BTreeSet<String> {
    let mut stems = BTreeSet::new();
    words(text, |word| {
        if !is_stop_word(word.folded) {
            stems.insert(stem(word.folded).into_owned());
        }
    });
    stems.retain(|stem| !VAGUE_STEMS.contains(&stem.as_str()));
    stems
}

#[cfg(test)]
mod tests {
    use super::resolves;

    #[test]
    fn only_a_task_that_names_a_blocker_resolves_it() {
        assert!(resolves(
            "Fixed the flaky migration test",
            "migration test fails on CI with a lock timeout"
        ));
        assert!(resolves(
            "Resolved the deadlock",
            "deadlock in the worker pool"
        ));
        assert!(!resolves(
            "Fixed the login test",
            "migration test fails on CI"
        ));
        assert!(!resolves("Fixed the error", "error: disk is full"));
    }
}
