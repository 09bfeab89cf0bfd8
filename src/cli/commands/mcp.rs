//! `sessions mcp`: starts the MCP server.

use crate::cli::app::App;
use crate::error::Result;
use crate::mcp;

/// Serve the archive to an agent, over MCP on stdio
#[derive(clap::Args)]
#[command(after_help = "`sessions setup AGENT` registers it.

Example:
  claude mcp add sessions -- sessions mcp")]
pub struct Mcp {}

impl Mcp {
    pub fn run(self, app: &App) -> Result<()> {
        mcp::serve(app.archive()?.clone())
    }
}
