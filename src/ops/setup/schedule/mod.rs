//! The regular imports, syncs and backups, in the language of each system's scheduler.

mod cron;
mod cron_jobs;
mod crontab;
mod jobs;
mod launchd;
mod systemd;
mod windows;

use crate::agents::installer::Change;
use crate::platform::Platform;
pub use crontab::CrontabEdit;
pub use jobs::Schedule;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheduler {
    Cron,
    Launchd,
    Systemd,
    /// The Task Scheduler.
    Windows,
}

impl Scheduler {
    /// The one that suits a machine.
    pub fn usual(platform: Platform, has_program: impl Fn(&str) -> bool) -> Self {
        match platform {
            // Unlike cron, it makes up for a job that fell into the machine's sleep.
            Platform::MacOs => Self::Launchd,
            Platform::Windows => Self::Windows,
            _ if !has_program("crontab") && has_program("systemctl") => Self::Systemd,
            _ => Self::Cron,
        }
    }

    /// The one that `setup cron` writes for. Scripts count on its lines wherever cron is or could
    /// be installed.
    pub fn nearest_to_cron(platform: Platform, has_program: impl Fn(&str) -> bool) -> Self {
        match Self::usual(platform, &has_program) {
            Self::Systemd => Self::Cron,
            _ if has_program("crontab") => Self::Cron,
            usual => usual,
        }
    }

    /// For cron, the lines to add or remove. For the others, a script that does so.
    pub fn text(self, schedule: &Schedule, change: Change) -> String {
        let lines = match (self, change) {
            (Self::Cron, _) => cron::lines(schedule),
            (Self::Launchd, Change::Install) => launchd::installation(schedule),
            (Self::Launchd, Change::Remove) => launchd::removal(schedule),
            (Self::Systemd, Change::Install) => systemd::installation(schedule),
            (Self::Systemd, Change::Remove) => systemd::removal(schedule),
            (Self::Windows, Change::Install) => windows::installation(schedule),
            (Self::Windows, Change::Remove) => windows::removal(schedule),
        };
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::Platform;
    use super::Scheduler::{self, *};

    #[test]
    fn each_system_gets_a_scheduler_that_it_has() {
        let cases: [(_, &[&str], _, _); 6] = [
            (Platform::Linux, &["crontab", "systemctl"], Cron, Cron),
            (Platform::Linux, &["systemctl"], Systemd, Cron),
            (Platform::Linux, &[], Cron, Cron),
            (Platform::MacOs, &["crontab"], Launchd, Cron),
            (Platform::MacOs, &[], Launchd, Launchd),
            (Platform::Windows, &[], Windows, Windows),
        ];
        for (platform, programs, usual, nearest_to_cron) in cases {
            let has_program = |name: &str| programs.contains(&name);
            assert_eq!(Scheduler::usual(platform, has_program), usual);
            assert_eq!(
                Scheduler::nearest_to_cron(platform, has_program),
                nearest_to_cron
            );
        }
    }
}
