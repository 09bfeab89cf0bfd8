//! `sessions restore`: puts original files back.

use std::path::PathBuf;

use crate::archive::restore::{Generation, RestorePlan, Step};
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::error::{Error, Result};
use crate::render::human::count;
use crate::render::json::resume::RestoreStep;

/// Put a session's original files back where its agent looks
#[derive(clap::Args)]
#[command(
    after_help = "A file that holds something the archive lacks is never overwritten.

Examples:
  sessions restore 3f2a91c0
  sessions restore 3f2a91c0 --into /tmp/other-home"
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
        let archive = app.caught_up_archive()?;
        let generation = self
            .generation
            .map_or(Generation::Fullest, Generation::Number);
        let plan = archive.plan_restore(&self.sessions, self.into.as_deref(), generation)?;
        print_plan(app, &plan)?;
        if !self.may_go_ahead(app, &plan)? {
            return Ok(());
        }
        let steps = archive.restore(&plan)?;
        for (entry, step) in plan.files().zip(&steps) {
            if entry.step.writes() && !step.writes() {
                let path = entry.path.display();
                note(format!("{path} has changed meanwhile, and was left alone."));
            }
        }

        let files_with = |wanted| steps.iter().filter(|step| **step == wanted).count();
        let kept = files_with(Step::Kept);
        if kept > 0 {
            note(format!(
                "Left {} alone, since the archive's copy is redacted; --into DIR restores that.",
                count(kept, "file")
            ));
        }
        let blocked = files_with(Step::Blocked);
        if blocked > 0 {
            let files = count(blocked, "file");
            return Err(Error::conflict(
                format!("left alone, for holding what the archive lacks: {files}"),
                "run `sessions import` first, or restore with --into DIR",
            ));
        }
        let sessions = count(self.sessions.len(), "session");
        note(format!("Restored {sessions}."));
        Ok(())
    }

    /// Only replacing a file is worth a question.
    fn may_go_ahead(&self, app: &App, plan: &RestorePlan) -> Result<bool> {
        let replaced = plan.count(Step::Replace);
        let consent = Consent {
            yes: self.consent.yes || replaced == 0,
            ..self.consent
        };
        let question = format!("Replace {}?", count(replaced, "file"));
        consent.is_given(app, &question, Unattended::GoAhead)
    }
}

fn print_plan(app: &App, plan: &RestorePlan) -> Result<()> {
    let steps = RestoreStep::all(plan);
    if app.globals.json {
        return app.console.json(steps);
    }
    for RestoreStep { step, path } in steps {
        app.console.line(format!("{step:8} {path}"))?;
    }
    Ok(())
}
