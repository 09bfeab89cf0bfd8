//! The settings of Claude Code and CrabCode that start this program.

use crate::agents::installer::{
    HOOK_SECONDS, Installation, Installer, JsonEntry, SettingsFile, Shell,
};
use crate::files;

pub struct Settings {
    /// The file that lists MCP servers. It lies beside the root, unless that was moved.
    pub state_file: &'static str,
    /// The variable that moves the root, and takes the state file into it.
    pub root_variable: &'static str,
}

impl Installer for Settings {
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile> {
        let root = installation.root;
        let state_folder = match (installation.variable)(self.root_variable) {
            Some(_) => root,
            None => files::folder_of(root),
        };
        let server = JsonEntry::usual_server(installation.invocation);
        let hooks = super::EVENTS.iter().map(|&(event, _)| JsonEntry::Hook {
            event,
            timeout: HOOK_SECONDS,
        });
        vec![
            SettingsFile::json(state_folder.join(self.state_file), [server]),
            SettingsFile::json(root.join("settings.json"), hooks),
        ]
    }

    fn windows_shell(&self) -> Shell {
        Shell::GitBash
    }
}
