//! Words the state of the work as five short sections.

use std::collections::BTreeSet;
use std::fmt;

use super::replay::Replay;
use crate::agents::todo::Status;
use crate::error::Result;
use crate::model::SessionId;
use crate::store::Db;
use crate::text::{Redactor, one_line, shorten};

// Together these keep a snapshot within what a hook may give an agent.
const MAX_ITEMS: usize = 10;
const ITEM_CHARS: usize = 160;
const LONG_ITEM_CHARS: usize = 400;

/// Masking is slow, so only the start of a text gets it. That start is much longer than what is
/// shown, so that a secret which begins in the part shown is seen whole.
const MASKED_BYTES_PER_CHAR: usize = 40;

/// Where a session stands. Its secrets are masked, since it is made to be given to a model.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub goal: String,
    pub completed: Vec<String>,
    pub in_progress: Vec<String>,
    pub blockers: Vec<String>,
    pub next_steps: Vec<String>,
    /// How many secrets were masked.
    pub masked: usize,
}

impl Snapshot {
    pub fn of(db: &Db, id: SessionId) -> Result<Self> {
        let sections = Sections {
            replay: Replay::of(db, id)?,
            redactor: Redactor::masking(),
        };
        let blockers = sections.latest(sections.replay.blockers.texts());
        Ok(Self {
            goal: sections.line(&sections.replay.goal, LONG_ITEM_CHARS),
            completed: sections.completed(),
            in_progress: sections.in_progress(),
            next_steps: sections.next_steps(&blockers),
            blockers,
            masked: sections.redactor.masked(),
        })
    }
}

struct Sections {
    replay: Replay,
    redactor: Redactor,
}

impl Sections {
    fn completed(&self) -> Vec<String> {
        let replay = &self.replay;
        let tasks = replay.tasks.with(Status::Completed);
        let mut items = self.latest(tasks.chain(replay.completed.iter().cloned()));

        let decisions = replay.decisions.iter();
        items.extend(self.latest(decisions.map(|text| format!("Decided: {text}"))));

        if !replay.changed_files.is_empty() {
            let newest_first = replay.changed_files.iter().rev();
            let files: Vec<_> = newest_first.map(|text| file_in(text)).collect();
            items.push(self.line(&format!("Changed {}", files.join(", ")), LONG_ITEM_CHARS));
        }
        items
    }

    fn in_progress(&self) -> Vec<String> {
        let replay = &self.replay;
        let mut items = Vec::new();
        for text in &replay.editing {
            items.push(format!("Editing {}", file_in(text)));
        }
        items.extend(replay.tasks.with(Status::InProgress));
        if let Some(prompt) = &replay.last_prompt {
            if !replay.is_answered {
                items.push(format!("Not yet answered: {prompt}"));
            } else if *prompt != replay.goal {
                items.push(format!("Last request: {prompt}"));
            }
        }
        self.latest(items)
    }

    fn next_steps(&self, blockers: &[String]) -> Vec<String> {
        let pending = self.replay.tasks.with(Status::Pending).take(MAX_ITEMS);
        let steps: Vec<_> = pending.map(|step| self.line(&step, ITEM_CHARS)).collect();
        if !steps.is_empty() {
            return steps;
        }
        match blockers.len() {
            0 => Vec::new(),
            1 => vec!["Resolve the blocker above".into()],
            _ => vec!["Resolve the blockers above".into()],
        }
    }

    /// The last few distinct items as lines, oldest first.
    fn latest(&self, items: impl IntoIterator<Item = String>) -> Vec<String> {
        let items: Vec<_> = items.into_iter().collect();
        let mut seen = BTreeSet::new();
        let mut lines = Vec::new();
        for item in items.iter().rev() {
            if lines.len() == MAX_ITEMS {
                break;
            }
            if seen.insert(item) {
                lines.push(self.line(item, ITEM_CHARS));
            }
        }
        lines.reverse();
        lines
    }

    fn line(&self, text: &str, max_chars: usize) -> String {
        let start = &text[..text.floor_char_boundary(MASKED_BYTES_PER_CHAR * max_chars)];
        let masked = self.redactor.filter(start);
        shorten(&one_line(&masked), max_chars).into_owned()
    }
}

/// An edit is often logged as "Edited PATH", and the sections bring a verb of their own.
fn file_in(edit: &str) -> &str {
    edit.trim_start_matches("Edited ")
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NONE: &str = "(none)";

        writeln!(f, "## Goal")?;
        if self.goal.is_empty() {
            writeln!(f, "{NONE}")?;
        } else {
            writeln!(f, "{}", self.goal)?;
        }
        let sections = [
            ("Completed", &self.completed),
            ("In progress", &self.in_progress),
            ("Blockers", &self.blockers),
            ("Next steps", &self.next_steps),
        ];
        for (heading, items) in sections {
            writeln!(f, "\n## {heading}")?;
            if items.is_empty() {
                writeln!(f, "{NONE}")?;
            }
            for item in items {
                writeln!(f, "- {item}")?;
            }
        }
        Ok(())
    }
}
