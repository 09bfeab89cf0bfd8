//! `sessions backup`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::import::catch_up_fully;
use crate::cli::app::App;
use crate::cli::console::{note, warn};
use crate::cli::values::positive;
use crate::error::Result;
use crate::render::human;
use crate::render::json::upkeep::BackupJson;

/// Write a verified, timestamped copy of the archive
#[derive(clap::Args)]
#[command(
    after_help = "The copy is a home of its own: `sessions import COPY` brings its sessions back.

Example:\n  sessions backup ~/backups --keep 8"
)]
pub struct Backup {
    /// The folder to put it in
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Afterwards keep only this archive's N newest backups there
    #[arg(long, value_name = "N", value_parser = positive)]
    keep: Option<NonZeroUsize>,
    /// Say nothing unless something goes wrong
    #[arg(long, short)]
    quiet: bool,
}

impl Backup {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.existing_archive()?;
        if let Err(error) = catch_up_fully(archive) {
            warn(format!("new messages were not imported: {error}"));
        }
        let plan = archive.plan_backup(&self.folder, self.keep)?;
        let backup = archive.back_up(&plan)?;
        for failure in &backup.unread {
            warn(format!("not copied, so all older backups stay: {failure}"));
        }
        if app.globals.json {
            return app.console.json([BackupJson::of(&backup)]);
        }
        if self.quiet {
            return Ok(());
        }
        app.console.line(backup.path.display())?;
        let size = human::bytes(backup.bytes);
        let rotated = match backup.rotated {
            0 => String::new(),
            older => format!(" Removed {}.", human::count(older, "older backup")),
        };
        note(format!("Backed up and verified {size}.{rotated}"));
        Ok(())
    }
}
