//! `sessions compact`: summarizes a session's older messages.

use crate::archive::recording::CompactOptions;
use crate::cli::app::App;
use crate::cli::console::note;
use crate::error::Result;
use crate::render::json;

/// Add a summary that stands in for the older messages
#[derive(clap::Args)]
#[command(
    after_help = "The full history stays. [summarizer] in config.toml chooses who writes the
summary; without one it is an offline digest.

Example:\n  sessions compact last --keep 10"
)]
pub struct Compact {
    /// An id, a name, part of a title, or `last`
    session: String,
    /// How many recent messages stay as they are
    #[arg(long, value_name = "N")]
    keep: Option<usize>,
    /// Use this text as the summary
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
}

impl Compact {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_writable_archive()?;
        let id = archive.find_loosely(&self.session)?.id();
        let options = CompactOptions {
            keep: self.keep,
            summary: self.summary,
        };
        let Some(summary) = app.summarizing(|archive| archive.compact(id, &options))? else {
            note("There are no older messages to summarize; a smaller --keep takes more.");
            return Ok(());
        };
        if app.globals.json {
            app.console.json([json::message(&summary)])
        } else {
            app.console.line(summary.text)
        }
    }
}
