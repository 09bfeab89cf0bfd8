//! `sessions sync`.

use std::path::{Path, PathBuf};

use super::delete::report_erased_by_sync;
use super::import::catch_up_fully;
use crate::archive::sync::{Plaintext, create_key};
use crate::cli::app::App;
use crate::cli::console::{Meter, note, warn};
use crate::error::Result;
use crate::render::human::{self, count};
use crate::render::json::upkeep::SyncJson;

/// Merge with your other machines, through a folder or S3
#[derive(clap::Args)]
#[command(
    after_help = "S3 takes the usual AWS_* variables, such as AWS_ACCESS_KEY_ID and AWS_ENDPOINT,
and the profiles in ~/.aws.

Examples:
  sessions sync ~/Sync/sessions
  sessions sync --new-key ~/.config/sessions.key
  sessions sync s3://my-bucket/sessions"
)]
pub struct Sync {
    /// A folder, or s3://bucket/prefix [default: the one that was used last]
    remote: Option<String>,
    /// Allow a bucket without a key
    #[arg(long)]
    plaintext: bool,
    /// Write a new encryption key to this file
    #[arg(long, value_name = "FILE", conflicts_with = "remote")]
    new_key: Option<PathBuf>,
    /// Say nothing unless something goes wrong
    #[arg(long, short)]
    quiet: bool,
}

impl Sync {
    pub fn run(self, app: &App) -> Result<()> {
        if let Some(path) = &self.new_key {
            return new_key(app, path);
        }
        let plaintext = if self.plaintext {
            Plaintext::Allow
        } else {
            Plaintext::Refuse
        };
        let archive = app.writable_archive()?;
        let plan = archive.plan_sync(self.remote.as_deref(), plaintext)?;
        if plan.is_plain_http() && !self.quiet {
            warn(format!(
                "{} is reached by plain HTTP, so others on the network can read the requests",
                plan.remote()
            ));
        }
        catch_up_fully(archive)?;
        let outcome = archive.sync(&plan, &Meter::of_items("Syncing").report())?;
        if outcome.resent > 0 {
            warn(format!(
                "damaged in {}, and sent again: {}",
                plan.remote(),
                count(outcome.resent, "object")
            ));
        }
        if outcome.waiting > 0 {
            warn(format!(
                "left for the next sync, being incomplete or damaged: {}",
                count(outcome.waiting, "object")
            ));
        }
        report_erased_by_sync(outcome.erased, &outcome.erased_copies);
        if outcome.unencrypted > 0 {
            warn(format!(
                "ignored in {}, being unencrypted: {}",
                plan.remote(),
                count(outcome.unencrypted, "object")
            ));
        }
        if outcome.redacted > 0 && !self.quiet {
            let objects = count(outcome.redacted, "object");
            note(format!("Replaced {objects} that held a redacted secret."));
        }
        for place in &outcome.unredacted_copies {
            warn(format!("a redacted secret may remain in {place}"));
        }
        if app.globals.json {
            app.console.json([SyncJson::of(&outcome)])?;
        } else if !self.quiet {
            note(format!(
                "Received {}, sent {} ({}).",
                count(outcome.received, "object"),
                outcome.sent,
                human::bytes(outcome.bytes_sent)
            ));
        }
        Ok(())
    }
}

fn new_key(app: &App, path: &Path) -> Result<()> {
    let path = create_key(path, &app.environment)?;
    note(
        "Copy the key to each machine, and keep it safe: the remote is useless without it. \
         In config.toml:",
    );
    let quoted = toml::Value::from(&*path.to_string_lossy());
    app.console.line(format!("[sync]\nkey_file = {quoted}"))
}
