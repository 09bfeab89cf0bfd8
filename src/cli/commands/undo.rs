//! `sessions undo`.

use crate::archive::undo::{Contents, LaterChanges, UndoPlan};
use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::cli::table::{Column, Table};
use crate::error::Result;
use crate::render::human::count;
use crate::render::json::upkeep::OperationJson;

/// Reverse a prune, a delete or a code rewind
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sessions undo\n  sessions undo --list")]
pub struct Undo {
    /// Its id, or the start of it [default: the last]
    #[arg(value_name = "OP")]
    operation: Option<String>,
    /// Show what can be undone
    #[arg(long, conflicts_with = "operation")]
    list: bool,
    /// Overwrite files that were changed after the rewind
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Undo {
    pub fn run(self, app: &App) -> Result<()> {
        let archive = app.existing_archive()?;
        if self.list {
            return list(app, &archive.undoable()?);
        }
        if !self.consent.dry_run && archive.undo_interrupted_rewind()? {
            note_interrupted_rewind();
            // That was the last operation, so a bare `undo` is done.
            if self.operation.is_none() {
                return Ok(());
            }
        }
        let plan = archive.plan_undo(self.operation.as_deref())?;
        let mut consent = self.consent;
        match &plan.contents {
            // Bringing sessions back overwrites nothing, so there is nothing to ask.
            Contents::Sessions(_) => consent.yes = true,
            Contents::Files(paths) => {
                for path in paths {
                    app.console.line(path.display())?;
                }
            }
        }
        let contents = describe(&plan.contents);
        if consent.dry_run {
            let id = plan.operation.id();
            note(format!("Would put back {contents} from {id}."));
        }
        if !consent.is_given(app, &format!("Put back {contents}?"), Unattended::GoAhead)? {
            return Ok(());
        }
        let later_changes = if self.force {
            LaterChanges::Overwrite
        } else {
            LaterChanges::Keep
        };
        archive.undo(&plan, later_changes)?;
        note(format!("Put back {contents}."));
        Ok(())
    }
}

pub fn note_interrupted_rewind() {
    note("A code rewind had been cut short. Its files are as they were before it.");
}

fn describe(contents: &Contents) -> String {
    match contents {
        Contents::Sessions(sessions) => count(*sessions, "session"),
        Contents::Files(paths) => count(paths.len(), "file"),
    }
}

fn list(app: &App, plans: &[UndoPlan]) -> Result<()> {
    if plans.is_empty() {
        note("The trash is empty.");
    }
    if app.globals.json {
        return app.console.json(plans.iter().map(OperationJson::of));
    }
    let columns = ["OP", "Kind", "When", "Holds"].map(Column::Text);
    let mut table = Table::new(&app.console, columns);
    for plan in plans {
        table.row([
            plan.operation.id().into(),
            plan.operation.kind.to_string(),
            plan.operation.time.on_screen(),
            describe(&plan.contents),
        ]);
    }
    app.console.print(&table.render())
}
