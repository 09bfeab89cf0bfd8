//! What a transcript knows about files before they were edited.

use std::io::Read;

use serde_json::Value;

use crate::agents::support::json::Lenient;
use crate::agents::{Evidence, Files};
use crate::model::{Header, MessageKey, tool};

/// Notes the backups that a `file-history-snapshot` or `file-history-delta` line names.
pub fn note_backups(evidence: &mut Evidence, files: &dyn Files, header: &Header, line: &Value) {
    let snapshot = &line["snapshot"];
    let prompt = MessageKey::of(
        snapshot["messageId"]
            .as_str()
            .unwrap_or(line["snapshotMessageId"].text()),
    );
    let tracked = snapshot["trackedFileBackups"]
        .as_object()
        .into_iter()
        .flatten();
    let delta = line["trackingPath"]
        .as_str()
        .map(|path| (path, &line["backup"]));
    for (path, backup) in tracked
        .map(|(path, backup)| (path.as_str(), backup))
        .chain(delta)
    {
        let mut content = None;
        if let Some(name) = backup["backupFileName"].as_str() {
            let file = files.open(&format!("file-history/{}/{name}", header.native_id));
            if file
                .and_then(|mut file| file.read_to_end(content.insert(Vec::new())))
                .is_err()
            {
                continue;
            }
        }
        evidence
            .before_prompt
            .entry((prompt, tool::absolute(path, header.cwd.as_deref())))
            .or_insert(content);
    }
}

/// Notes the `originalFile` in the result of an edit.
pub fn note_original(evidence: &mut Evidence, call_id: &str, result: &Value) {
    if result["type"] == "create" {
        evidence.before_call.insert(call_id.into(), None);
    } else if let Some(content) = result["originalFile"]
        .as_str()
        .or(result["originalFileContents"].as_str())
    {
        evidence
            .before_call
            .insert(call_id.into(), Some(content.into()));
    }
}
