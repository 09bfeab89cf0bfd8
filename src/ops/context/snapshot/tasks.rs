//! The agent's own to-do list, as its calls left it.

use serde_json::Value;

use crate::agents::tools::{Call, ToolKind};

/// The arguments in which to-do tools give their whole list.
const LIST_FIELDS: [&str; 3] = ["todos", "plan", "items"];
/// The fields in which they give a task's text.
const TEXT_FIELDS: [&str; 5] = ["content", "step", "subject", "title", "description"];
/// What begins an item of a Markdown list, after any number.
const LIST_MARKS: [&str; 4] = [". ", ") ", "- ", "* "];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pending,
    InProgress,
    Completed,
    Dropped,
}

impl Status {
    fn of(item: &Value) -> Option<Self> {
        let status = match item["status"].as_str()?.replace('-', "_").as_str() {
            "in_progress" => Self::InProgress,
            "completed" | "done" => Self::Completed,
            "cancelled" | "deleted" => Self::Dropped,
            _ => Self::Pending,
        };
        Some(status)
    }
}

struct Task {
    text: String,
    status: Status,
}

impl Task {
    fn of_item(item: &Value) -> Option<Self> {
        let text = TEXT_FIELDS.iter().find_map(|field| item[field].as_str())?;
        Some(Self {
            text: text.into(),
            status: Status::of(item).unwrap_or(Status::Pending),
        })
    }

    fn of_plan_line(line: &str) -> Option<Self> {
        let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let text = LIST_MARKS.iter().find_map(|mark| rest.strip_prefix(mark))?;
        Some(Self {
            text: text.into(),
            status: Status::Pending,
        })
    }
}

#[derive(Default)]
pub struct Tasks {
    list: Vec<Task>,
}

impl Tasks {
    /// Applies what a call does to the list, if anything.
    pub fn follow(&mut self, call: &Call) {
        let arguments = &call.arguments;
        match call.kind() {
            ToolKind::TodoList => {
                let items = LIST_FIELDS
                    .iter()
                    .find_map(|field| arguments[field].as_array());
                if let Some(items) = items {
                    self.list = items.iter().filter_map(Task::of_item).collect();
                }
            }
            ToolKind::TaskCreate => self.list.extend(Task::of_item(arguments)),
            ToolKind::TaskUpdate => {
                if let Some(task) = self.numbered(&arguments["taskId"])
                    && let Some(status) = Status::of(arguments)
                {
                    task.status = status;
                }
            }
            ToolKind::Plan => {
                if let Some(plan) = arguments["plan"].as_str() {
                    self.list = plan.lines().filter_map(Task::of_plan_line).collect();
                }
            }
            _ => {}
        }
    }

    /// Tasks are numbered from 1 as they are created.
    fn numbered(&mut self, number: &Value) -> Option<&mut Task> {
        let number: usize = number.as_str()?.parse().ok()?;
        self.list.get_mut(number.checked_sub(1)?)
    }

    pub fn remove(&mut self, text: &str) {
        self.list
            .retain(|task| !task.text.eq_ignore_ascii_case(text));
    }

    /// The texts of the tasks that have this status.
    pub fn with(&self, status: Status) -> impl Iterator<Item = String> {
        self.list
            .iter()
            .filter(move |task| task.status == status)
            .map(|task| task.text.clone())
    }
}
