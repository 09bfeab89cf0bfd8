//! To-do lists that an agent's tool takes as text, a task on each line.

use serde_json::{Value, json};

/// Turns a text in the argument `todos` into the list that other agents give there.
pub fn spell_out_todos(arguments: &mut Value) {
    if let Some(todos) = arguments.get_mut("todos")
        && let Some(text) = todos.as_str()
    {
        let tasks: Vec<_> = text.lines().filter_map(task).collect();
        if !tasks.is_empty() {
            *todos = tasks.into();
        }
    }
}

/// Reads `- [x] Text` or `1. [completed] Text`.
fn task(line: &str) -> Option<Value> {
    let (_, rest) = line.split_once('[')?;
    let (mark, text) = rest.split_once(']')?;
    let status = match mark.trim() {
        "" => "pending",
        "x" | "X" => "completed",
        "-" | "~" => "in_progress",
        word => word,
    };
    Some(json!({ "content": text.trim(), "status": status }))
}

#[test]
fn a_list_with_marks_or_words_is_spelt_out() {
    let mut arguments = json!({ "todos": "- [x] Dig\n\n2. [in_progress] Sow [peas]\n[ ] Reap" });
    spell_out_todos(&mut arguments);
    let tasks = json!([
        { "content": "Dig", "status": "completed" },
        { "content": "Sow [peas]", "status": "in_progress" },
        { "content": "Reap", "status": "pending" },
    ]);
    assert_eq!(arguments["todos"], tasks);
}
