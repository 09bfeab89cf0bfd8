//! The agent's own to-do list, as its calls left it.

use serde_json::Value;

use crate::agents::todo::{Status, Task};
use crate::agents::tools::{Call, ToolKind};

/// What begins an item of a Markdown list, after any number.
const LIST_MARKS: [&str; 4] = [". ", ") ", "- ", "* "];

fn task_of_plan_line(line: &str) -> Option<Task> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let text = LIST_MARKS.iter().find_map(|mark| rest.strip_prefix(mark))?;
    Some(Task {
        text: text.into(),
        status: Status::Pending,
    })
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
                if let Some(list) = Task::list_in(arguments) {
                    self.list = list;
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
                    self.list = plan.lines().filter_map(task_of_plan_line).collect();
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
