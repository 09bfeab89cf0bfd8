//! `sessions open`: writes a session as a page, and starts the browser on it.

use std::path::Path;

use crate::archive::Environment;
use crate::cli::app::{App, note_masked};
use crate::error::{Error, Result};
use crate::render::{Detail, Export, Format};
use crate::text::Redactor;

/// Read a session in the browser
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sessions open last\n  sessions open 3f2a91c0:40-80")]
pub struct Open {
    /// An id, a name, part of a title, or `last`; with :A-B, only those messages
    #[arg(value_name = "SESSION[:A-B]")]
    session: String,
    /// Do not mask secrets
    #[arg(long)]
    no_redact: bool,
}

impl Open {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_archive()?;
        let part = archive.find_part(&self.session)?;
        let redactor = if self.no_redact {
            Redactor::verbatim()
        } else {
            Redactor::masking()
        };
        let export = Export {
            format: Format::Html,
            detail: Detail::Full,
            redactor: &redactor,
        };
        let folder = archive.fresh_page_folder()?;
        let page = folder.join(export.save_part_in(archive, &part, &folder)?);
        note_masked(redactor.masked(), "; --no-redact keeps them");
        app.console.line(page.display())?;
        start_browser(&app.environment, &page)
    }
}

pub fn start_browser(environment: &Environment, page: &Path) -> Result<()> {
    let started = match environment.text("BROWSER") {
        Some(browser) => open::with_detached(page, browser),
        None => open::that(page),
    };
    started.map_err(|cause| {
        // Without an error of the system's, the cause is a launcher's exit status in debug form.
        let problem = match cause.raw_os_error() {
            Some(_) => format!("no browser could be started ({cause})"),
            None => "no browser could be started".into(),
        };
        Error::unavailable(problem, "set BROWSER, or open that file")
    })
}
