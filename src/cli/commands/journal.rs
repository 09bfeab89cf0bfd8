//! `sessions journal`.

use crate::archive::journal::start_of_week_before;
use crate::cli::app::App;
use crate::cli::console::{BOLD, Console, note};
use crate::cli::filters::Filters;
use crate::error::Result;
use crate::render::journal::markdown;
use crate::render::json::journal::EntryJson;
use crate::text::Redactor;

/// Tell what was done, by day and project
#[derive(clap::Args)]
#[command(
    after_help = "It is Markdown with secrets masked, of the last seven days unless --since is given.

Examples:
  sessions journal --since yesterday
  sessions journal --here --since monday > week.md"
)]
pub struct Journal {
    #[command(flatten)]
    filters: Filters,
}

impl Journal {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_archive()?;
        let mut filter = self.filters.resolve(app)?;
        filter.since = filter.since.or_else(|| start_of_week_before(filter.until));
        let entries = archive.journal(&filter)?;
        if entries.is_empty() && !app.explain_if_empty()? {
            note("Nothing was done in this period; --since widens it.");
        }
        if app.globals.json {
            return app.console.json(entries.iter().map(EntryJson::of));
        }
        let page = markdown(&entries, &Redactor::masking());
        app.console.page(&with_bold_headings(&app.console, &page))
    }
}

fn with_bold_headings(console: &Console, page: &str) -> String {
    let mut out = String::new();
    for line in page.lines() {
        if line.starts_with('#') {
            out += &console.paint(BOLD, line);
        } else {
            out += line;
        }
        out.push('\n');
    }
    out
}
