//! `sessions secrets`.

use crate::archive::secrets::{Finding, IN_TITLE};
use crate::cli::app::App;
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::cli::table::Column::{Text, Wide};
use crate::cli::table::Table;
use crate::error::Result;
use crate::render::human::count;
use crate::render::json::upkeep::SecretJson;

/// List where credentials appear in the archive, masked
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions secrets --since 30d")]
pub struct Secrets {
    #[command(flatten)]
    filters: Filters,
}

impl Secrets {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.caught_up_archive()?;
        let findings = archive.find_secrets(&self.filters.resolve(app)?)?;
        if app.globals.json {
            app.console.json(findings.iter().map(SecretJson::of))?;
        } else {
            app.console.page(&table_of(app, &findings))?;
        }
        if findings.is_empty() {
            note("No secret of a known shape was found.");
        } else {
            note(format!(
                "{}. Revoke them; `sessions redact --found` removes them from the archive.",
                count(findings.len(), "secret")
            ));
        }
        Ok(())
    }
}

fn table_of(app: &App, findings: &[Finding]) -> String {
    let columns = [
        Text("Where"),
        Text("Kind"),
        Text("Secret"),
        Text("In"),
        Wide("Title"),
    ];
    let mut table = Table::new(&app.console, columns);
    for finding in findings {
        let id = table.id(&finding.session);
        let reference = match finding.message {
            IN_TITLE => id,
            number => format!("{id}:{number}"),
        };
        table.row([
            reference,
            finding.kind.to_string(),
            finding.masked.clone(),
            finding.place.to_string(),
            finding.masked_title(),
        ]);
    }
    table.render()
}
