//! Where a session stands, from its events and its transcript, without a model.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::tasks::{Status, Tasks};
use crate::agents::tools::Call;
use crate::error::Result;
use crate::model::tool;
use crate::model::{EventType, Kind, Message, SessionId};
use crate::store::Db;
use crate::text::{Redactor, is_stop_word, one_line, shorten, stem, words};

/// Together these keep a snapshot within what a hook may give an agent.
const MOST_ITEMS: usize = 10;
const ITEM_CHARS: usize = 160;
const GOAL_CHARS: usize = 400;
/// Only this much of a long branch is read.
const MOST_MESSAGES: usize = 3000;

/// Its secrets are masked, since it is made to be given to a model.
#[derive(Debug, Default, Serialize)]
pub struct Snapshot {
    pub goal: String,
    pub completed: Vec<String>,
    pub in_progress: Vec<String>,
    pub blockers: Vec<String>,
    pub next_steps: Vec<String>,
    #[serde(skip)]
    pub masked: usize,
}

struct Blocker {
    text: String,
    /// The command whose success resolves it.
    command: Option<String>,
}

/// The state of the work while messages and events are replayed.
#[derive(Default)]
struct Replay {
    tasks: Tasks,
    commands: foldhash::HashMap<String, String>,
    completed: Vec<String>,
    decisions: Vec<String>,
    changed: Vec<String>,
    /// Logged edits that no completed task has followed.
    editing: Vec<String>,
    blockers: Vec<Blocker>,
    unanswered: Option<String>,
    last_prompt: Option<String>,
}

impl Snapshot {
    pub fn of(db: &Db, id: SessionId) -> Result<Self> {
        let outline = db.outline(id)?;
        let branch = outline.branch();
        let first = branch
            .iter()
            .find(|message| message.kind == Kind::Prompt)
            .copied();
        let opening = db
            .fill(id, first.as_slice())?
            .pop()
            .map(|prompt| prompt.text);
        let is_needed = |message: &&Message| {
            matches!(message.kind, Kind::Prompt | Kind::ToolCall) || message.failed
        };
        let (mut replay, mut events) = (
            Replay::default(),
            db.fill(id, &outline.events())?.into_iter().peekable(),
        );
        for message in &branch[branch.len().saturating_sub(MOST_MESSAGES)..] {
            while let Some(event) = events.next_if(|event| event.time < message.time) {
                replay.event(&event);
            }
            let filled = db.fill(id, Some(*message).filter(is_needed).as_slice())?;
            replay.message(
                filled.first().unwrap_or(message),
                outline.session.header.cwd.as_deref(),
            );
        }
        events.for_each(|event| replay.event(&event));
        let goal = opening
            .or_else(|| outline.session.title())
            .unwrap_or_default();
        Ok(replay.finish(&goal))
    }
}

impl Replay {
    fn message(&mut self, message: &Message, cwd: Option<&str>) {
        for path in message
            .changes
            .iter()
            .map(|change| tool::relative(&change.path, cwd))
        {
            self.changed.retain(|earlier| earlier != path);
            self.changed.push(path.into());
        }
        match (message.kind, &message.call_id) {
            (Kind::Prompt, _) => {
                (self.unanswered, self.last_prompt) =
                    (Some(message.text.clone()), Some(message.text.clone()))
            }
            (Kind::Reply, _) => self.unanswered = None,
            (Kind::ToolCall, Some(id)) => {
                let call = Call::of(message);
                self.tasks.follow(&call);
                self.commands
                    .extend(call.command().map(|command| (id.clone(), command.into())));
                self.unanswered = self.last_prompt.clone();
            }
            (Kind::ToolResult, Some(id)) => {
                let Some(command) = self
                    .commands
                    .remove(id)
                    .filter(|command| !is_a_look(command))
                else {
                    return;
                };
                self.blockers.retain(|blocker| {
                    blocker
                        .command
                        .as_deref()
                        .is_none_or(|failed| gist(failed) != gist(&command))
                });
                if message.failed {
                    let lines = || {
                        message
                            .text
                            .lines()
                            .map(str::trim)
                            .filter(|line| !line.is_empty())
                    };
                    let is_cause = |line: &&str| {
                        ["error", "fail", "panic"]
                            .iter()
                            .any(|word| line.to_lowercase().contains(word))
                    };
                    let cause = lines()
                        .find(is_cause)
                        .or(lines().next_back())
                        .unwrap_or_default();
                    let shown = one_line(&Redactor::masking().filter(&command));
                    self.blockers.push(Blocker {
                        text: format!("`{}` failed: {cause}", shorten(&shown, 60)),
                        command: Some(command),
                    });
                }
            }
            _ => {}
        }
    }

