use serde_json::json;

use crate::cli::app::App;
use crate::cli::consent::{Consent, Unattended};
use crate::cli::console::note;
use crate::cli::human::count;
use crate::cli::table::{Column, Table};
use crate::error::{Error, Result};
use crate::ops::resume;
use crate::ops::retention::trash::{self, Operation, OperationKind};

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
        let home = app.existing_archive()?.home();
        if self.list {
            return list(app, &trash::all(home)?);
        }
        let home = &home.lock()?;
        if !self.consent.dry_run && super::rewind::recover(home)? && self.operation.is_none() {
            return Ok(());
        }
        let operation = self.choose(trash::all(home)?)?;
        let content = content(&operation)?;
        if operation.kind == OperationKind::Rewind {
            resume::rewound_files(&operation)?
                .iter()
                .try_for_each(|path| app.console.line(path.display()))?;
        }
        // Bringing sessions back overwrites nothing, so there is nothing to ask.
        let consent = Consent {
            yes: self.consent.yes || operation.kind != OperationKind::Rewind,
            ..self.consent
        };
        if self.consent.dry_run {
            note(format!("Would put back {content} from {}.", operation.id()));
        }
        if consent.is_given(app, &format!("Put back {content}?"), Unattended::GoAhead)? {
            match operation.kind {
                OperationKind::Rewind => resume::undo(&operation, self.force)?,
                _ => operation.bring_back(home)?,
            };
            note(format!("Put back {content}."));
        }
        Ok(())
    }

    fn choose(&self, mut operations: Vec<Operation>) -> Result<Operation> {
        let Some(wanted) = &self.operation else {
            return operations
                .pop()
                .ok_or_else(|| Error::not_found("there is nothing to undo", ""));
        };
        operations.retain(|operation| operation.id().starts_with(wanted.trim()));
        operations
            .pop()
            .filter(|_| operations.is_empty())
            .ok_or_else(|| {
                Error::not_found(
                    format!("\"{wanted}\" is not one operation in the trash"),
                    "`sessions undo --list` shows them",
                )
            })
    }
}

fn content(operation: &Operation) -> Result<String> {
    Ok(match operation.kind {
        OperationKind::Rewind => count(resume::rewound_files(operation)?.len(), "file"),
        _ => count(operation.sessions()?.len(), "session"),
    })
}

fn list(app: &App, operations: &[Operation]) -> Result<()> {
    let mut table = Table::new(
        &app.console,
        ["OP", "Kind", "When", "Holds"].map(Column::Text),
    );
    let mut objects = Vec::new();
    for operation in operations.iter().rev() {
        let (id, kind) = (operation.id(), operation.kind.to_string());
        let sessions: Vec<_> = operation
            .sessions()?
            .into_iter()
            .map(|(id, _)| id)
            .collect();
        objects
            .push(json!({ "id": id, "kind": kind, "time": operation.time, "sessions": sessions }));
        table.row([
            id.into(),
            kind,
            operation.time.on_screen(),
            content(operation)?,
        ]);
    }
    if operations.is_empty() {
        note("The trash is empty.");
    }
    if app.globals.json {
        app.console.json(objects)
    } else {
        app.console.print(&table.render())
    }
}
