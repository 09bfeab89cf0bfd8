//! Writes a Claude Code transcript.

use std::path::PathBuf;

use chrono::{DateTime, Duration, Utc};

use super::{Sandbox, Value, json, native, write};

#[derive(Clone)]
pub struct Chat {
    pub id: String,
    pub path: PathBuf,
    pub cwd: PathBuf,
    pub lines: Vec<String>,
    pub tip: Option<String>,
    pub time: DateTime<Utc>,
}

impl Chat {
    /// A higher number is more recent.
    pub fn new(sandbox: &Sandbox, number: u32) -> Self {
        let id = format!("{number:08}-0000-4000-8000-000000000000");
        let folder = sandbox
            .project
            .to_str()
            .unwrap()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let path = sandbox
            .home
            .join(native(&format!(".claude/projects/{folder}/{id}.jsonl")));
        let time = "2025-01-01T00:00:00Z".parse::<DateTime<Utc>>().unwrap()
            + Duration::hours(number.into());
        Self {
            id,
            path,
            cwd: sandbox.project.clone(),
            lines: Vec::new(),
            tip: None,
            time,
        }
    }

    /// Saves a session of one turn.
    pub fn saved(sandbox: &Sandbox, number: u32, prompt: &str) -> Self {
        Self::new(sandbox, number).turn(prompt, "Noted.").save()
    }

    pub fn days_ago(self, days: i64) -> Self {
        Self {
            time: Utc::now() - Duration::days(days),
            ..self
        }
    }

    /// The records that follow are made in this folder.
    pub fn in_folder(self, cwd: PathBuf) -> Self {
        Self { cwd, ..self }
    }

    /// Adds a record below the last one, and fills in the usual fields where it has none.
    pub fn add(mut self, mut record: Value) -> Self {
        self.time += Duration::seconds(1);
        let uuid = format!("{}-1111-4111-8111-{:012}", &self.id[..8], self.lines.len());
        let parent = self.tip.replace(uuid.clone());
        let common = json!({
            "uuid": uuid,
            "parentUuid": parent,
            "sessionId": self.id,
            "cwd": self.cwd,
            "gitBranch": "main",
            "version": "2.1.358",
            "isSidechain": false,
            "timestamp": self.time.to_rfc3339(),
        });
        let fields = record.as_object_mut().unwrap();
        for (key, value) in common.as_object().unwrap() {
            fields.entry(key).or_insert(value.clone());
        }
        self.lines.push(record.to_string());
        self
    }

    pub fn prompt(self, text: &str) -> Self {
        self.add(json!({ "type": "user", "message": { "role": "user", "content": text } }))
    }

    fn assistant(self, block: Value) -> Self {
        let id = format!("msg_{}_{}", &self.id[..8], self.lines.len());
        let usage = json!({ "input_tokens": 10, "output_tokens": 5 });
        let message = json!({
            "id": id,
            "role": "assistant",
            "model": "test-model",
            "content": [block],
            "usage": usage,
        });
        self.add(json!({ "type": "assistant", "message": message }))
    }

    pub fn reply(self, text: &str) -> Self {
        self.assistant(json!({ "type": "text", "text": text }))
    }

    pub fn turn(self, prompt: &str, reply: &str) -> Self {
        self.prompt(prompt).reply(reply)
    }

    pub fn tool_with(
        self,
        name: &str,
        input: Value,
        output: &str,
        failed: bool,
        details: Value,
    ) -> Self {
        let id = format!("toolu_{}_{}", &self.id[..8], self.lines.len());
        let result = json!({
            "type": "tool_result",
            "tool_use_id": id,
            "content": output,
            "is_error": failed,
        });
        let call = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
        let message = json!({ "role": "user", "content": [result] });
        let record = json!({ "type": "user", "message": message, "toolUseResult": details });
        self.assistant(call).add(record)
    }

    /// A call that succeeds, with its result.
    pub fn tool(self, name: &str, input: Value, output: &str) -> Self {
        self.tool_with(name, input, output, false, Value::Null)
    }

    pub fn shell_ok(self, command: &str, output: &str) -> Self {
        let failed = false;
        self.shell(command, output, failed)
    }

    pub fn shell_failing(self, command: &str, output: &str) -> Self {
        let failed = true;
        self.shell(command, output, failed)
    }

    pub fn shell(self, command: &str, output: &str, failed: bool) -> Self {
        self.tool_with(
            "Bash",
            json!({ "command": command }),
            output,
            failed,
            Value::Null,
        )
    }

    /// Changes a file on disk, and records that as the agent would.
    pub fn edit(self, name: &str, old: &str, new: &str) -> Self {
        let path = self.cwd.join(native(name));
        let before = super::read(&path);
        write(&path, before.replacen(old, new, 1));
        let input = json!({ "file_path": path, "old_string": old, "new_string": new });
        let details =
            json!({ "filePath": path, "oldString": old, "newString": new, "originalFile": before });
        self.tool_with("Edit", input, "The file has been updated.", false, details)
    }

    pub fn create(self, name: &str, content: &str) -> Self {
        write(&self.cwd.join(name), content);
        self.create_elsewhere(name, content)
    }

    /// As on another machine: the call is recorded, and no file is written here.
    pub fn create_elsewhere(self, name: &str, content: &str) -> Self {
        let path = self.cwd.join(native(name));
        let details =
            json!({ "type": "create", "filePath": path, "content": content, "originalFile": null });
        self.tool_with(
            "Write",
            json!({ "file_path": path, "content": content }),
            "File created successfully",
            false,
            details,
        )
    }

    pub fn compact(self, summary: &str) -> Self {
        let boundary = json!({
            "type": "system",
            "subtype": "compact_boundary",
            "parentUuid": null,
            "logicalParentUuid": self.tip,
        });
        let message = json!({ "role": "user", "content": summary });
        let record = json!({ "type": "user", "isCompactSummary": true, "message": message });
        self.add(boundary).add(record)
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    pub fn save(self) -> Self {
        write(&self.path, self.text());
        self
    }

    /// As the agent's clean-up does.
    pub fn lose(&self) {
        std::fs::remove_file(&self.path).unwrap();
    }
}
