use crate::cli::app::App;
use crate::error::Result;

/// Serve the archive to an agent, over MCP on stdio
#[derive(clap::Args)]
#[command(
    after_help = "`sessions setup AGENT` registers it.\n\nExample:\n  claude mcp add sessions -- sessions mcp"
)]
pub struct Mcp {}

impl Mcp {
    pub fn run(self, app: &App) -> Result<()> {
        let (home, environment) = (app.archive()?.home().clone(), app.environment.clone());
        crate::mcp::serve(crate::mcp::Tools {
            home,
            environment,
            catches_up: app.archive()?.imports_by_itself(),
        })
    }
}
