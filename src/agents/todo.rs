//! The items of an agent's to-do list, as its tools give them.

use serde_json::Value;

/// The arguments in which to-do tools give their whole list.
const LIST_FIELDS: [&str; 4] = ["todos", "plan", "items", "todoList"];
/// The fields in which they give a task's text.
const TEXT_FIELDS: [&str; 5] = ["content", "step", "subject", "title", "description"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pending,
    InProgress,
    Completed,
    Dropped,
}

impl Status {
    pub fn of(item: &Value) -> Option<Self> {
        let status = match item["status"].as_str()?.replace('-', "_").as_str() {
            "in_progress" => Self::InProgress,
            "completed" | "done" => Self::Completed,
            "cancelled" | "deleted" => Self::Dropped,
            _ => Self::Pending,
        };
        Some(status)
    }
}

pub struct Task {
    pub text: String,
    pub status: Status,
}

impl Task {
    pub fn of_item(item: &Value) -> Option<Self> {
        let text = TEXT_FIELDS.iter().find_map(|field| item[field].as_str())?;
        Some(Self {
            text: text.into(),
            status: Status::of(item).unwrap_or(Status::Pending),
        })
    }

    /// The list in the arguments of a tool that sets all of it.
    pub fn list_in(arguments: &Value) -> Option<Vec<Self>> {
        let mut lists = LIST_FIELDS.iter().map(|field| &arguments[field]);
        let items = lists.find_map(Value::as_array)?;
        Some(items.iter().filter_map(Self::of_item).collect())
    }
}

/// The id that the result of adding a task gives it, as in `Task #3 created`.
pub fn id_of_created(result: &str) -> Option<&str> {
    let (_, rest) = result.split_once('#')?;
    rest.split(|c: char| !c.is_ascii_alphanumeric()).next()
}
