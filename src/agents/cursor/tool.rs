//! A bubble's `toolFormerData`, which is both a call and its result.

use std::time::Duration;

use serde_json::{Value, json};
use similar::TextDiff;

use super::unpack;
use crate::agents::support::json::Lenient;
use crate::agents::tools::Call;
use crate::model::{ChangeKind, FileChange, Message, Timestamp, tool};

/// The editor records a refusal as a flag, so these words are ours.
pub const REFUSAL: &str = "The user rejected this call in Cursor.";
/// How the keys of the rows start that hold a file before or after an edit.
const CONTENT: &str = "composer.content.";
/// Parameters that the editor adds for itself.
const BOOKKEEPING: [&str; 5] = [
    "parsingResult",
    "requestedSandboxPolicy",
    "noCodeblock",
    "cloudAgentEdit",
    "effectiveUri",
];
const CONTEXT_LINES: usize = 3;
/// After this long, a diff that is not the shortest will do.
const PATIENCE: Duration = Duration::from_millis(200);

/// The rows that an edit names. No other key is followed, whatever a result says.
pub fn content_keys(data: &Value) -> Vec<String> {
    let result = unpack(&data["result"]);
    let keys = [&result["beforeContentId"], &result["afterContentId"]];
    keys.into_iter()
        .filter_map(Value::filled)
        .filter(|key| key.starts_with(CONTENT))
        .collect()
}

pub struct Step<'a> {
    data: &'a Value,
    result: Value,
    /// The file that an edit found.
    pub before: Option<&'a str>,
    after: Option<&'a str>,
}

impl<'a> Step<'a> {
    /// `None` for a bubble that is no call. `content` gives the value of a row.
    pub fn of(bubble: &'a Value, content: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        let data = &bubble["toolFormerData"];
        data["name"].filled()?;
        let result = unpack(&data["result"]);
        Some(Self {
            data,
            before: content(result["beforeContentId"].text()),
            after: content(result["afterContentId"].text()),
            result,
        })
    }

    pub fn call(&self, time: Timestamp, bubble_id: &str) -> Message {
        let id = self.data["toolCallId"].filled();
        let id = id.as_deref().unwrap_or(bubble_id);
        Message {
            // Its arguments are still coming in, and an edit's are known only from its result.
            partial: !self.has_ended(),
            ..Message::call(time, self.data["name"].text(), id, self.arguments())
        }
    }

    fn has_ended(&self) -> bool {
        match self.data["status"].as_str() {
            Some(status) => matches!(status, "completed" | "error" | "cancelled"),
            None => !self.data["result"].is_null(),
        }
    }

    /// What the model wrote, where that is kept, and otherwise what the editor made of it.
    fn arguments(&self) -> String {
        let raw = &self.data["rawArgs"];
        let mut arguments = match unpack(raw) {
            Value::Object(fields) if !fields.is_empty() => fields,
            // A patch is no JSON.
            Value::Null if raw.text().starts_with("***") => return raw.verbatim(),
            _ => match unpack(&self.data["params"]) {
                Value::Object(fields) => fields,
                _ => serde_json::Map::new(),
            },
        };
        arguments.retain(|name, _| !BOOKKEEPING.contains(&name.as_str()));
        if let Some(after) = self.after {
            arguments.shift_remove("streamingContent");
            let edits = replacements(self.before.unwrap_or_default(), after);
            arguments.insert("edits".into(), edits.into());
        }
        Value::Object(arguments).to_string()
    }

    /// `None` while the tool runs.
    pub fn result(&self, call: &Message) -> Option<Message> {
        if !self.has_ended() {
            return None;
        }
        let is_refused = self.result["rejected"] == true || self.data["userDecision"] == "rejected";
        let exit_code = self.result["exitCodeV2"]
            .as_i64()
            .or(self.result["exitCode"].as_i64());
        let failed = is_refused
            || exit_code.is_some_and(|code| code != 0)
            || matches!(self.data["status"].text(), "error" | "cancelled")
            || self.data["additionalData"]["status"] == "error";
        let text = if is_refused {
            REFUSAL.into()
        } else {
            self.output()
        };
        let id = call.call_id.as_deref()?;
        Some(Message::result(call.time, id, text, failed))
    }

    fn output(&self) -> String {
        let error = unpack(&self.data["error"]);
        let texts = [
            &self.result["output"],
            &self.result["contents"],
            &error["modelVisibleErrorMessage"],
            &error["clientVisibleErrorMessage"],
        ];
        if let Some(text) = texts.into_iter().find_map(Value::as_str) {
            return text.into();
        }
        // The ids of an edit's rows, and the flags of a silent command, say nothing to a reader.
        if self.result["afterContentId"].is_string() || self.result["rejected"].is_boolean() {
            return String::new();
        }
        self.data["result"].verbatim() + &self.data["error"].verbatim()
    }
}

/// What a call does to the file that it names, where its arguments cannot tell that.
pub fn change_of(call: &Message, is_creation: bool, cwd: Option<&str>) -> Option<FileChange> {
    let change = match call.tool_name() {
        "delete_file" | "Delete" => ChangeKind::Deleted,
        _ if is_creation => ChangeKind::Created,
        _ => return None,
    };
    let path = tool::absolute(Call::of(call).path()?, cwd);
    Some(FileChange { path, change })
}

/// The edits that make one text of the other, in the form that other agents' tools take.
fn replacements(before: &str, after: &str) -> Vec<Value> {
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(before, after);
    let mut edits = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        let mut old = String::new();
        let mut new = String::new();
        for line in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
            if line.old_index().is_some() {
                old.push_str(line.value());
            }
            if line.new_index().is_some() {
                new.push_str(line.value());
            }
        }
        edits.push(json!({ "old_string": old, "new_string": new }));
    }
    edits
}
