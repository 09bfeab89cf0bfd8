//! Calls that read better as what they are than as their arguments: to-do lists and questions.

use foldhash::HashMap;
use serde_json::Value;

use crate::agents::todo::{self, Status, Task};
use crate::agents::tools::{Call, ToolKind};
use crate::model::Message;
use crate::text::{Redactor, one_line};

/// Every text in it is one line, and has passed the filter.
pub enum Form {
    Tasks(Vec<Task>),
    Questions(Vec<Question>),
}

pub struct Question {
    pub text: String,
    /// The answers that were offered.
    pub choices: Vec<String>,
}

/// The subjects of the tasks that were added one by one, by their ids. A later change names a task
/// only by that.
#[derive(Default)]
pub struct TaskSubjects(HashMap<String, String>);

impl TaskSubjects {
    /// Takes note of the task, if the call added one.
    pub fn learn(&mut self, call: &Message, result: &Message) {
        if ToolKind::named(call.tool_name()) == ToolKind::TaskCreate
            && let Some(task) = Task::of_item(&Call::of(call).arguments)
            && let Some(id) = todo::id_of_created(&result.text)
        {
            self.0.insert(id.into(), task.text);
        }
    }
}

impl Form {
    /// `None` for any other call, and for arguments of a shape that we do not know.
    pub fn of(call: &Call, subjects: &TaskSubjects, redactor: &Redactor) -> Option<Self> {
        let arguments = &call.arguments;
        let mut tasks = match call.kind() {
            ToolKind::TodoList => Task::list_in(arguments)?,
            ToolKind::TaskCreate => vec![created(arguments)?],
            ToolKind::TaskUpdate => vec![updated(arguments, subjects)?],
            ToolKind::Question => return questions(arguments, redactor).map(Self::Questions),
            _ => return None,
        };
        for task in &mut tasks {
            task.text = one_line(&redactor.filter(&task.text));
        }
        (!tasks.is_empty()).then_some(Self::Tasks(tasks))
    }

    pub fn title(&self) -> &'static str {
        match self {
            Self::Tasks(_) => "To-do list",
            Self::Questions(questions) if questions.len() == 1 => "Question",
            Self::Questions(_) => "Questions",
        }
    }

    /// How far the work has come, in one line. `None` for what is no list of tasks.
    pub fn progress(&self) -> Option<String> {
        let Self::Tasks(tasks) = self else {
            return None;
        };
        if let [only] = tasks.as_slice() {
            return Some(checked(only, &only.text));
        }
        let with_status = |status| tasks.iter().filter(move |task| task.status == status);
        let done = with_status(Status::Completed).count();
        let count = format!("{done} of {} done", tasks.len());
        Some(match with_status(Status::InProgress).next() {
            Some(current) => format!("{count}, now: {}", current.text),
            None => count,
        })
    }

    /// As lines of plain text.
    pub fn plain(&self) -> String {
        let mut lines = Vec::new();
        match self {
            Self::Tasks(tasks) => lines.extend(tasks.iter().map(|task| checked(task, &task.text))),
            Self::Questions(questions) => {
                for Question { text, choices } in questions {
                    lines.push(text.clone());
                    lines.extend(choices.iter().map(|choice| format!("- {choice}")));
                }
            }
        }
        lines.join("\n")
    }
}

/// A task's text, as the format writes it, after its check box.
pub fn checked(task: &Task, text: &str) -> String {
    match task.status {
        Status::Pending => format!("[ ] {text}"),
        Status::InProgress => format!("[ ] {text} (in progress)"),
        Status::Completed => format!("[x] {text}"),
        Status::Dropped => format!("[ ] {text} (dropped)"),
    }
}

fn created(arguments: &Value) -> Option<Task> {
    let mut task = Task::of_item(arguments)?;
    task.text = described(&task.text, arguments);
    Some(task)
}

/// `None` for a change of anything but the status.
fn updated(arguments: &Value, subjects: &TaskSubjects) -> Option<Task> {
    let status = Status::of(arguments)?;
    let id = arguments["taskId"].as_str()?;
    let subject = arguments["subject"].as_str().map(String::from);
    let subject = subject.or_else(|| subjects.0.get(id).cloned());
    let text = described(&subject.unwrap_or_else(|| format!("Task {id}")), arguments);
    Some(Task { text, status })
}

/// A label, and the item's description if that says more.
fn described(label: &str, item: &Value) -> String {
    match item["description"].as_str() {
        Some(more) if !more.is_empty() && more != label => format!("{label}: {more}"),
        _ => label.into(),
    }
}

/// A tool takes either a list of questions, or the fields of one.
fn questions(arguments: &Value, redactor: &Redactor) -> Option<Vec<Question>> {
    let entries = match arguments["questions"].as_array() {
        Some(entries) => entries.as_slice(),
        None => std::slice::from_ref(arguments),
    };
    let filter = |text: &str| one_line(&redactor.filter(text));
    let mut questions = Vec::new();
    for entry in entries {
        let text = filter(entry["question"].as_str()?);
        let offered = entry["options"].as_array().or(entry["choices"].as_array());
        let mut choices = Vec::new();
        for choice in offered.into_iter().flatten() {
            let label = choice.as_str().or(choice["label"].as_str())?;
            choices.push(filter(&described(label, choice)));
        }
        questions.push(Question { text, choices });
    }
    (!questions.is_empty()).then_some(questions)
}
