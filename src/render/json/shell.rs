//! What `commands` and `fix` print.

use serde::Serialize;

use super::SessionJson;
use crate::archive::shell::{Deed, Fix, FixStep, PastRun};
use crate::model::{SessionId, Timestamp};
use crate::render::diff;
use crate::text::Redactor;

#[derive(Serialize)]
pub struct RunJson<'a> {
    id: SessionId,
    message: u32,
    time: Timestamp,
    command: &'a str,
    cwd: Option<&'a str>,
    failed: Option<bool>,
}

/// A session, with a failure in it and what followed.
#[derive(Serialize)]
pub struct FixJson<'a> {
    #[serde(flatten)]
    session: SessionJson,
    message: u32,
    time: Timestamp,
    command: &'a str,
    error: &'a str,
    steps: Vec<StepJson<'a>>,
    resolved: bool,
}

#[derive(Serialize)]
struct StepJson<'a> {
    message: u32,
    time: Timestamp,
    #[serde(flatten)]
    deed: DeedJson<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum DeedJson<'a> {
    Command {
        command: &'a str,
        failed: Option<bool>,
    },
    Edit {
        files: &'a [String],
        diff: String,
    },
}

impl<'a> RunJson<'a> {
    pub fn of(past: &'a PastRun) -> Self {
        Self {
            id: past.session,
            message: past.run.message,
            time: past.run.time,
            command: &past.run.command,
            cwd: past.run.cwd.as_deref(),
            failed: past.run.failed,
        }
    }
}

impl<'a> FixJson<'a> {
    pub fn of(fix: &'a Fix) -> Self {
        let step = |step| StepJson::of(step, fix.session.folder());
        Self {
            session: SessionJson::of(&fix.session),
            message: fix.message,
            time: fix.time,
            command: &fix.command,
            error: &fix.error,
            steps: fix.steps.iter().map(step).collect(),
            resolved: fix.is_resolved,
        }
    }
}

impl<'a> StepJson<'a> {
    fn of(step: &'a FixStep, folder: Option<&str>) -> Self {
        let deed = match &step.deed {
            Deed::Ran { command, failed } => DeedJson::Command {
                command,
                failed: *failed,
            },
            Deed::Edited { paths, edits } => DeedJson::Edit {
                files: paths,
                diff: diff(edits, folder, &Redactor::verbatim()),
            },
        };
        Self {
            message: step.message,
            time: step.time,
            deed,
        }
    }
}
