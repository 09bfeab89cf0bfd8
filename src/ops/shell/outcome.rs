//! Whether a command failed. Its exit code often cannot say, as in `cargo test | tail`, so what it
//! printed counts too.

use super::pattern::Pattern;
use super::runs::RunWithOutput;
use super::script;
use super::step::Step;
use crate::text::clean;

/// A line in which a test runner or a build tool says that something has failed.
pub static VERDICT: Pattern = Pattern::new(
    r"(?x) ^(?:---\ )?FAIL(?:ED)?(?:[:\s]|$) | ^test\ .*\ FAILED | ^not\ ok\ [0-9] | ^BUILD\ FAIL
    | ERROR\ task\ failed | ^npm\ (?:ERR!|error) | ^make[^\ ]*:\ \*\*\* | ^CONFLICT\ \(
    | ^error:\ could\ not\ compile
    | ^(?:=+\ |Tests?:?\ +|Found\ )?[1-9][0-9]*\ (?:failed|failing|errors?|issues?)(?:[\ ,.:]|$)",
);

/// A line that reports an error. Tests that pass may print these too.
pub static COMPLAINT: Pattern = Pattern::new(
    r"(?x) ^(?:error|Error|ERROR|fatal|FATAL|panic)(?:\[[A-Z0-9]+\])?: | ^Traceback\ \(most
    | ^[A-Za-z_.]+(?:Error|Exception): | :\ (?:fatal\ )?error(?:\ [A-Z]+[0-9]+)?: | \ panicked\ at
    | ^[^\ :]+\.[a-z]+:[0-9]+:[0-9]+:\ | command\ not\ found | :\ [Nn]o\ such\ file\ or\ directory
    | :\ Permission\ denied | ^Segmentation\ fault | \(HTTP\ [45][0-9][0-9]\)",
);

/// A line that says that all went well.
pub static SUCCESS: Pattern = Pattern::new(
    r"(?x) ^(?:ok|OK|PASS)(?:\s|$) | ^---\ PASS | \.\.\.\ ok$ | ^test\ result:\ ok | ^Finished\s
    | ^(?:=+\ |Tests?:?\ +)?[0-9]+\ pass(?:ed|ing) | ^0\ issues | ^BUILD\ SUCCESS",
);

static ADVICE: Pattern = Pattern::new(r"(?:^|: )(?:warning|note|help|hint)[:\[]");

/// Programs that show what is there, or only set the stage. An error in their output is quoted.
const ONLOOKERS: &[&str] = &[
    "", "[", "awk", "cat", "cd", "cut", "diff", "done", "echo", "export", "fi", "find", "for",
    "grep", "head", "jq", "less", "ls", "nl", "printf", "pwd", "rg", "sed", "set", "sleep", "sort",
    "tail", "tree", "true", "wc", "which",
];
const GIT_ONLOOKERS: &[&str] = &[
    "blame",
    "cat-file",
    "diff",
    "grep",
    "log",
    "ls-files",
    "ls-tree",
    "rev-parse",
    "show",
    "status",
];

/// `None` where the outcome is not known.
pub fn has_failed(each: &RunWithOutput) -> Option<bool> {
    let is_recorded = each.run.failed?;
    Some(is_recorded || (shows_failure(&each.output) && !only_looks(&each.run.command)))
}

fn shows_failure(output: &str) -> bool {
    let mut has_open_complaint = false;
    for line in clean(output).lines().map(bare) {
        if VERDICT.is_in(line) {
            return true;
        }
        if SUCCESS.is_in(line) {
            has_open_complaint = false;
        } else if COMPLAINT.is_in(line) && !is_advice(line) {
            has_open_complaint = true;
        }
    }
    has_open_complaint
}

/// True for a warning, or a hint that goes with an error.
pub fn is_advice(line: &str) -> bool {
    ADVICE.is_in(line)
}

/// A line without the label that an agent or a task runner has put before it.
pub fn bare(line: &str) -> &str {
    let line = line.trim();
    let unlabelled = ["Output: ", "output: "]
        .iter()
        .find_map(|label| line.strip_prefix(label))
        .unwrap_or(line);
    match unlabelled.split_once(' ') {
        Some((tag, rest)) if is_task_tag(tag) => rest.trim_start(),
        _ => unlabelled,
    }
}

/// `[lint]` names a task, but `[ERROR]` is part of the message.
fn is_task_tag(word: &str) -> bool {
    word.starts_with('[') && word.ends_with(']') && !word.contains(char::is_uppercase)
}

/// True for a command that changes nothing and checks nothing, or that asks this archive.
pub fn only_looks(command: &str) -> bool {
    let steps = script::steps(command);
    let feeds_us = |step: &Step| step.is_piped_into && step.program() == "sessions";
    steps.iter().any(feeds_us) || steps.iter().all(is_onlooker)
}

pub fn is_onlooker(step: &Step) -> bool {
    let is_in_place = |word: &String| word.starts_with("-i");
    let edits = step.program() == "sed" && step.arguments().iter().any(is_in_place);
    let file = step.output_file.as_deref();
    if edits || file.is_some_and(|file| file != "/dev/null") {
        return false;
    }
    match step.git() {
        Some((subcommand, _)) => GIT_ONLOOKERS.contains(&subcommand),
        None => step.program() == "sessions" || ONLOOKERS.contains(&step.program()),
    }
}
