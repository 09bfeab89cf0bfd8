//! The agent's own to-do list, as its calls left it.

use serde_json::Value;

use crate::agents::tools::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pending,
    InProgress,
    Completed,
    Dropped,
}

#[derive(Default)]
pub struct Tasks(pub Vec<(String, Status)>);

fn status(value: &Value) -> Option<Status> {
    Some(match value["status"].as_str()?.replace('-', "_").as_str() {
        "in_progress" => Status::InProgress,
        "completed" | "done" => Status::Completed,
        "cancelled" | "deleted" => Status::Dropped,
        _ => Status::Pending,
    })
}

fn task(item: &Value) -> Option<(String, Status)> {
    let text = ["content", "step", "subject", "title", "description"]
        .iter()
        .find_map(|field| item[field].as_str())?;
    Some((text.into(), status(item).unwrap_or(Status::Pending)))
}

impl Tasks {
    pub fn follow(&mut self, call: &Call) {
        let arguments = &call.arguments;
        if call.is_one_of(&[
            "todowrite",
            "write_todos",
            "update_plan",
            "todo",
            "manage_todo_list",
        ]) {
            if let Some(items) = ["todos", "plan", "items"]
                .iter()
                .find_map(|field| arguments[field].as_array())
            {
                self.0 = items.iter().filter_map(task).collect();
            }
        } else if call.is_one_of(&["taskcreate"]) {
            self.0.extend(task(arguments));
        } else if call.is_one_of(&["taskupdate"]) {
            // Tasks are numbered from 1 as they are created.
            let index = arguments["taskId"]
                .as_str()
                .and_then(|id| id.parse::<usize>().ok()?.checked_sub(1));
            if let Some((task, status)) = index
                .and_then(|index| self.0.get_mut(index))
                .zip(status(arguments))
            {
                task.1 = status;
            }
        } else if let Some(plan) = arguments["plan"]
            .as_str()
            .filter(|_| call.is_one_of(&["exitplanmode", "exit_plan_mode"]))
        {
            let step = |line: &str| {
                let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
                [". ", ") ", "- ", "* "]
                    .iter()
                    .find_map(|mark| rest.strip_prefix(mark))
                    .map(|step| (step.into(), Status::Pending))
            };
            self.0 = plan.lines().filter_map(step).collect();
        }
    }

    pub fn with(&self, wanted: Status) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .filter(move |(_, status)| *status == wanted)
            .map(|(text, _)| text.clone())
    }
}
