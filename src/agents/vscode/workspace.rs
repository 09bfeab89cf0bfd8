//! Finds the folder that a chat was held in.

use serde_json::Value;

use super::log::Turn;
use crate::agents::Files;
use crate::agents::support::json::Lenient;
use crate::agents::support::lines;
use crate::agents::support::uri::path_of;

/// The name of the file that says what a chat's window had open.
pub fn description_of(chat: &str) -> Option<String> {
    let (workspace, _) = chat.split_once("/chatSessions/")?;
    Some(format!("{workspace}/workspace.json"))
}

/// A window with several folders names none there, but its turns name the first.
pub fn folder(files: &dyn Files, chat: &str, turns: &[Turn]) -> Option<String> {
    let text = description_of(chat).and_then(|name| lines::whole(files, &name).ok());
    let description: Value = serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
    let folder = match description["folder"].as_str() {
        Some(uri) => path_of(uri),
        None => turns.iter().find_map(|turn| named_in(&turn.request))?,
    };
    let trimmed = folder.trim_end_matches(['/', '\\']);
    (!trimmed.is_empty()).then(|| trimmed.into())
}

fn named_in(request: &Value) -> Option<String> {
    let open_folders = request["result"]["metadata"]["cacheKey"].text();
    match open_folders.split(',').find(|uri| uri.contains("://")) {
        Some(uri) => Some(path_of(uri)),
        None => {
            let mut parts = request["response"].items().iter();
            parts.find_map(|part| path_in(&part["baseUri"]))
        }
    }
}

/// The path of a URI that the editor has stored as an object, where nothing is percent-encoded.
pub fn path_in(uri: &Value) -> Option<String> {
    let path = uri["path"].as_str()?.replace('%', "%25");
    Some(path_of(&format!("file://{path}")))
}
