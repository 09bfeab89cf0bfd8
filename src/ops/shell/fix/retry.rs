//! Whether a later command tries again what an earlier one failed at. It is seldom spelt the same:
//! the filter after the pipe changes, a test is picked out, or it joins a chain of other checks.

use foldhash::HashSet;

use super::symptom::{is_trouble, split};
use crate::model::tool;
use crate::ops::shell::outcome::{VERDICT, bare, is_onlooker};
use crate::ops::shell::pattern::Pattern;
use crate::ops::shell::script;
use crate::ops::shell::step::Step;
use crate::text::clean;

/// Words that only launch the tool that follows them.
const LAUNCHERS: [&[&str]; 7] = [
    &["npx"],
    &["uv", "run"],
    &["poetry", "run"],
    &["bundle", "exec"],
    &["pnpm", "exec"],
    &["python", "-m"],
    &["python3", "-m"],
];
/// With these a command ends well without doing its work.
const EVASIONS: [&str; 5] = ["--abort", "--help", "--version", "--dry-run", "--no-run"];
/// How far into a line a task runner names the task that it starts, in words.
const ANNOUNCEMENT_WORDS: usize = 3;

static PLACE_IN_CODE: Pattern = Pattern::new(r"\.[a-z]+[:(][0-9]+");

/// A step that does the work of a command, as opposed to a `cd` before it or a `tail` after it.
#[derive(Default)]
struct Task {
    program: String,
    /// `test` in `cargo test` and in `npm run test`.
    subcommand: Option<String>,
    /// The files, packages and tests that it is limited to.
    targets: Vec<String>,
    /// The words of a message or a script that is written into it.
    inline_text: HashSet<String>,
    all_words: HashSet<String>,
}

/// What a failed command was trying.
pub struct Goal {
    task: Task,
    /// The lines of its output that tell of the failure.
    trouble: String,
    /// False where the fault may lie in how the command was written.
    is_fault_in_code: bool,
}

impl Goal {
    pub fn of(command: &str, output: &str) -> Self {
        let mut tasks = tasks_of(command);
        if let Some(index) = last_announced(&tasks, output) {
            tasks.truncate(index + 1);
        }
        let output = clean(output);
        let lines: Vec<_> = output
            .lines()
            .map(bare)
            .filter(|line| is_trouble(line))
            .collect();
        let is_of_code = |line: &&str| VERDICT.is_in(line) || PLACE_IN_CODE.is_in(line);
        Self {
            task: tasks.pop().unwrap_or_default(),
            is_fault_in_code: lines.iter().any(is_of_code),
            trouble: lines.join("\n"),
        }
    }

    pub fn is_tried_by(&self, command: &str) -> bool {
        tasks_of(command)
            .iter()
            .any(|task| self.is_covered_by(task))
    }

    /// True if a chain got past this goal, and then failed at something else.
    pub fn is_left_behind_by(&self, command: &str, output: &str) -> bool {
        let tasks = tasks_of(command);
        let passed = &tasks[..last_announced(&tasks, output).unwrap_or(0)];
        command.contains("&&") && passed.iter().any(|task| self.is_covered_by(task))
    }

    /// True for much the same command with something put right: a flag, a path, the program.
    pub fn is_reworded_by(&self, command: &str) -> bool {
        let failed = &self.task;
        // `git add` on the same files is no second try at `git diff`, unless that word was refused.
        let may_change = |name: &String| split(&self.trouble).any(|word| word == name);
        let is_alike = |task: &Task| {
            are_alike(&task.all_words, &failed.all_words)
                && (task.subcommand == failed.subcommand
                    || failed.subcommand.as_ref().is_none_or(may_change))
        };
        !self.is_fault_in_code && tasks_of(command).iter().any(is_alike)
    }

    fn is_covered_by(&self, later: &Task) -> bool {
        let failed = &self.task;
        if failed.program != later.program {
            return false;
        }
        // A merge that stopped at a conflict is finished by a commit.
        if self.trouble.contains("CONFLICT (") && later.subcommand.as_deref() == Some("commit") {
            return true;
        }
        let is_in_reach = |target: &String| {
            let overlaps = |own: &String| own.contains(target) || target.contains(own);
            failed.targets.iter().any(overlaps) || self.trouble.contains(tool::file_name(target))
        };
        failed.subcommand == later.subcommand
            && later.targets.iter().all(is_in_reach)
            && are_alike(&failed.inline_text, &later.inline_text)
    }
}

/// A command that only looks at things has those steps for its tasks.
fn tasks_of(command: &str) -> Vec<Task> {
    let mut steps = script::steps(command);
    if steps.iter().all(is_onlooker) {
        steps.retain(|step| !step.is_piped_into && !matches!(step.program(), "cd" | "echo"));
    } else {
        steps.retain(|step| !is_onlooker(step) && step.program() != "tee");
    }
    let evades = |word: &String| EVASIONS.contains(&word.as_str());
    steps.retain(|step| !step.arguments().iter().any(evades));
    steps.iter().filter_map(task_of).collect()
}

fn task_of(step: &Step) -> Option<Task> {
    let mut words = step.invocation();
    for launcher in LAUNCHERS {
        if words.len() > launcher.len() && words[..launcher.len()] == *launcher {
            words = &words[launcher.len()..];
        }
    }
    let (program, arguments) = words.split_first()?;
    let mut task = Task {
        program: tool::file_name(program).into(),
        ..Task::default()
    };
    for word in words.iter().chain(&step.input) {
        task.all_words.extend(split(word).map(String::from));
    }
    for word in arguments.iter().chain(&step.input) {
        let is_name = word
            .chars()
            .all(|c| c.is_ascii_lowercase() || ":-".contains(c));
        if word.contains(char::is_whitespace) {
            task.inline_text.extend(split(word).map(String::from));
        } else if word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word == "run" {
            continue;
        } else if is_name && task.subcommand.is_none() && task.targets.is_empty() {
            task.subcommand = Some(word.clone());
        } else {
            // `./...` and `.` limit nothing.
            let target = word.trim_matches(['.', '/']);
            task.targets
                .extend((!target.is_empty()).then(|| target.into()));
        }
    }
    Some(task)
}

/// The last task of a chain that the output names as started, as in `[lint] …` or `> app lint`.
fn last_announced(tasks: &[Task], output: &str) -> Option<usize> {
    let output = clean(output);
    let mut announced = HashSet::default();
    for line in output
        .lines()
        .filter(|line| line.starts_with(['[', '>', '$']))
    {
        let words = line.split_whitespace().take(ANNOUNCEMENT_WORDS);
        announced.extend(words.map(|word| word.trim_matches(['[', ']'])));
    }
    tasks.iter().rposition(|task| {
        let name = task.subcommand.as_ref().unwrap_or(&task.program);
        let is_part = |word: &&str| {
            word.strip_prefix(name)
                .is_some_and(|rest| rest.starts_with(':'))
        };
        announced.contains(name.as_str()) || announced.iter().any(is_part)
    })
}

/// True if they share at least half of their words.
fn are_alike(one: &HashSet<String>, other: &HashSet<String>) -> bool {
    one.intersection(other).count() * 2 >= one.union(other).count()
}
