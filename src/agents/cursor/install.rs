//! The setting of Cursor that starts our MCP server. The editor and the command line share it.

use super::Cursor;
use crate::agents::installer::{Installation, Installer, JsonEntry, SettingsFile};

impl Installer for Cursor {
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile> {
        let server = JsonEntry::usual_server(installation.invocation);
        let path = installation.root.join("mcp.json");
        vec![SettingsFile::json(path, [server])]
    }
}
