//! What `resume --print` and `restore` print.

use serde::Serialize;

use crate::archive::restore::RestorePlan;
use crate::archive::resume::Launch;
use crate::model::SessionId;

/// How to start the agent on a session.
#[derive(Serialize)]
pub struct ResumeCommand {
    id: SessionId,
    cwd: String,
    command: Vec<String>,
}

impl ResumeCommand {
    pub fn new(id: SessionId, launch: &Launch) -> Self {
        Self {
            id,
            cwd: launch.cwd.to_string_lossy().into_owned(),
            command: launch.words.clone(),
        }
    }
}

/// What a restore does about one file, or one session in an agent's database.
#[derive(Serialize)]
pub struct RestoreStep {
    pub step: &'static str,
    /// For a session in a database, its agent and that agent's id for it.
    pub path: String,
}

impl RestoreStep {
    pub fn all(plan: &RestorePlan) -> Vec<Self> {
        let files = plan.files().map(|entry| Self {
            step: entry.step.into(),
            path: entry.path.display().to_string(),
        });
        let rows = plan.in_databases().map(|session| Self {
            step: "database",
            path: format!("{} {}", session.agent(), session.native_id()),
        });
        files.chain(rows).collect()
    }
}
