use std::path::PathBuf;

use serde_json::json;

use crate::cli::Exit;
use crate::cli::app::{App, warn_of};
use crate::cli::console::{Meter, note};
use crate::cli::human::count;
use crate::error::Result;
use crate::ops::import::{self, Ownership, Report, Scan};
use crate::store::{Db, Depth};

/// Read your agents' history, or given files, into the archive
#[derive(clap::Args)]
#[command(
    after_help = "A path named here brings back what was pruned or deleted.

Examples:
  sessions import
  sessions import --mine /mnt/old-laptop/home
  sessions import ~/backups/sessions-20260402T030000"
)]
pub struct Import {
    /// Transcripts, folders, copied homes, exports or backups [default: every agent found]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// These are your own sessions, so they may be merged, resumed and rewound
    #[arg(long)]
    mine: bool,
    /// Read the stored originals again, with this release's readers
    #[arg(long, conflicts_with = "paths")]
    reparse: bool,
    /// Say nothing unless something goes wrong
    #[arg(long, short)]
    quiet: bool,
}

impl Import {
    pub(in crate::cli) fn run(self, app: &App) -> Result<Exit> {
        let (home, environment) = (app.writable_archive()?.home(), &app.environment);
        let home = &home.lock()?;
        let meter = Meter::of_bytes("Importing");
        let report = if self.reparse {
            import::reparse(home, environment, &meter.report())
        } else if self.paths.is_empty() {
            import::import_agents(home, environment, Scan::Thorough, &meter.report())
        } else {
            let ownership = if self.mine {
                Ownership::Mine
            } else {
                Ownership::Inferred
            };
            import::import_paths(home, environment, &self.paths, ownership, &meter.report())
        };
        drop(meter);
        let report = report?;
        warn_of(&report);
        let total = home
            .store
            .read()?
            .session_rows(&Default::default(), Depth::TopLevel)?
            .len();
        if app.globals.json {
            app.console.json([json!({
                "sessions": report.sessions.len(),
                "messages": report.messages,
                "invalid": report.skipped.invalid,
                "unknown": report.skipped.unknown,
                "failed": report.failures.len(),
                "total": total,
            })])?;
        } else if !(self.quiet || (self.paths.is_empty() && app.explain_if_empty()?)) {
            let imported = match report.sessions.len() {
                0 => "Nothing new".into(),
                sessions => {
                    format!(
                        "Imported {} into {}",
                        count(report.messages, "message"),
                        count(sessions, "session")
                    )
                }
            };
            note(format!(
                "{imported}. The archive holds {}.",
                count(total, "session")
            ));
            if self.mine {
                note_foreign_copies(&home.store.read()?, &report)?;
            }
            if !report.skipped.is_empty() {
                note(format!(
                    "Not understood, and kept in the originals: {}.",
                    report.skipped
                ));
            }
        }
        Ok(if report.failures.is_empty() {
            Exit::Done
        } else {
            Exit::SourceUnread
        })
    }
}

/// A foreign copy never merges into the user's own, and may hold more than it, so only the user removes it.
fn note_foreign_copies(db: &Db, report: &Report) -> Result<()> {
    let mut copies = db.sessions(&Default::default(), Depth::TopLevel, None)?;
    copies.retain(|copy| {
        copy.is_foreign() && report.sessions.contains(&copy.id().with_foreign(false))
    });
    if !copies.is_empty() {
        let ids: Vec<_> = copies.iter().map(|copy| copy.id().to_string()).collect();
        note(format!(
            "To remove the copies that came in without --mine: sessions delete {}",
            ids.join(" ")
        ));
    }
    Ok(())
}
