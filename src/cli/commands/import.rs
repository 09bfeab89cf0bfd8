//! `sessions import`.

use std::path::PathBuf;

use crate::archive::Archive;
use crate::archive::catching_up::Report;
use crate::archive::importing::{ImportRequest, Imported, Ownership};
use crate::archive::meaning::Backlog;
use crate::cli::Exit;
use crate::cli::app::{App, warn_of};
use crate::cli::console::{Meter, note, warn};
use crate::cli::welcome::NEXT_STEPS;
use crate::error::Result;
use crate::model::SessionId;
use crate::render::human::count;
use crate::render::json::upkeep::ImportJson;

/// An export may have thousands of conversations, for which a query is shown instead.
const MOST_IDS_SHOWN: usize = 8;
const FOREIGN_COPIES: &str = "SELECT id FROM sessions WHERE is_foreign AND is_listed \
    AND (agent, native_id) IN (SELECT agent, native_id FROM sessions WHERE NOT is_foreign)";

/// Read your agents' history, or given files, into the archive
#[derive(clap::Args)]
#[command(
    after_help = "A path named here brings back what was pruned or deleted; a backup or a chat export leaves out what
was deleted. After `sessions setup meaning`, this also embeds the dialogue, newest first. You may
stop it: the next run goes on from there.

Examples:
  sessions import
  sessions import --mine /mnt/old-laptop/home
  sessions import --mine ~/Downloads/chatgpt-export.zip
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
        let archive = app.writable_archive()?;
        let is_first_run = self.paths.is_empty() && app.is_first_run();
        let imported =
            archive.run_import(self.request(), &Meter::of_bytes("Importing").report())?;
        warn_of(&imported.report);
        if app.globals.json {
            app.console.json([ImportJson::of(&imported)])?;
        } else if !self.quiet {
            self.describe(app, &imported)?;
            if is_first_run && let Some(findings) = app.findings()? {
                note(format!("\n{findings}\n{NEXT_STEPS}"));
            }
        }
        self.embed(app, archive);
        if imported.report.failures.is_empty() {
            Ok(Exit::Done)
        } else {
            Ok(Exit::SourceUnread)
        }
    }

    /// What was imported is safe whatever happens here, so a failure is only a warning.
    fn embed(&self, app: &App, archive: &Archive) {
        let outcome = archive.embed_backlog(&Meter::of_bytes("Embedding").report());
        match outcome {
            Err(error) => warn(error.with_hint()),
            Ok(_) if self.quiet || app.globals.json => {}
            Ok(Backlog::NotWanted | Backlog::Embedded(0)) => {}
            Ok(Backlog::Busy) => note("Another import is embedding the dialogue."),
            Ok(Backlog::Embedded(passages)) => {
                note(format!("Embedded {}.", count(passages, "passage")));
            }
        }
    }

    fn request(&self) -> ImportRequest<'_> {
        if self.reparse {
            ImportRequest::Originals
        } else if self.paths.is_empty() {
            ImportRequest::Agents
        } else if self.mine {
            ImportRequest::Paths(&self.paths, Ownership::Mine)
        } else {
            ImportRequest::Paths(&self.paths, Ownership::Inferred)
        }
    }

    /// A sentence for each thing that was done.
    fn news(&self, report: &Report) -> Vec<String> {
        let mut news = Vec::new();
        // All that `--reparse` changes comes from reading again, which has a sentence of its own.
        if !report.sessions.is_empty() && !self.reparse {
            let messages = count(report.messages, "message");
            let sessions = count(report.sessions.len(), "session");
            news.push(match report.messages {
                0 => format!("Updated {sessions}"),
                _ => format!("Imported {messages} into {sessions}"),
            });
        }
        if !report.reread.is_empty() {
            let sessions = count(report.reread.len(), "session");
            let changed = match report.mended.len() {
                0 => "nothing".into(),
                mended => count(mended, "session"),
            };
            news.push(format!("Read {sessions} again, which changed {changed}"));
        }
        if news.is_empty() {
            news.push("Nothing new".into());
        }
        news
    }

    fn describe(&self, app: &App, imported: &Imported) -> Result<()> {
        if self.paths.is_empty() && app.explain_if_empty()? {
            return Ok(());
        }
        let report = &imported.report;
        let news = self.news(report).join(". ");
        let total = count(imported.total, "session");
        // Without this, the smaller total would read as if sessions had been lost.
        let left_out = if app.archive()?.counts_unlisted(report)? {
            ", not counting sub-agents and empty or helper threads"
        } else {
            ""
        };
        note(format!("{news}. The archive holds {total}{left_out}."));
        if self.mine {
            note_foreign_copies(&app.archive()?.foreign_copies(report)?);
        }
        if report.left_deleted > 0 {
            let conversations = count(report.left_deleted, "conversation");
            note(format!(
                "Left out {conversations} that you deleted here. To have one back, import --mine \
                 what `sessions --from PATH export SESSION --format jsonl` writes."
            ));
        }
        if report.has_foreign_export {
            note(
                "The export was taken for someone else's. \
                 If it is yours, run the same command with --mine.",
            );
        }
        if !report.skipped.is_empty() {
            note(format!(
                "Not understood, and kept in the originals: {}.",
                report.skipped
            ));
        }
        Ok(())
    }
}

fn note_foreign_copies(copies: &[SessionId]) {
    let sessions = match copies.len() {
        0 => return,
        1..=MOST_IDS_SHOWN => Vec::from_iter(copies.iter().map(ToString::to_string)).join(" "),
        _ => format!("$(sessions sql \"{FOREIGN_COPIES}\")"),
    };
    note(format!(
        "To remove the copies that came in without --mine: sessions delete {sessions}"
    ));
}

/// [`Archive::catch_up_fully`], with a progress bar and its warnings.
pub fn catch_up_fully(archive: &Archive) -> Result<()> {
    let report = archive.catch_up_fully(&Meter::of_bytes("Importing").report())?;
    warn_of(&report);
    Ok(())
}
