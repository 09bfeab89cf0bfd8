use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde_json::json;

use crate::cli::app::App;
use crate::cli::console::{note, warn};
use crate::cli::human;
use crate::cli::values::positive;
use crate::error::Result;
use crate::ops::retention::backup::back_up;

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
        let home = app.existing_archive()?.home();
        // An archive that cannot be written to is all the more worth copying.
        let _turn = app
            .lock_and_catch_up()
            .inspect_err(|error| warn(format!("new messages were not imported: {error}")));
        let backup = back_up(home, &app.environment.resolve(&self.folder), self.keep)?;
        if app.globals.json {
            app.console.json([
                json!({ "path": backup.path.to_string_lossy(), "bytes": backup.bytes, "rotated": backup.rotated }),
            ])?;
        } else if !self.quiet {
            app.console.line(backup.path.display())?;
            let rotated = (backup.rotated > 0)
                .then(|| format!(" Removed {}.", human::count(backup.rotated, "older backup")));
            note(format!(
                "Backed up and verified {}.{}",
                human::bytes(backup.bytes),
                rotated.unwrap_or_default()
            ));
        }
        Ok(())
    }
}
