//! The settings of Qwen Code that start this program.

use std::path::PathBuf;

use serde_json::json;

use super::{DEFAULT_ROOT, QWEN_CODE, Qwen, ROOT_VARIABLE};
use crate::agents::installer::{HOOK_SECONDS, Installation, Installer, JsonEntry, SettingsFile};

/// Older clients count in milliseconds, and newer ones still do for any value from 1,000.
const HOOK_MILLISECONDS: u64 = HOOK_SECONDS * 1000;

impl Installer for Qwen {
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile> {
        // The root will not do, since `QWEN_RUNTIME_DIR` moves the chats but not the settings.
        let folder = match (installation.variable)(ROOT_VARIABLE) {
            Some(folder) => PathBuf::from(folder),
            None => installation.user_home.join(DEFAULT_ROOT),
        };
        // Otherwise our tools are called through another, whose output cannot be told for ours.
        let always_offered = ("alwaysLoadTools", json!(true));
        let server = JsonEntry::usual_server_with(installation.invocation, &[always_offered]);
        let mut entries = vec![server];
        for &(event, _) in QWEN_CODE.hooks.events {
            entries.push(JsonEntry::Hook {
                event,
                timeout: HOOK_MILLISECONDS,
            });
        }
        vec![SettingsFile::json(folder.join("settings.json"), entries)]
    }
}
