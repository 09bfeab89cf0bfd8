use std::path::PathBuf;

use serde_json::json;

use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::cli::human::count;
use crate::error::{Error, Result};
use crate::ops::resume::launch;
use crate::ops::resume::restore::{self, Generation, Step, Target};

/// Put a session's original files back where its agent looks
#[derive(clap::Args)]
#[command(
    after_help = "A file that holds something the archive lacks is never overwritten.

Examples:\n  sessions restore 3f2a91c0\n  sessions restore 3f2a91c0 --into /tmp/other-home"
)]
pub struct Restore {
    /// Ids, names, parts of titles, or `last`
    #[arg(value_name = "SESSION", required = true)]
    sessions: Vec<String>,
    /// Put them under this folder, laid out as in a home
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Which version of a file that the agent rewrote; 1 is the first [default: the fullest]
    #[arg(long, value_name = "N")]
    generation: Option<u32>,
    #[command(flatten)]
    consent: Consent,
}

impl Restore {
    pub fn run(self, app: &App) -> Result<()> {
        let (home, environment) = (app.caught_up_archive()?.home(), &app.environment);
        let into = self.into.as_ref().map(|into| environment.resolve(into));
        let generation = self
            .generation
            .map_or(Generation::Fullest, Generation::Number);
        let mut plans = Vec::new();
        for wanted in &self.sessions {
            let (session, target) = (
                app.archive()?.find_loosely(wanted)?,
                Target {
                    into: into.as_deref(),
                    cwd: None,
                    generation,
                },
            );
            plans.push((restore::plan(home, environment, &session, target)?, session));
        }
        let entries = || plans.iter().flat_map(|(plan, _)| &plan.entries);
        let rows = || plans.iter().flat_map(|(plan, _)| &plan.in_database);
        let mut steps: Vec<_> = entries()
            .map(|entry| (entry.step.to_string(), entry.path.display().to_string()))
            .collect();
        steps.extend(rows().map(|row| {
            (
                "database".into(),
                format!("{} {}", row.agent(), row.native_id()),
            )
        }));
        if app.globals.json {
            app.console.json(
                steps
                    .iter()
                    .map(|(step, path)| json!({ "step": step, "path": path })),
            )?;
        } else {
            steps
                .iter()
                .try_for_each(|(step, path)| app.console.line(format!("{step:8} {path}")))?;
        }
        let taking = |step| entries().filter(|entry| entry.step == step).count();
        let consent = Consent {
            yes: self.consent.yes || taking(Step::Replace) == 0,
            ..self.consent
        };
        if !consent.is_given(
            app,
            &format!("Replace {}?", count(taking(Step::Replace), "file")),
            Unattended::GoAhead,
        )? {
            return Ok(());
        }
        for (plan, session) in &plans {
            for rows in plan.carry_out(home)? {
                launch::hand_over(home, environment, session, rows, None)?;
            }
        }
        if taking(Step::Blocked) > 0 {
            let problem = format!(
                "left alone, for holding what the archive lacks: {}",
                count(taking(Step::Blocked), "file")
            );
            return Err(Error::conflict(
                problem,
                "run `sessions import` first, or restore with --into DIR",
            ));
        }
        note(format!("Restored {}.", count(plans.len(), "session")));
        Ok(())
    }
}
