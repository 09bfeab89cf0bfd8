use serde_json::json;

use crate::cli::app::App;
use crate::cli::console::note;
use crate::cli::filters::Filters;
use crate::cli::human::count;
use crate::cli::table::Column::{Text, Wide};
use crate::cli::table::Table;
use crate::error::Result;
use crate::ops::retention::secrets;
use crate::text::Redactor;

/// List where credentials appear in the archive, masked
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessions secrets --since 30d")]
pub struct Secrets {
    #[command(flatten)]
    filters: Filters,
}

impl Secrets {
    pub fn run(self, app: &App) -> Result<()> {
        let (home, filter) = (app.caught_up_archive()?.home(), self.filters.resolve(app)?);
        let findings = secrets::find(&home.store.read()?, &filter)?;
        let mut table = Table::new(
            &app.console,
            [
                Text("Where"),
                Text("Kind"),
                Text("Secret"),
                Text("In"),
                Wide("Title"),
            ],
        );
        let mut objects = Vec::new();
        for secrets::Finding {
            session,
            message,
            place,
            kind,
            masked,
        } in &findings
        {
            let title = Redactor::masking().session(session).caption();
            objects.push(json!({
                "id": session.id(), "title": title, "message": message, "in": place, "kind": kind, "masked": masked,
            }));
            let number = if *message == 0 {
                String::new()
            } else {
                format!(":{message}")
            };
            table.row([
                table.id(session) + &number,
                kind.to_string(),
                masked.clone(),
                place.to_string(),
                title,
            ]);
        }
        if app.globals.json {
            app.console.json(objects)
        } else {
            app.console.page(&table.render())
        }?;
        note(match findings.len() {
            0 => "No secret of a known shape was found.".into(),
            found => {
                format!(
                    "{}. Revoke them; `sessions delete --permanent` erases a session.",
                    count(found, "secret")
                )
            }
        });
        Ok(())
    }
}
