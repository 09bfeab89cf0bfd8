//! The settings of Copilot CLI that start this program.

use super::{COPILOT_CLI, Copilot};
use crate::agents::installer::{HOOK_SECONDS, Installation, Installer, JsonEntry, SettingsFile};

impl Installer for Copilot {
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile> {
        let root = installation.root;
        let server = JsonEntry::usual_server(installation.invocation);
        let events = COPILOT_CLI.hooks.events.iter();
        let hooks = events.map(|&(event, _)| JsonEntry::Hook {
            event,
            timeout: HOOK_SECONDS,
        });
        vec![
            SettingsFile::json(root.join("mcp-config.json"), [server]),
            SettingsFile::json(root.join("hooks").join("sessions.json"), hooks),
        ]
    }
}
