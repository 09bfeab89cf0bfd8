//! `sessions delete`, and how it and `prune` show a plan, ask and report.

use crate::archive::removal::{Disposal, KEPT_DAYS, Reach, Removed, WhenBusy};
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::cli::human::{self, count};
use crate::cli::table::Table;
use crate::error::Result;
use crate::model::Session;
use crate::render::json::SessionJson;

/// Move sessions to the trash, or erase them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions delete 3f2a91c0
  sessions delete 3f2a91c0 --permanent --yes")]
pub struct Delete {
    /// Ids, their starts, or exact names
    #[arg(value_name = "SESSION", required = true)]
    sessions: Vec<String>,
    /// Leave no trace in the archive's home, the trash included
    #[arg(long)]
    permanent: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Delete {
    pub fn run(self, app: &App) -> Result<()> {
        let disposal = if self.permanent {
            Disposal::Erase
        } else {
            Disposal::Trash
        };
        let archive = app.caught_up_writable_archive()?;
        let plan = archive.plan_deletion(&self.sessions, disposal, Reach::Here)?;
        show_plan(app, &plan.sessions)?;
        for id in &plan.in_trash {
            note(format!("{id} is in the trash."));
        }
        for id in &plan.gone {
            note(format!(
                "{id} is already gone. Any traces of it will be cleared."
            ));
        }
        if ask(app, self.consent, plan.ids().len(), disposal)? {
            report("Deleted", &archive.delete(&plan, WhenBusy::Wait)?);
        }
        Ok(())
    }
}

pub fn show_plan(app: &App, sessions: &[Session]) -> Result<()> {
    if app.globals.json {
        return app.console.json(sessions.iter().map(SessionJson::of));
    }
    let table = Table::of_sessions(&app.console, sessions);
    app.console.print(&table.render())
}

pub fn ask(app: &App, consent: Consent, sessions: usize, disposal: Disposal) -> Result<bool> {
    let sessions = count(sessions, "session");
    match disposal {
        Disposal::Trash => {
            let question = format!("Move {sessions} to the trash?");
            consent.is_given(app, &question, Unattended::GoAhead)
        }
        Disposal::Erase => {
            let question = format!("Erase {sessions} for good?");
            consent.is_given(app, &question, Unattended::NeedsYes)
        }
    }
}

pub fn report(verb: &str, removed: &Removed) {
    let sessions = count(removed.sessions, "session");
    let freed = match removed.bytes_freed {
        0 => String::new(),
        bytes => format!(" and freed {}", human::bytes(bytes)),
    };
    if removed.operation.is_some() {
        note(format!(
            "{verb} {sessions}{freed}. `sessions undo` works for {KEPT_DAYS} days."
        ));
        return;
    }
    note(format!(
        "{verb} {sessions} for good{freed}. Copies may remain in:"
    ));
    for place in &removed.survivors {
        note(format!("  {place}"));
    }
    note("  backups, exports and sync remotes made before now");
}
