//! One call of Cline's may run several commands or read several files, each with an outcome of its
//! own. It is read as a call and a result for each.

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::agents::support::json::{Lenient, text_of};
use crate::model::Message;

/// A tool that takes a list.
struct BatchTool {
    name: &'static str,
    list: &'static str,
    /// What other agents call the argument that one item is.
    item: &'static str,
}

const BATCH_TOOLS: [BatchTool; 2] = [
    BatchTool {
        name: "run_commands",
        list: "commands",
        item: "command",
    },
    BatchTool {
        name: "read_files",
        list: "files",
        item: "path",
    },
];

/// How many calls each became that still awaits its result, by its id.
#[derive(Default)]
pub struct Batches(HashMap<String, usize>);

impl Batches {
    pub fn calls(&mut self, call: &Message, input: &Value) -> Vec<Message> {
        let id = call.call_id.as_deref().unwrap_or_default();
        let each = arguments_of_each(call.tool_name(), input);
        self.0.insert(id.into(), each.len());
        let numbered = each.iter().enumerate();
        numbered
            .map(|(index, arguments)| {
                let id = part_id(id, index);
                Message::call(call.time, call.tool_name(), &id, arguments.verbatim())
            })
            .collect()
    }

    pub fn results(&mut self, result: &Message, content: &Value) -> Vec<Message> {
        let id = result.call_id.as_deref().unwrap_or_default();
        let count = self.0.remove(id).unwrap_or(1);
        let unpacked = content.unpacked();
        let outcomes = outcomes_in(&unpacked);
        let part = |index: usize| {
            let own = match count {
                1 => outcomes,
                _ => outcomes.get(index..=index).unwrap_or_default(),
            };
            let text = if !own.is_empty() {
                let texts: Vec<_> = own.iter().map(outcome_text).collect();
                texts.join("\n")
            } else {
                // The whole call failed or was declined, which is said once and holds for each.
                let reach = if index == 0 {
                    usize::MAX
                } else {
                    REPEATED_CHARS
                };
                result.text.chars().take(reach).collect()
            };
            let failed = result.failed || own.iter().any(|outcome| outcome["success"] == false);
            Message::result(result.time, &part_id(id, index), text, failed)
        };
        (0..count).map(part).collect()
    }
}

/// How much of a result that answers a whole batch is repeated for its later calls.
const REPEATED_CHARS: usize = 200;

fn part_id(id: &str, index: usize) -> String {
    match index {
        0 => id.into(),
        _ => format!("{id}_{index}"),
    }
}

fn arguments_of_each(name: &str, input: &Value) -> Vec<Value> {
    if let Some(tool) = BATCH_TOOLS.iter().find(|tool| tool.name == name)
        && !input[tool.list].items().is_empty()
    {
        let items = input[tool.list].items().iter();
        return items.map(|item| arguments_of_item(tool, item)).collect();
    }
    let mut arguments = input.clone();
    // With nothing to replace and no line to insert at, the editor writes the whole file.
    if name == "editor"
        && input["old_text"].is_null()
        && input["insert_line"].is_null()
        && let Some(fields) = arguments.as_object_mut()
    {
        fields.insert("old_text".into(), "".into());
    }
    vec![arguments]
}

fn arguments_of_item(tool: &BatchTool, item: &Value) -> Value {
    if let Some(words) = item["args"].as_array() {
        let command: Vec<_> = std::iter::once(&item["command"]).chain(words).collect();
        json!({ "command": command })
    } else if item.is_object() {
        item.clone()
    } else {
        json!({ tool.item: item })
    }
}

/// The `{query, result, success}` objects in a result. None, where it has another shape.
fn outcomes_in(content: &Value) -> &[Value] {
    let outcomes = match content {
        Value::Array(list) => list.as_slice(),
        single => std::slice::from_ref(single),
    };
    let is_outcome = |value: &Value| value["success"].is_boolean() && !value["query"].is_null();
    if outcomes.iter().all(is_outcome) {
        outcomes
    } else {
        &[]
    }
}

fn outcome_text(outcome: &Value) -> String {
    let text = text_of(&outcome["result"]);
    if text.is_empty() {
        outcome["error"].verbatim()
    } else {
        text
    }
}
