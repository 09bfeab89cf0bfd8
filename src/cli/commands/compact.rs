use crate::cli::app::App;
use crate::cli::console::note;
use crate::error::Result;
use crate::ops::context::compact::{self, CompactOptions};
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
        let home = app.caught_up_writable_archive()?.home();
        let (id, options) = (
            app.archive()?.find_loosely(&self.session)?.id(),
            CompactOptions {
                keep: self.keep,
                summary: self.summary,
            },
        );
        match app.with_summary_writer(|summary_writer| {
            compact::compact(home, summary_writer, id, &options)
        })? {
            Some(summary) if app.globals.json => app.console.json([json::message(&summary)]),
            Some(summary) => app.console.line(summary.text),
            None => {
                note("There are no older messages to summarize; a smaller --keep takes more.");
                Ok(())
            }
        }
    }
}
