//! What lies beside a session's events: its name, its plan, and copies of the files that it edited.

use std::io::Read;
use std::path::Path;

use serde_json::Value;

use crate::agents::support::json::Lenient;
use crate::agents::support::lines;
use crate::agents::{Evidence, Files, SourceFile, Walk, is_safe_id};
use crate::model::MessageKey;

const WORKSPACE: &str = "workspace.yaml";
const PLAN: &str = "plan.md";
const CHECKPOINTS: &str = "checkpoints";
const SNAPSHOTS: &str = "rewind-file-snapshots";

/// The files that the person can change without an event being logged.
pub fn edited_by_hand(root: &Path, folder: &str) -> Vec<SourceFile> {
    [WORKSPACE, PLAN]
        .iter()
        .filter_map(|name| SourceFile::find(root, &format!("{folder}{name}"), false))
        .collect()
}

pub fn all(root: &Path, folder: &str) -> Vec<SourceFile> {
    let mut files = edited_by_hand(root, folder);
    for below in [CHECKPOINTS, SNAPSHOTS] {
        files.extend(Walk::new(root).side_files(&format!("{folder}{below}")));
    }
    files
}

/// What the client calls a session.
pub struct Name {
    pub text: String,
    is_from_user: bool,
}

impl Name {
    pub fn of(files: &dyn Files, folder: &str) -> Option<Self> {
        let yaml = lines::whole(files, &format!("{folder}{WORKSPACE}")).ok()?;
        Some(Self {
            text: scalar(&yaml, "name").or_else(|| scalar(&yaml, "summary"))?,
            is_from_user: scalar(&yaml, "user_named").is_some_and(|value| value == "true"),
        })
    }

    /// Until a model has thought of a name, the client puts a prompt there. That is no title.
    pub fn only_repeats(&self, prompt: &str) -> bool {
        let start = self.text.trim_end_matches(['.', '…']);
        !self.is_from_user && on_one_line(prompt).starts_with(start.trim_end())
    }
}

/// A top-level value in the client's flat YAML, on one line.
fn scalar(yaml: &str, key: &str) -> Option<String> {
    let mut lines = yaml.lines();
    let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    let further = lines.take_while(|line| line.is_empty() || line.starts_with(' '));
    let further = Vec::from_iter(further).join(" ");
    let whole = on_one_line(&format!("{first} {further}"));
    let value = match whole.chars().next()? {
        '|' | '>' => further,
        '"' => serde_json::from_str(&whole).ok()?,
        '\'' => whole
            .strip_prefix('\'')?
            .strip_suffix('\'')?
            .replace("''", "'"),
        _ if whole == "null" => return None,
        _ => whole,
    };
    Some(on_one_line(&value)).filter(|value| !value.is_empty())
}

fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Notes what each file held before the prompt that led to its change.
pub fn note_snapshots(evidence: &mut Evidence, files: &dyn Files, folder: &str) {
    let folder = format!("{folder}{SNAPSHOTS}");
    let index = lines::whole(files, &format!("{folder}/index.json")).unwrap_or_default();
    let index: Value = serde_json::from_str(&index).unwrap_or_default();
    for snapshot in index["snapshots"].items() {
        let prompt = MessageKey::of(snapshot["eventId"].text());
        let changed = snapshot["files"].as_object().into_iter().flatten();
        for (_, file) in changed {
            let before = &file["preimage"];
            let content = backup(files, &folder, before["backupFile"].text());
            // A backup that cannot be read is no evidence of anything.
            if content.is_some() || before["kind"] == "absent" {
                evidence.note_copy(prompt, file["path"].text(), content);
            }
        }
    }
}

fn backup(files: &dyn Files, folder: &str, name: &str) -> Option<Vec<u8>> {
    if !is_safe_id(name) {
        return None;
    }
    let mut content = Vec::new();
    let mut file = files.open(&format!("{folder}/backups/{name}")).ok()?;
    file.read_to_end(&mut content).ok()?;
    Some(content)
}

#[test]
fn a_name_is_read_in_every_style_of_yaml() {
    for (written, name) in [
        ("Fix the kiln", Some("Fix the kiln")),
        ("Fix the\r\n  kiln", Some("Fix the kiln")),
        ("'It''s: hot'", Some("It's: hot")),
        (r#""a \"b\"\nc""#, Some(r#"a "b" c"#)),
        ("|-\n  two: lines\n\n  here", Some("two: lines here")),
        ("null", None),
        ("'", None),
        ("", None),
    ] {
        let yaml = format!("client_name: cli\nname: {written}\nuser_named: true\n");
        assert_eq!(scalar(&yaml, "name").as_deref(), name, "{written}");
    }
}
