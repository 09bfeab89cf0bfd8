//! The setting of VS Code that starts our MCP server.

use serde_json::json;

use super::{VS_CODE, VsCode};
use crate::agents::installer::{Installation, Installer, JsonEntry, SettingsFile};

impl Installer for VsCode {
    /// For each build that has run here, or else for the usual one.
    fn settings(&self, installation: &Installation) -> Vec<SettingsFile> {
        let mut roots = Vec::new();
        if let Some(place) = &VS_CODE.place {
            roots = place.roots(Some(installation.user_home), installation.variable);
        }
        roots.retain(|root| root.is_dir());
        roots.sort();
        roots.dedup();
        if roots.is_empty() {
            roots.push(installation.root.into());
        }
        let invocation = installation.invocation;
        let server = || JsonEntry::Server {
            section: "servers",
            value: json!({
                "type": "stdio",
                "command": invocation.program.to_string_lossy(),
                "args": ["mcp"],
                "env": invocation.variables(),
            }),
        };
        roots
            .iter()
            .map(|root| SettingsFile::json(root.join("mcp.json"), [server()]))
            .collect()
    }
}
