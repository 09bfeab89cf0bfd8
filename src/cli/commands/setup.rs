use std::path::PathBuf;

use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::cli::human::count;
use crate::error::{At, Result};
use crate::model::Agent;
use crate::ops::setup::{self, Invocation};
use crate::text::Redactor;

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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    Claude,
    Crabcode,
    Codex,
    Gemini,
    Opencode,
    Cron,
}

impl Setup {
    pub fn run(self, app: &App) -> Result<()> {
        let invocation = invocation(app)?;
        let agent = match self.target {
            Target::Claude => Agent::Claude,
            Target::Crabcode => Agent::Crabcode,
            Target::Codex => Agent::Codex,
            Target::Gemini => Agent::Gemini,
            Target::Opencode => Agent::Opencode,
            Target::Cron => {
                note(format!(
                    "{} these lines with `crontab -e`:",
                    if self.remove { "Remove" } else { "Add" }
                ));
                return app
                    .console
                    .line(invocation.crontab(&app.environment.resolve(&self.backups)));
            }
        };
        let edits = setup::plan(
            agent,
            &app.environment,
            Some(&invocation).filter(|_| !self.remove),
        )?;
        if edits.is_empty() {
            note(format!(
                "{} is {} set up; nothing to change.",
                agent.product(),
                if self.remove { "not" } else { "already" }
            ));
            return Ok(());
        }
        // The lines around a change may hold the user's keys.
        edits
            .iter()
            .try_for_each(|edit| app.console.line(Redactor::masking().filter(&edit.diff())))?;
        if self.consent.is_given(
            app,
            &format!("Change {}?", count(edits.len(), "file")),
            Unattended::GoAhead,
        )? {
            edits.iter().try_for_each(setup::Edit::carry_out)?;
            note(format!(
                "Done. It takes effect when {} next starts.",
                agent.product()
            ));
            if agent == Agent::Codex && !self.remove {
                note("Codex runs new hooks only after you have trusted them: type /hooks there.");
            }
        }
        Ok(())
    }
}

fn invocation(app: &App) -> Result<Invocation> {
    let own = std::env::current_exe().at("sessions")?;
    // A package manager's link outlives the versioned file that it points to.
    let linked = which::which_in(
        "sessions",
        app.environment.variable("PATH"),
        &app.environment.cwd,
    )
    .ok();
    let program = linked
        .filter(|link| crate::files::real_path(link) == crate::files::real_path(&own))
        .unwrap_or(own);
    let folder = crate::files::folder_of(&app.location()?.database).to_owned();
    let default = app
        .environment
        .user_home()
        .map(|home| home.join(".local/share/sessions"));
    Ok(Invocation {
        program,
        home: Some(folder).filter(|folder| Some(folder) != default.as_ref()),
    })
}
