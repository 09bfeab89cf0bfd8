//! Wiring this program into agents.
//!
//! These functions need to know only where the archive would be. They never create it,
//! and take no lock, since they change nothing but the agents' settings.

use std::path::Path;

use super::catching_up::AutoImport;
use super::opening::Location;
use super::{Archive, Environment};
use crate::agents;
pub(crate) use crate::agents::installer::{Change, Invocation};
use crate::error::Result;
use crate::model::Agent;
pub(crate) use crate::ops::setup::Request as SetupRequest;
use crate::ops::setup::{self, Edit};
use crate::text::Redactor;

/// The changes to an agent's settings files.
pub(crate) struct SetupPlan {
    edits: Vec<Edit>,
    /// What the user must still do in the agent, once the plan is applied.
    pub next_step: Option<&'static str>,
}

impl SetupPlan {
    /// A unified diff for each file that changes. The lines around a change may hold the user's
    /// keys, so secrets are masked.
    pub fn diffs(&self) -> Vec<String> {
        let redactor = Redactor::masking();
        let masked_diff = |edit: &Edit| redactor.filter(&edit.diff()).to_string();
        self.edits.iter().map(masked_diff).collect()
    }
}

impl Archive {
    /// How other programs start the one at `running`, so that it uses the archive at `location`.
    pub(crate) fn invocation(
        running: &Path,
        location: &Location,
        environment: &Environment,
    ) -> Invocation {
        setup::find_invocation(running, &location.database, environment)
    }

    /// Lines for cron that import regularly, back up into the folder `backups`, and sync with the
    /// remote that the archive at `location` used last, if there is one.
    pub(crate) fn crontab(
        invocation: &Invocation,
        backups: &Path,
        location: &Location,
        environment: &Environment,
    ) -> Result<String> {
        let mut remote = None;
        let mut is_in_team = false;
        if location.database.exists() {
            let archive = Self::open_at(location, environment, AutoImport::Off)?;
            remote = archive.last_remote()?;
            is_in_team = archive.is_in_team()?;
        }
        Ok(setup::crontab(
            invocation,
            &environment.resolve(backups),
            remote.as_deref(),
            is_in_team,
        ))
    }

    pub(crate) fn plan_setup(
        request: &SetupRequest,
        environment: &Environment,
    ) -> Result<SetupPlan> {
        let next_step = match request.change {
            Change::Install => step_after_installing(request.agent),
            Change::Remove => None,
        };
        let edits = setup::plan(request, environment)?;
        Ok(SetupPlan { edits, next_step })
    }

    pub(crate) fn apply_setup(plan: &SetupPlan) -> Result<()> {
        plan.edits.iter().try_for_each(Edit::check)?;
        plan.edits.iter().try_for_each(Edit::apply)
    }
}

fn step_after_installing(agent: Agent) -> Option<&'static str> {
    agents::installer(agent)?.next_step()
}
