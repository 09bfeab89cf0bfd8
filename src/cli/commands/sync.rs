use std::path::PathBuf;

use serde_json::json;

use crate::cli::app::App;
use crate::cli::console::{Meter, note, warn};
use crate::cli::human::{self, count};
use crate::error::{Error, Result};
use crate::ops::sync::{self, Key, Remote};

/// Merge with your other machines, through a folder or S3
#[derive(clap::Args)]
#[command(
    after_help = "S3 takes the usual AWS_* variables, such as AWS_ACCESS_KEY_ID and AWS_ENDPOINT.

Examples:
  sessions sync ~/Sync/sessions
  sessions sync --new-key ~/.config/sessions.key
  sessions sync s3://my-bucket/sessions"
)]
pub struct Sync {
    /// A folder, or s3://bucket/prefix
    #[arg(required_unless_present = "new_key")]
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
        let environment = &app.environment;
        if let Some(path) = self.new_key.map(|path| environment.resolve(&path)) {
            Key::create(&path)?;
            note(
                "Copy the key to each machine, and keep it safe: the remote is useless without it. In config.toml:",
            );
            return app.console.line(format!(
                "[sync]\nkey_file = {}",
                toml::Value::from(&*path.to_string_lossy())
            ));
        }
        let home = app.writable_archive()?.home();
        let key_file = home
            .config
            .sync
            .key_file
            .as_ref()
            .map(|path| home.folder().join(environment.expand(path)));
        let key = key_file.as_deref().map(Key::load).transpose()?;
        let remote = Remote::open(&self.remote.unwrap_or_default(), environment)?;
        if matches!(remote, Remote::Bucket { .. }) && key.is_none() && !self.plaintext {
            let hint = "make a key with `sessions sync --new-key FILE`, or add --plaintext";
            return Err(Error::invalid(
                format!("{remote} would hold your sessions unencrypted"),
                hint,
            ));
        }
        let home = &app.lock_and_catch_up()?;
        let outcome = sync::sync(
            home,
            &remote,
            key.as_ref(),
            &Meter::of_items("Syncing").report(),
        )?;
        if outcome.waiting > 0 {
            warn(format!(
                "left for the next sync, being incomplete or damaged: {}",
                count(outcome.waiting, "object")
            ));
        }
        if outcome.unencrypted > 0 {
            warn(format!(
                "ignored in {remote}, being unencrypted: {}",
                count(outcome.unencrypted, "object")
            ));
        }
        let sync::Outcome {
            received,
            sent,
            bytes_sent,
            waiting,
            ..
        } = outcome;
        if app.globals.json {
            app.console
                .json([json!({ "received": received, "sent": sent, "bytes_sent": bytes_sent, "waiting": waiting })])?;
        } else if !self.quiet {
            note(format!(
                "Received {}, sent {sent} ({}).",
                count(received, "object"),
                human::bytes(bytes_sent)
            ));
        }
        Ok(())
    }
}
