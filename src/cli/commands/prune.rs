use std::path::{Path, PathBuf};

use super::delete::{ask, report, show_plan};
use crate::cli::app::{App, note_masked};
use crate::cli::consent::Consent;
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::cli::human::count;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::model::{Moment, Session, Timestamp};
use crate::ops::retention::policy::Policy;
use crate::ops::retention::remove::{is_pinned, remove};
use crate::render::{Detail, Export, Format};
use crate::store::{Depth, Removal};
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
        let policy = Policy {
            cutoff: self.older_than.map(|moment| moment.start),
            keep_last: self.keep_last,
        };
        if policy.cutoff.is_none() && policy.keep_last.is_none() {
            return Err(Error::invalid(
                "no rule was given, so nothing was removed",
                "add --older-than or --keep-last",
            ));
        }
        if policy
            .cutoff
            .is_some_and(|cutoff| cutoff > Timestamp::now())
        {
            return Err(Error::invalid(
                "--older-than is in the future, which would take every session",
                "check the date",
            ));
        }
        // The turn is given up while the user reads the plan. Whatever has changed by then is spared.
        drop(app.lock_and_catch_up()?);
        let home = app.archive()?.home();
        let (filter, db) = (self.filters.resolve(app)?, home.store.read()?);
        let sessions = db.sessions(&filter, Depth::TopLevel, None)?;
        let verdict = policy.judge(sessions, |session| is_pinned(&db, session).unwrap_or(true));
        drop(db);
        let kept = format!(
            "{} kept by the rules, {} pinned",
            verdict.kept_by_rule, verdict.kept_by_pin
        );
        if verdict.going.is_empty() {
            note(format!("Nothing to prune: {kept}."));
            return Ok(());
        }
        show_plan(app, &verdict.going)?;
        note(format!(
            "{} to prune; {kept}.",
            count(verdict.going.len(), "session")
        ));
        if !ask(app, self.consent, verdict.going.len(), self.permanent)? {
            return Ok(());
        }
        let home = &home.lock()?;
        if let Some(folder) = &self.export_to {
            export(home, &verdict.going, folder)?;
        }
        report(
            "Pruned",
            &remove(home, &verdict.going, Removal::Prune, self.permanent)?,
        );
        Ok(())
    }
}

fn export(home: &Home, sessions: &[Session], folder: &Path) -> Result<()> {
    crate::files::create_dir(folder)?;
    let redactor = Redactor::masking();
    for session in sessions {
        for format in [Format::Markdown, Format::Jsonl] {
            Export {
                format,
                detail: Detail::Full,
                redactor: &redactor,
            }
            .write_into(&home.store.read()?, session, folder)?;
        }
    }
    note_masked(
        redactor.masked(),
        " in the Markdown; the JSON lines are exact",
    );
    Ok(())
}
