//! What is common to setting up an agent and a schedule.

use std::path::Path;

use crate::archive::Archive;
use crate::archive::setup::{Change, Invocation, Running, Schedule, SetupPlan, SetupRequest};
use crate::cli::app::App;
use crate::cli::console::warn;
use crate::error::{At, Result};
use crate::model::Agent;

pub struct Wiring<'a> {
    pub app: &'a App,
    pub change: Change,
    invocation: Invocation,
    backups: &'a Path,
}

impl<'a> Wiring<'a> {
    pub fn new(app: &'a App, change: Change, backups: &'a Path) -> Result<Self> {
        let running = Running {
            file: std::env::current_exe().at("sessions")?,
            name: std::env::args_os().next().unwrap_or_default().into(),
        };
        let invocation = Archive::invocation(&running, change, &app.location()?, &app.environment)?;
        if change == Change::Install && Archive::moves_with_upgrade(&invocation) {
            warn(format!(
                "{} names this version, so run `sessions setup` again after an upgrade, \
                 or first link it from a folder on your PATH",
                invocation.program.display()
            ));
        }
        Ok(Self {
            app,
            change,
            invocation,
            backups,
        })
    }

    pub fn plan(&self, agent: Agent) -> Result<SetupPlan> {
        let request = SetupRequest {
            agent,
            change: self.change,
            invocation: &self.invocation,
        };
        Archive::plan_setup(&request, &self.app.environment)
    }

    pub fn schedule(&self) -> Result<Schedule<'_>> {
        let app = self.app;
        Archive::schedule(
            &self.invocation,
            self.backups,
            &app.location()?,
            &app.environment,
        )
    }

    /// What is said where nothing is left to change.
    pub fn unchanged_state(&self) -> &'static str {
        match self.change {
            Change::Install => "already set up",
            Change::Remove => "not set up",
        }
    }

    pub fn has_program(&self, name: &str) -> bool {
        self.app.environment.find_program(name).is_some()
    }
}
