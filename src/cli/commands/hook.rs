use std::time::Duration;

use serde_json::json;

use crate::cli::app::App;
use crate::cli::console::warn;
use crate::cli::values::variant;
use crate::error::{At, Error, Result};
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
    #[arg(long, default_value = "claude", value_parser = variant::<Agent>)]
    agent: Agent,
}

impl Hook {
    pub fn run(self, app: &App) -> Result<()> {
        std::thread::spawn(|| {
            std::thread::sleep(DEADLINE);
            std::process::exit(0);
        });
        self.answer(app)
            .unwrap_or_else(|error| warn(error.with_hint()));
        Ok(())
    }

    fn answer(&self, app: &App) -> Result<()> {
        let input = crate::files::text_of(std::io::stdin()).at("stdin")?;
        let call: Call = serde_json::from_str(&input)
            .map_err(|cause| Error::invalid(format!("stdin is not a hook's JSON ({cause})"), ""))?;
        let answer = call.answer(app.writable_archive()?.home(), &app.environment, self.agent)?;
        answer
            .troubles
            .iter()
            .for_each(|trouble| warn(trouble.with_hint()));
        crate::cli::app::note_masked(answer.masked, "");
        let output = |text| json!({ "hookSpecificOutput": { "hookEventName": call.hook_event_name, "additionalContext": text } });
        app.console.json(answer.context.map(output))
    }
}
