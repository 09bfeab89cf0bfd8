//! Tells what the person typed from what the client sends in their name.

use serde_json::Value;

use crate::agents::support::json::Lenient;

/// How the parts begin that the client sends beside a prompt.
const INJECTED: [&str; 2] = ["<system-reminder>", "<qwen:user-prompt-submit-context>"];
/// From here to its end, a prompt holds the files that it named with `@`.
const REFERENCED_FILES: &str = "--- Content from referenced files";
/// The subtypes of `user` line that the person did not write.
const NOTICES: [&str; 3] = ["notification", "cron", "goal_runtime"];
/// Stands before what the person typed while a tool was running.
const MID_TURN: &str = "\n[User message received during tool execution]: ";

pub struct UserText {
    pub typed: String,
    pub injected: String,
}

impl UserText {
    /// An expansion is the text that a command stands for, which has a line of its own.
    pub fn of(line: &Value, is_expansion: bool) -> Self {
        let is_notice = NOTICES.contains(&line["subtype"].text())
            || line["externalInputKind"] == "notification"
            || line["provenance"] == "system";
        let is_typed = !is_notice && !is_expansion;
        let mut typed = Vec::new();
        let mut injected = Vec::new();
        let mut is_in_files = false;
        let parts = line["message"]["parts"].items().iter();
        for text in parts.filter_map(|part| part["text"].as_str()) {
            let opening = text.trim_start();
            is_in_files |= opening.starts_with(REFERENCED_FILES);
            if is_typed && !is_in_files && !INJECTED.iter().any(|mark| opening.starts_with(mark)) {
                typed.push(text.strip_prefix(MID_TURN).unwrap_or(text));
            } else {
                injected.push(text);
            }
        }
        let sent = typed.join("\n");
        let displayed = line["systemPayload"]["displayText"].filled();
        let displayed = displayed.filter(|text| is_typed && text.trim() != sent.trim());
        if displayed.is_some() {
            injected.insert(0, &sent);
        }
        Self {
            injected: injected.join("\n"),
            // The client adds blank lines to a prompt that was piped in.
            typed: displayed.unwrap_or(sent).trim_end().into(),
        }
    }
}
