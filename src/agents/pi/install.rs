//! The settings of Pi that start this program. An extension does the work of hooks.

use std::path::PathBuf;

use serde_json::json;

use super::{DEFAULT_ROOT, Pi, ROOT_VARIABLE};
use crate::agents::installer::{Entries, Installation, Installer, JsonEntry, Plugin, SettingsFile};

const EXTENSION: Plugin = Plugin {
    signature: "// Written by `sessions setup pi`",
    body: include_str!("extension.js"),
};

impl Installer for Pi {
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile> {
        // The root will not do, since it may be a folder for transcripts alone.
        let folder = match (installation.variable)(ROOT_VARIABLE) {
            Some(folder) => PathBuf::from(folder),
            None => installation.user_home.join(DEFAULT_ROOT),
        };
        // Otherwise only scripts can call our tools, and their output cannot be told for ours.
        let exposure = ("exposure", json!("direct"));
        let server = JsonEntry::usual_server_with(installation.invocation, &[exposure]);
        let extension = SettingsFile {
            path: folder.join("extensions/sessions.js"),
            entries: Entries::Text(|old, invocation, change| {
                EXTENSION.text(old, invocation, change)
            }),
        };
        vec![
            SettingsFile::json(folder.join("mcp.json"), [server]),
            extension,
        ]
    }
}
