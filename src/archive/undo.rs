//! The trash: what can be undone, and undoing it.

use std::path::PathBuf;

use super::Archive;
use crate::error::{At, Error, Result};
use crate::model::SessionId;
use crate::ops::resume;
pub(crate) use crate::ops::resume::LaterChanges;
use crate::ops::retention::trash::{self, Operation, OperationKind};

/// An operation in the trash, and what [`Archive::undo`] would put back.
pub(crate) struct UndoPlan {
    pub operation: Operation,
    /// The sessions that were removed, or the one whose code was rewound.
    pub sessions: Vec<SessionId>,
    pub contents: Contents,
}

/// What an operation took away.
pub(crate) enum Contents {
    /// So many sessions. Bringing them back overwrites nothing.
    Sessions(usize),
    /// The earlier state of these files of a project.
    Files(Vec<PathBuf>),
}

impl UndoPlan {
    fn of(operation: Operation) -> Result<Self> {
        let files = operation.sessions()?;
        let sessions: Vec<_> = files.into_iter().map(|(id, _)| id).collect();
        let contents = match operation.kind {
            OperationKind::Rewind => Contents::Files(resume::rewound_files(&operation)?),
            OperationKind::Prune | OperationKind::Delete => Contents::Sessions(sessions.len()),
        };
        Ok(Self {
            operation,
            sessions,
            contents,
        })
    }
}

impl Archive {
    /// All that can be undone, newest first.
    pub(crate) fn undoable(&self) -> Result<Vec<UndoPlan>> {
        let operations = trash::all(&self.home)?;
        operations.into_iter().rev().map(UndoPlan::of).collect()
    }

    /// The one operation whose id starts with `wanted`, or else the last.
    pub(crate) fn plan_undo(&self, wanted: Option<&str>) -> Result<UndoPlan> {
        let mut operations = trash::all(&self.home)?;
        let Some(wanted) = wanted else {
            return match operations.pop() {
                Some(last) => UndoPlan::of(last),
                None => Err(Error::not_found("there is nothing to undo", "")),
            };
        };
        operations.retain(|operation| operation.id().starts_with(wanted.trim()));
        let problem = format!("\"{wanted}\" is not one operation in the trash");
        let hint = "`sessions undo --list` shows them";
        match &operations[..] {
            [only] => UndoPlan::of(only.clone()),
            [] => Err(Error::not_found(problem, hint)),
            _ => Err(Error::ambiguous(problem, hint)),
        }
    }

    /// Puts back what the operation took away, and takes it out of the trash.
    pub(crate) fn undo(&self, plan: &UndoPlan, later_changes: LaterChanges) -> Result<()> {
        let home = self.home.lock()?;
        self.finish_erasing_in_files(&home)?;
        let operation = &plan.operation;
        if !operation.folder.try_exists().at(&operation.folder)? {
            return Err(Error::conflict(
                format!("{} has left the trash meanwhile", operation.id()),
                "`sessions undo --list` shows what is there",
            ));
        }
        match plan.contents {
            Contents::Sessions(_) => operation.bring_back(&home)?,
            Contents::Files(_) => resume::undo(&home, operation, later_changes)?,
        };
        Ok(())
    }

    /// Takes back a code rewind that a kill cut short. Returns whether there was one.
    pub(crate) fn undo_interrupted_rewind(&self) -> Result<bool> {
        let home = self.home.lock()?;
        resume::recover(&home)
    }
}
