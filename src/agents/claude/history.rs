//! What a transcript knows about files before they were edited.

use std::io::{self, Read};

use serde_json::Value;

use crate::agents::support::json::Lenient;
use crate::agents::{Evidence, Files};
use crate::model::{Header, MessageKey, tool};

/// Notes the backups that a `file-history-snapshot` or `file-history-delta` line names.
pub fn note_backups(evidence: &mut Evidence, files: &dyn Files, header: &Header, line: &Value) {
    let prompt_uuid = line["snapshot"]["messageId"]
        .as_str()
        .unwrap_or(line["snapshotMessageId"].text());
    let prompt = MessageKey::of(prompt_uuid);
    for (path, backup) in backups_by_path(line) {
        // A backup that cannot be read is no evidence of anything.
        let Ok(content) = read_backup(files, header, backup) else {
            continue;
        };
        let path = tool::absolute(path, header.cwd.as_deref());
        evidence.note_copy(prompt, &path, content);
    }
}

/// A snapshot lists every tracked file, and a delta names one.
fn backups_by_path(line: &Value) -> Vec<(&str, &Value)> {
    let mut backups = Vec::new();
    if let Some(tracked) = line["snapshot"]["trackedFileBackups"].as_object() {
        backups.extend(tracked.iter().map(|(path, backup)| (path.as_str(), backup)));
    }
    if let Some(path) = line["trackingPath"].as_str() {
        backups.push((path, &line["backup"]));
    }
    backups
}

/// A backup without a name stands for a file that did not exist, and gives `None`.
fn read_backup(files: &dyn Files, header: &Header, backup: &Value) -> io::Result<Option<Vec<u8>>> {
    let Some(name) = backup["backupFileName"].as_str() else {
        return Ok(None);
    };
    let mut content = Vec::new();
    files
        .open(&format!("file-history/{}/{name}", header.native_id))?
        .read_to_end(&mut content)?;
    Ok(Some(content))
}

/// Notes the `originalFile` in the result of an edit.
pub fn note_original(evidence: &mut Evidence, call_id: &str, result: &Value) {
    let original = result["originalFile"]
        .as_str()
        .or(result["originalFileContents"].as_str());
    if result["type"] == "create" {
        evidence.before_call.insert(call_id.into(), None);
    } else if let Some(content) = original {
        evidence
            .before_call
            .insert(call_id.into(), Some(content.into()));
    }
}
