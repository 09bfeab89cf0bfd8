//! `sessions setup`.

use std::path::PathBuf;
use std::sync::LazyLock;

use clap::builder::PossibleValue;

use crate::agents;
use crate::archive::Archive;
use crate::archive::setup::{Change, Invocation, SetupRequest};
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::{Meter, note};
use crate::error::{At, Result};
use crate::model::Agent;
use crate::render::human::{self, count};

/// Wire up an agent, fetch the search model, or print cron lines
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions setup claude --dry-run
  sessions setup codex --remove
  sessions setup meaning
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
        let running = std::env::current_exe().at("sessions")?;
        let invocation = Archive::invocation(&running, &app.location()?, &app.environment);
        match self.target {
            Target::Agent(agent) => self.change_agent(app, agent, &invocation),
            Target::Meaning if self.remove => self.remove_model(app),
            Target::Meaning => self.fetch_model(app),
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

    fn fetch_model(&self, app: &App) -> Result<()> {
        let archive = app.writable_archive()?;
        let plan = archive.plan_model()?;
        let Some(download) = &plan.download else {
            let name = &plan.name;
            note(format!("The model {name} is set up; nothing to fetch."));
            return Ok(());
        };
        let lines = [
            format!("Model   {}", plan.name),
            format!("Size    {}", human::bytes(download.bytes())),
            format!("Source  {}", download.source()),
            format!("Folder  {}", human::path(&plan.folder, &app.environment)),
        ];
        app.console.line(lines.join("\n"))?;
        if !self
            .consent
            .is_given(app, "Fetch it?", Unattended::GoAhead)?
        {
            return Ok(());
        }
        archive.fetch_model(download, &Meter::of_bytes("Fetching").report())?;
        note("Done. `sessions search` uses it from now on, and it runs on this machine alone.");
        note("Next: `sessions import` embeds all your dialogue, so that a search reaches more.");
        Ok(())
    }

    fn remove_model(&self, app: &App) -> Result<()> {
        let archive = app.writable_archive()?;
        let removal = archive.plan_model_removal()?;
        for folder in &removal.folders {
            let folder = human::path(folder, &app.environment);
            app.console.line(format!("Remove {folder}"))?;
        }
        if removal.has_vectors {
            app.console.line("Remove the stored vectors")?;
        }
        if removal.folders.is_empty() && !removal.has_vectors {
            note("No model was fetched; nothing to remove.");
        } else if self.consent.is_given(app, "Go on?", Unattended::GoAhead)? {
            archive.remove_model(&removal)?;
            note("Done.");
        }
        if removal.is_configured {
            note("To search by words alone, also take [meaning] model out of config.toml.");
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
