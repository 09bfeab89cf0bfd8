//! `sessions tag`: words by which the user groups sessions.

use crate::cli::app::App;
use crate::error::Result;
use crate::text::one_line;

/// Tag a session, and print its tags
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions tag last auth flaky
  sessions tag last flaky --remove
  sessions list --tag auth")]
pub struct Tag {
    /// An id, a name, part of a title, or `last`
    session: String,
    /// Single words
    #[arg(value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,
    /// Take these tags away
    #[arg(long, requires = "tags")]
    remove: bool,
}

impl Tag {
    pub fn run(self, app: &App) -> Result<()> {
        let session = if self.tags.is_empty() {
            app.caught_up_archive()?.find_loosely(&self.session)?
        } else {
            let archive = app.caught_up_writable_archive()?;
            let id = archive.find_loosely(&self.session)?.id();
            if self.remove {
                archive.remove_tags(id, &self.tags)?
            } else {
                archive.add_tags(id, &self.tags)?
            }
        };
        if app.globals.json {
            return app.print_sessions([&session]);
        }
        let mut tags = session.tags();
        tags.try_for_each(|tag| app.console.line(one_line(tag)))
    }
}