    fn event(&mut self, event: &Message) {
        let text = event.text.clone();
        match event.tool_name().parse() {
            Ok(EventType::DecisionMade) => self.decisions.push(format!("Decided: {text}")),
            Ok(EventType::FileEdited) => self.editing.push(text),
            Ok(EventType::ErrorHit) => self.blockers.push(Blocker {
                text,
                command: None,
            }),
            Ok(EventType::TaskCompleted) => {
                self.blockers
                    .retain(|blocker| !resolves(&text, &blocker.text));
                self.tasks
                    .0
                    .retain(|(task, _)| !task.eq_ignore_ascii_case(&text));
                self.changed.append(&mut self.editing);
                self.completed.push(text);
            }
            Err(_) => {}
        }
    }

    fn finish(self, goal: &str) -> Snapshot {
        let redactor = Redactor::masking();
        let line = |text: &str, limit: usize| {
            shorten(
                &one_line(&redactor.filter(&text[..text.floor_char_boundary(40 * limit)])),
                limit,
            )
            .into_owned()
        };
        let latest = |items: Vec<String>| {
            let mut seen = BTreeSet::new();
            let distinct: Vec<_> = items
                .iter()
                .rev()
                .filter(|item| seen.insert(*item))
                .take(MOST_ITEMS)
                .collect();
            distinct
                .into_iter()
                .rev()
                .map(|item| line(item, ITEM_CHARS))
                .collect::<Vec<_>>()
        };
        let mut completed = latest(
            self.tasks
                .with(Status::Completed)
                .chain(self.completed)
                .collect(),
        );
        completed.extend(latest(self.decisions));
        if !self.changed.is_empty() {
            let changed: Vec<_> = self
                .changed
                .iter()
                .rev()
                .map(|path| path.trim_start_matches("Edited "))
                .collect();
            completed.push(line(&format!("Changed {}", changed.join(", ")), GOAL_CHARS));
        }
        let editing = self
            .editing
            .iter()
            .map(|text| format!("Editing {}", text.trim_start_matches("Edited ")));
        let request = match (self.unanswered, self.last_prompt) {
            (Some(prompt), _) => Some(format!("Not yet answered: {prompt}")),
            (None, last) => last
                .filter(|prompt| prompt != goal)
                .map(|prompt| format!("Last request: {prompt}")),
        };
        let blockers = latest(
            self.blockers
                .into_iter()
                .map(|blocker| blocker.text)
                .collect(),
        );
        let mut next_steps: Vec<_> = self
            .tasks
            .with(Status::Pending)
            .take(MOST_ITEMS)
            .map(|step| line(&step, ITEM_CHARS))
            .collect();
        if next_steps.is_empty() && !blockers.is_empty() {
            next_steps.push(format!(
                "Resolve the {} above",
                if blockers.len() == 1 {
                    "blocker"
                } else {
                    "blockers"
                }
            ));
        }
        let in_progress = latest(
            editing
                .chain(self.tasks.with(Status::InProgress))
                .chain(request)
                .collect(),
        );
        Snapshot {
            goal: line(goal, GOAL_CHARS),
            completed,
            in_progress,
            blockers,
            next_steps,
            masked: redactor.masked(),
        }
    }
}

/// The program and subcommand of a command's last step, so that `cargo test --all` resolves `cd x && cargo test one`.
fn gist(command: &str) -> Vec<&str> {
    let step = command
        .rsplit("&&")
        .next()
        .unwrap_or(command)
        .split(['|', ';', '\n'])
        .next()
        .unwrap_or_default();
    step.split_whitespace()
        .filter(|word| !word.contains(['=', '>']) && !word.starts_with('-'))
        .take(2)
        .collect()
}

/// These fail by finding nothing, which blocks nobody.
fn is_a_look(command: &str) -> bool {
    gist(command).first().is_some_and(|program| {
        "grep rg find ls cat which test diff head tail"
            .split(' ')
            .any(|look| look == *program)
    })
}

/// True when a completed task names the blocker: the two share half the telling words of the shorter one.
fn resolves(task: &str, blocker: &str) -> bool {
    const VAGUE: &str =
        "fix resolv solv error fail failur issu problem bug now done work add updat";
    let telling = |text: &str| {
        let mut stems = BTreeSet::new();
        words(text, |word| {
            stems.extend((!is_stop_word(word.folded)).then(|| stem(word.folded).into_owned()))
        });
        stems.retain(|stem| !VAGUE.split(' ').any(|vague| vague == stem));
        stems
    };
    let (done, blocked) = (telling(task), telling(blocker));
    let (shared, shorter) = (
        done.intersection(&blocked).count(),
        done.len().min(blocked.len()),
    );
    task.to_lowercase().contains(&blocker.to_lowercase())
        || (shared >= shorter.clamp(1, 2) && 2 * shared >= shorter)
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "## Goal\n{}",
            if self.goal.is_empty() {
                "(none)"
            } else {
                &self.goal
            }
        )?;
        let sections = [
            ("Completed", &self.completed),
            ("In progress", &self.in_progress),
            ("Blockers", &self.blockers),
            ("Next steps", &self.next_steps),
        ];
        for (heading, items) in sections {
            writeln!(
                f,
                "\n## {heading}{}",
                if items.is_empty() { "\n(none)" } else { "" }
            )?;
            items.iter().try_for_each(|item| writeln!(f, "- {item}"))?;
        }
        Ok(())
    }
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
