use crate::cli::app::{App, note_masked};
use crate::error::{Error, Result};
use crate::files;
use crate::home::{PAGES, beside};
use crate::render::{Detail, Export, Format};
use crate::text::Redactor;

/// Read a session in the browser
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions open last")]
pub struct Open {
    /// An id, a name, part of a title, or `last`
    session: String,
    /// Do not mask secrets
    #[arg(long)]
    no_redact: bool,
}

impl Open {
    pub fn run(self, app: &App) -> Result<()> {
        let home = app.caught_up_archive()?.home();
        let session = app.archive()?.find_loosely(&self.session)?;
        // The page must outlive this process. Only the latest is kept, so that copies do not pile up.
        let folder = match app.location().map(|location| location.database) {
            Ok(database) if !home.store.is_read_only() => beside(&database, PAGES),
            _ => std::env::temp_dir().join(format!("sessions-page-{}", uuid::Uuid::new_v4())),
        };
        files::remove(&folder)?;
        files::create_dir(&folder)?;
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
        let page = folder.join(export.write_into(&home.store.read()?, &session, &folder)?);
        note_masked(redactor.masked(), "; --no-redact keeps them");
        app.console.line(page.display())?;
        match app.environment.text("BROWSER") {
            Some(browser) => open::with_detached(&page, browser),
            None => open::that(&page),
        }
        .map_err(|cause| {
            Error::unavailable(
                format!("no browser could be started ({cause})"),
                "set BROWSER, or open that file",
            )
        })
    }
}
