//! Wiring this program into agents and schedulers.
//!
//! These functions need to know only where the archive would be. They never create it,
//! and take no lock, since they change nothing but their settings.

use std::path::Path;

use super::catching_up::AutoImport;
use super::opening::Location;
use super::{Archive, Environment};
use crate::agents;
pub(crate) use crate::agents::installer::{Change, Invocation};
use crate::error::Result;
use crate::model::Agent;
pub(crate) use crate::ops::setup::schedule::{CrontabEdit, Schedule, Scheduler};
use crate::ops::setup::{self, Edit};
pub(crate) use crate::ops::setup::{Request as SetupRequest, Running};
use crate::text::Redactor;

/// The changes to an agent's settings files.
pub(crate) struct SetupPlan {
    edits: Vec<Edit>,
    /// What the user must still do in the agent, once the plan is applied.
    pub next_step: Option<&'static str>,
}

impl SetupPlan {
    pub fn files(&self) -> Vec<&Path> {
        self.edits.iter().map(Edit::path).collect()
    }

    /// A unified diff for each file that changes. The lines around a change may hold the user's
    /// keys, so secrets are masked.
    pub fn diffs(&self) -> Vec<String> {
        let redactor = Redactor::masking();
        let masked_diff = |edit: &Edit| redactor.filter(&edit.diff()).to_string();
        self.edits.iter().map(masked_diff).collect()
    }
}

impl Archive {
    /// How other programs start the running one, so that it uses the archive at `location`. Fails
    /// if new settings would name a program that will soon be gone.
    pub(crate) fn invocation(
        running: &Running,
        change: Change,
        location: &Location,
        environment: &Environment,
    ) -> Result<Invocation> {
        let invocation = setup::find_invocation(running, &location.database, environment);
        if change == Change::Install {
            setup::refuse_temporary(&invocation.program, environment)?;
        }
        Ok(invocation)
    }

    /// Whether an upgrade would put the program somewhere else.
    pub(crate) fn moves_with_upgrade(invocation: &Invocation) -> bool {
        setup::names_version(&invocation.program)
    }

    /// The agents on this machine that can be set up.
    pub(crate) fn installed_agents(environment: &Environment) -> Vec<Agent> {
        let is_installed = |agent: &Agent| setup::is_installed(*agent, environment);
        agents::installable().filter(is_installed).collect()
    }

    /// Jobs that import regularly, back up into the folder `backups`, and reach the remote and the
    /// team of the archive at `location`, if it has any.
    pub(crate) fn schedule<'a>(
        invocation: &'a Invocation,
        backups: &Path,
        location: &Location,
        environment: &Environment,
    ) -> Result<Schedule<'a>> {
        let mut remote = None;
        let mut is_in_team = false;
        // A plan must not migrate an older archive, which has neither in any case.
        if location.has_current_format()? {
            let archive = Self::open_at(location, environment, AutoImport::Off)?;
            remote = archive.last_remote()?;
            is_in_team = archive.is_in_team()?;
        }
        let backups = environment.resolve(backups);
        Schedule::new(invocation, &backups, remote.as_deref(), is_in_team)
    }

    pub(crate) fn plan_crontab(
        schedule: &Schedule,
        change: Change,
        environment: &Environment,
    ) -> Result<CrontabEdit> {
        CrontabEdit::plan(schedule, change, environment)
    }

    pub(crate) fn apply_crontab(edit: &CrontabEdit) -> Result<()> {
        edit.apply()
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
