//! `sessions setup cron`.

use super::wiring::Wiring;
use crate::archive::setup::{Change, Scheduler};
use crate::cli::console::note;
use crate::error::Result;
use crate::platform::Platform;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum SchedulerName {
    Cron,
    Launchd,
    Systemd,
    Windows,
}

impl From<SchedulerName> for Scheduler {
    fn from(name: SchedulerName) -> Self {
        match name {
            SchedulerName::Cron => Self::Cron,
            SchedulerName::Launchd => Self::Launchd,
            SchedulerName::Systemd => Self::Systemd,
            SchedulerName::Windows => Self::Windows,
        }
    }
}

pub fn print_chosen(wiring: &Wiring, chosen: Option<SchedulerName>) -> Result<()> {
    if let Some(name) = chosen {
        return print(wiring, name.into());
    }
    let has_program = |name: &str| wiring.has_program(name);
    print(
        wiring,
        Scheduler::nearest_to_cron(Platform::CURRENT, has_program),
    )?;
    if Scheduler::usual(Platform::CURRENT, has_program) == Scheduler::Systemd {
        note("Cron is not installed here. `--scheduler systemd` prints timers instead.");
    }
    Ok(())
}

pub fn print(wiring: &Wiring, scheduler: Scheduler) -> Result<()> {
    let text = scheduler.text(&wiring.schedule()?, wiring.change);
    note(match (scheduler, wiring.change) {
        (Scheduler::Cron, Change::Install) => "Add these lines with `crontab -e`:",
        (Scheduler::Cron, Change::Remove) => "Remove these lines with `crontab -e`:",
        (Scheduler::Launchd, _) => "Run this in a shell, for launchd:",
        (Scheduler::Systemd, _) => "Run this in a shell, for systemd:",
        (Scheduler::Windows, _) => "Run this in PowerShell, for the Task Scheduler:",
    });
    wiring.app.console.line(text)
}
