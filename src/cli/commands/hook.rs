//! `sessions hook`: what an agent calls at its events. It must never fail or stall that agent.

use std::time::Duration;

use crate::cli::app::{App, note_masked};
use crate::cli::console::warn;
use crate::cli::values::agent;
use crate::error::{At, Result};
use crate::files;
use crate::hook::Call;
use crate::model::Agent;

/// Below the timeout that `setup` gives the agent. What is left undone, the next import does.
const DEADLINE: Duration = Duration::from_secs(8);

/// Answer an agent's hook: archive, and give back context
#[derive(clap::Args)]
#[command(
    after_help = "It reads the agent's JSON from stdin, and always exits with 0.

Example:\n  echo '{\"hook_event_name\":\"SessionStart\"}' | sessions hook --agent claude"
)]
pub struct Hook {
    /// The agent that calls
    #[arg(long, default_value = "claude", value_parser = agent)]
    agent: Agent,
}

impl Hook {
    pub fn run(self, app: &App) -> Result<()> {
        std::thread::spawn(|| {
            std::thread::sleep(DEADLINE);
            std::process::exit(0);
        });
        if let Err(error) = self.answer(app) {
            warn(error.with_hint());
        }
        Ok(())
    }

    fn answer(&self, app: &App) -> Result<()> {
        let input = files::text_of(std::io::stdin()).at("stdin")?;
        let call = Call::parse(&input)?;
        let outcome = app.writable_archive()?.on_hook(&call.request(self.agent))?;
        for failure in &outcome.failures {
            warn(failure.with_hint());
        }
        note_masked(outcome.masked, "");
        if let Some(context) = outcome.context {
            app.console.json([call.answer(self.agent, context)])?;
        }
        Ok(())
    }
}
