//! The settings of Gemini CLI that start this program.

use super::{GEMINI_CLI, Gemini};
use crate::agents::installer::{HOOK_SECONDS, Installation, Installer, JsonEntry, SettingsFile};

const HOOK_MILLISECONDS: u64 = HOOK_SECONDS * 1000;

impl Installer for Gemini {
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile> {
        let mut entries = vec![JsonEntry::usual_server(installation.invocation)];
        for &(event, _) in GEMINI_CLI.hooks.events {
            entries.push(JsonEntry::Hook {
                event,
                timeout: HOOK_MILLISECONDS,
            });
        }
        let path = installation.root.join("settings.json");
        vec![SettingsFile::json(path, entries)]
    }
}
