//! `sessions delete`, and how it and `prune` show a plan, ask and report.

use crate::archive::removal::{Disposal, KEPT_DAYS, Reach, Removed, WhenBusy};
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::cli::table::Table;
use crate::error::Result;
use crate::model::Session;
use crate::render::human::{self, count};

/// Move sessions to the trash, or erase them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions delete 3f2a91c0
  sessions delete 3f2a91c0 --permanent --yes
  sessions delete 3f2a91c0 --permanent --everywhere")]
pub struct Delete {
    /// Ids, their starts, or exact names
    #[arg(value_name = "SESSION", required = true)]
    sessions: Vec<String>,
    /// Leave no trace in the archive's home, the trash included
    #[arg(long)]
    permanent: bool,
    /// Also erase them from sync remotes and your other machines, as each syncs
    #[arg(long, requires = "permanent")]
    everywhere: bool,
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
        let reach = if self.everywhere {
            Reach::Everywhere
        } else {
            Reach::Here
        };
        let archive = app.caught_up_writable_archive()?;
        let plan = archive.plan_deletion(&self.sessions, disposal, reach)?;
        show_plan(app, &plan.sessions)?;
        for id in &plan.in_trash {
            note(format!("{id} is in the trash."));
        }
        for id in &plan.gone {
            note(format!(
                "{id} is already gone. Any traces of it will be cleared."
            ));
        }
        let sessions = plan.ids().len();
        let is_agreed = match reach {
            Reach::Here => ask(app, self.consent, sessions, disposal)?,
            Reach::Everywhere => {
                let sessions = count(sessions, "session");
                let question = format!("Erase {sessions} for good, on all your machines?");
                self.consent
                    .is_given(app, &question, Unattended::NeedsYes)?
            }
        };
        if is_agreed {
            report("Deleted", &archive.delete(&plan, WhenBusy::Wait)?, reach);
            if self.permanent {
                super::team_clearing::clear_from_team(archive);
            }
        }
        Ok(())
    }
}

pub fn show_plan(app: &App, sessions: &[Session]) -> Result<()> {
    if app.globals.json {
        return app.print_sessions(sessions);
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

pub fn report(verb: &str, removed: &Removed, reach: Reach) {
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
    match reach {
        Reach::Here => note("  backups, exports and sync remotes made before now"),
        Reach::Everywhere => {
            note("  backups and exports made before now");
            note("  each remote, until you run `sessions sync` with it");
            note("  your other machines, until each has synced with this release or a later one");
        }
    }
}

/// Says what a sync did for another machine's `--everywhere`.
pub fn report_erased_by_sync(sessions: usize, survivors: &[String]) {
    if sessions == 0 {
        return;
    }
    let sessions = count(sessions, "session");
    note(format!(
        "Erased {sessions} that you deleted with --everywhere. Copies may remain in:"
    ));
    for place in survivors {
        note(format!("  {place}"));
    }
    note("  backups and exports made before now");
}
