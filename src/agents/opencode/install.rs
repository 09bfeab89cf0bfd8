//! The settings of OpenCode that start this program. A plugin does the work of hooks.

use std::path::PathBuf;

use serde_json::json;

use super::Opencode;
use crate::agents::installer::{
    Change, Entries, Installation, Installer, Invocation, JsonEntry, Plugin, SettingsFile,
};

/// Stands in every plugin that any release has written.
const SIGNATURE: &str = "// Written by `sessions setup opencode`";

impl Installer for Opencode {
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile> {
        let folder = match (installation.variable)("XDG_CONFIG_HOME") {
            Some(config_home) => PathBuf::from(config_home).join("opencode"),
            None => installation.user_home.join(".config").join("opencode"),
        };
        let mut config = folder.join("opencode.jsonc");
        if !config.exists() {
            config = folder.join("opencode.json");
        }
        let invocation = installation.invocation;
        let server = JsonEntry::Server {
            section: "mcp",
            value: json!({
                "type": "local",
                "command": [invocation.program.to_string_lossy(), "mcp"],
                "environment": invocation.variables(),
            }),
        };
        let plugin = SettingsFile {
            path: folder.join("plugins/sessions.js"),
            entries: Entries::Text(plugin_text),
        };
        vec![SettingsFile::json(config, [server]), plugin]
    }
}

fn plugin_text(old: &str, invocation: &Invocation, change: Change) -> Result<String, String> {
    let plugin = Plugin {
        signature: SIGNATURE,
        body: include_str!("plugin.js"),
    };
    plugin.text(old, invocation, change)
}
