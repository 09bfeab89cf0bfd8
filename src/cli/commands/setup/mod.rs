//! `sessions setup`.

mod agent;
mod everything;
mod model;
mod schedule;
mod wiring;

use std::path::PathBuf;
use std::sync::LazyLock;

use clap::builder::PossibleValue;

use crate::agents;
use crate::archive::setup::Change;
use crate::cli::app::App;
use crate::cli::consent::Consent;
use crate::error::{Error, Result};
use crate::model::Agent;
use schedule::SchedulerName;
use wiring::Wiring;

/// Wire up your agents and a schedule, or fetch the search model
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions setup
  sessions setup claude --dry-run
  sessions setup codex --remove
  sessions setup meaning
  sessions setup cron --backups /mnt/backups
  sessions setup cron --scheduler launchd | sh")]
pub struct Setup {
    /// What to set up [default: every agent that is installed, and the schedule]
    #[arg(value_name = "AGENT", ignore_case = true)]
    target: Option<Target>,
    /// Take it out again
    #[arg(long)]
    remove: bool,
    /// The folder for the scheduled backups
    #[arg(long, value_name = "DIR", default_value = "~/sessions-backups")]
    backups: PathBuf,
    /// With cron, print the jobs for this scheduler
    #[arg(long, value_name = "NAME", ignore_case = true)]
    scheduler: Option<SchedulerName>,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Clone, Copy)]
enum Target {
    Agent(Agent),
    Meaning,
    Cron,
}

impl clap::ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
            let agents = agents::installable().map(Target::Agent);
            agents.chain([Target::Meaning, Target::Cron]).collect()
        });
        &TARGETS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let name: &'static str = match self {
            Self::Agent(agent) => agent.into(),
            Self::Meaning => "meaning",
            Self::Cron => "cron",
        };
        Some(PossibleValue::new(name))
    }
}

impl Setup {
    pub fn run(self, app: &App) -> Result<()> {
        let change = if self.remove {
            Change::Remove
        } else {
            Change::Install
        };
        let wiring = || Wiring::new(app, change, &self.backups);
        match self.target {
            Some(Target::Cron) => schedule::print_chosen(&wiring()?, self.scheduler),
            _ if self.scheduler.is_some() => Err(Error::invalid(
                "--scheduler goes with `sessions setup cron`",
                "",
            )),
            None => everything::offer(&wiring()?, self.consent),
            Some(Target::Agent(agent)) => agent::change(&wiring()?, agent, self.consent),
            Some(Target::Meaning) if self.remove => model::remove(app, self.consent),
            Some(Target::Meaning) => model::fetch(app, self.consent),
        }
    }
}
