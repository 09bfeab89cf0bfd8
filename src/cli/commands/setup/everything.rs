//! `sessions setup` alone: every agent that is installed, and the schedule.

use super::wiring::Wiring;
use super::{agent, schedule};
use crate::archive::Archive;
use crate::archive::setup::{Change, CrontabEdit, Scheduler, SetupPlan};
use crate::cli::app::App;
use crate::cli::commands::import::catch_up_fully;
use crate::cli::consent::Consent;
use crate::cli::console::{note, warn};
use crate::error::{Error, Result};
use crate::model::Agent;
use crate::platform::Platform;
use crate::render::human::{self, count};

pub fn offer(wiring: &Wiring, consent: Consent) -> Result<()> {
    let app = wiring.app;
    let mut failures = Failures::default();
    let agents = plan_agents(wiring, &mut failures)?;
    let scheduler = Scheduler::usual(Platform::CURRENT, |name| wiring.has_program(name));
    let edits_crontab = scheduler == Scheduler::Cron && wiring.has_program("crontab");
    let crontab = if edits_crontab {
        failures.note(plan_crontab(wiring)).flatten()
    } else {
        None
    };

    let question = format!("Change the settings of {}?", count(agents.len(), "agent"));
    if !agents.is_empty() && consent.accepts_offer(app, &question)? {
        for (agent, plan) in &agents {
            failures.note(agent::apply(*agent, plan));
        }
    }
    if let Some(edit) = crontab
        && consent.accepts_offer(app, "Change your crontab?")?
        && failures.note(Archive::apply_crontab(&edit)).is_some()
    {
        note("Done. `crontab -l` shows the schedule.");
    }
    if !edits_crontab {
        note("\nThe schedule, an hourly import and a weekly backup, is left to you.");
        schedule::print(wiring, scheduler)?;
    }
    if consent.dry_run {
        note("Dry run: nothing was changed.");
    } else if wiring.change == Change::Install {
        failures.note(import_once(app));
    }
    failures.into_result()
}

/// A scheduled job has none of the variables that move an agent's folder, so the archive must have
/// seen those folders before.
fn import_once(app: &App) -> Result<()> {
    let archive = app.writable_archive()?;
    let is_first_run = app.is_first_run();
    catch_up_fully(archive)?;
    if is_first_run && let Some(findings) = app.findings()? {
        note(format!("\n{findings}"));
    }
    Ok(())
}

/// Shows what would change for each agent, and returns those for which that is anything.
fn plan_agents(wiring: &Wiring, failures: &mut Failures) -> Result<Vec<(Agent, SetupPlan)>> {
    let app = wiring.app;
    let installed = Archive::installed_agents(&app.environment);
    app.console.line(match wiring.change {
        _ if installed.is_empty() => "No agent that can be set up is installed.",
        Change::Install => {
            "Let each agent search its past and, where it has hooks, archive each turn:"
        }
        Change::Remove => "Take our server and hooks out of each agent:",
    })?;
    let mut plans = Vec::new();
    for agent in installed {
        let Some(plan) = failures.note(wiring.plan(agent)) else {
            continue;
        };
        let files = plan.files().into_iter();
        let files = Vec::from_iter(files.map(|file| human::path(file, &app.environment)));
        let what = if files.is_empty() {
            wiring.unchanged_state().into()
        } else {
            plans.push((agent, plan));
            files.join(", ")
        };
        app.console
            .line(format!("  {:16} {what}", agent.product()))?;
    }
    if !plans.is_empty() {
        let removal = match wiring.change {
            Change::Install => "",
            Change::Remove => " --remove",
        };
        app.console.line(format!(
            "Your other settings stay. `sessions setup AGENT{removal} --dry-run` shows each change."
        ))?;
    }
    Ok(plans)
}

/// Shows what would change in the crontab.
fn plan_crontab(wiring: &Wiring) -> Result<Option<CrontabEdit>> {
    let app = wiring.app;
    let edit = Archive::plan_crontab(&wiring.schedule()?, wiring.change, &app.environment)?;
    let mut lines = edit.lines();
    if lines.is_empty() {
        lines.push(wiring.unchanged_state().into());
    }
    app.console.line(format!(
        "\nRegular imports and backups, in your crontab:\n  {}\n",
        lines.join("\n  ")
    ))?;
    Ok(edit.changes_anything().then_some(edit))
}

/// One agent's broken settings do not keep the others from being set up.
#[derive(Default)]
struct Failures(usize);

impl Failures {
    fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        if let Err(error) = &outcome {
            warn(error.with_hint());
            self.0 += 1;
        }
        outcome.ok()
    }

    fn into_result(self) -> Result<()> {
        match self.0 {
            0 => Ok(()),
            failed => Err(Error::invalid(
                format!("{} failed", count(failed, "step")),
                "see the warnings above",
            )),
        }
    }
}
