//! `sessions prune`.

use std::path::{Path, PathBuf};

use super::delete::{ask, report, show_plan};
use super::import::catch_up_fully;
use crate::archive::Archive;
use crate::archive::removal::{Disposal, Policy, Reach};
use crate::cli::app::{App, note_masked};
use crate::cli::consent::Consent;
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::error::Result;
use crate::model::{Moment, Session};
use crate::render::human::count;
use crate::render::{Detail, Export, Format};
use crate::text::Redactor;

/// Move old sessions to the trash
#[derive(clap::Args)]
#[command(
    after_help = "A session stays if any rule keeps it, or it is pinned. The agents' own files
are never touched.

Examples:
  sessions prune --older-than 90d --dry-run
  sessions prune --older-than 90d --keep-last 50 --export-to ~/old-sessions"
)]
pub struct Prune {
    /// Keep what was active since then: 90d, 2w, 2026-04-02
    #[arg(long, value_name = "TIME")]
    older_than: Option<Moment>,
    /// Keep the N most recently active
    #[arg(long, value_name = "N")]
    keep_last: Option<usize>,
    /// First write them here as Markdown and JSON lines; if that fails, nothing is removed
    #[arg(long, value_name = "DIR")]
    export_to: Option<PathBuf>,
    /// Skip the trash
    #[arg(long)]
    permanent: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    filters: Filters,
}

impl Prune {
    pub fn run(self, app: &App) -> Result<()> {
        let cutoff = self.older_than.map(|moment| moment.start);
        let policy = Policy::new(cutoff, self.keep_last)?;
        let disposal = if self.permanent {
            Disposal::Erase
        } else {
            Disposal::Trash
        };
        let archive = app.existing_archive()?;
        catch_up_fully(archive)?;
        let plan = archive.plan_prune(&self.filters.resolve(app)?, policy, disposal)?;

        let going = &plan.verdict.going;
        let kept = format!(
            "{} kept by the rules, {} pinned",
            plan.verdict.kept_by_rule, plan.verdict.kept_by_pin
        );
        if going.is_empty() {
            note(format!("Nothing to prune: {kept}."));
            return Ok(());
        }
        show_plan(app, going)?;
        note(format!(
            "{} to prune; {kept}.",
            count(going.len(), "session")
        ));
        if !ask(app, self.consent, going.len(), disposal)? {
            return Ok(());
        }
        let removed = archive.prune(&plan, |sessions| match &self.export_to {
            Some(folder) => export(archive, sessions, folder),
            None => Ok(()),
        })?;
        report("Pruned", &removed, Reach::Here);
        Ok(())
    }
}

fn export(archive: &Archive, sessions: &[Session], folder: &Path) -> Result<()> {
    crate::files::create_dir(folder)?;
    let redactor = Redactor::masking();
    for session in sessions {
        for format in [Format::Markdown, Format::Jsonl] {
            let export = Export {
                format,
                detail: Detail::Full,
                redactor: &redactor,
            };
            export.save_in(archive, session, folder)?;
        }
    }
    note_masked(
        redactor.masked(),
        " in the Markdown; the JSON lines are exact",
    );
    Ok(())
}
