//! `sessions setup`.

use std::path::PathBuf;
use std::sync::LazyLock;

use clap::builder::PossibleValue;

use crate::agents;
use crate::archive::Archive;
use crate::archive::setup::{Change, Invocation, SetupRequest};
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::cli::human::count;
use crate::error::{At, Result};
use crate::model::Agent;

/// Wire the MCP server and hooks into an agent, or print cron lines
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions setup claude --dry-run
  sessions setup codex --remove
  sessions setup cron --backups /mnt/backups")]
pub struct Setup {
    /// What to set up
    #[arg(value_name = "AGENT", ignore_case = true)]
    target: Target,
    /// Take it out again
    #[arg(long)]
    remove: bool,
    /// With cron, the folder for backups
    #[arg(long, value_name = "DIR", default_value = "~/sessions-backups")]
    backups: PathBuf,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Clone, Copy)]
enum Target {
    Agent(Agent),
    Cron,
}

impl clap::ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
            let agents = agents::installable().map(Target::Agent);
            agents.chain([Target::Cron]).collect()
        });
        &TARGETS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let name: &'static str = match self {
            Self::Agent(agent) => agent.into(),
            Self::Cron => "cron",
        };
        Some(PossibleValue::new(name))
    }
}

impl Setup {
    pub fn run(self, app: &App) -> Result<()> {
        let running = std::env::current_exe().at("sessions")?;
        let invocation = Archive::invocation(&running, &app.location()?, &app.environment);
        match self.target {
            Target::Agent(agent) => self.change_agent(app, agent, &invocation),
            Target::Cron => self.print_crontab(app, &invocation),
        }
    }

    fn change_agent(&self, app: &App, agent: Agent, invocation: &Invocation) -> Result<()> {
        let change = if self.remove {
            Change::Remove
        } else {
            Change::Install
        };
        let request = SetupRequest {
            agent,
            change,
            invocation,
        };
        let plan = Archive::plan_setup(&request, &app.environment)?;
        let product = agent.product();
        let diffs = plan.diffs();
        if diffs.is_empty() {
            let state = if self.remove { "not" } else { "already" };
            note(format!("{product} is {state} set up; nothing to change."));
            return Ok(());
        }
        for diff in &diffs {
            app.console.line(diff)?;
        }
        let question = format!("Change {}?", count(diffs.len(), "file"));
        if !self.consent.is_given(app, &question, Unattended::GoAhead)? {
            return Ok(());
        }
        Archive::apply_setup(&plan)?;
        note(format!("Done. It takes effect when {product} next starts."));
        if let Some(step) = plan.next_step {
            note(step);
        }
        Ok(())
    }

    fn print_crontab(&self, app: &App, invocation: &Invocation) -> Result<()> {
        let verb = if self.remove { "Remove" } else { "Add" };
        note(format!("{verb} these lines with `crontab -e`:"));
        let lines = Archive::crontab(
            invocation,
            &self.backups,
            &app.location()?,
            &app.environment,
        )?;
        app.console.line(lines)
    }
}
