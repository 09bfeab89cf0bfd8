//! The command by which agents and cron start this program.

use std::path::Path;

use super::shell;
use crate::agents::installer::{Invocation, Shell};
use crate::files;
use crate::home::Environment;

/// How to start the program at `running` so that it uses the archive at `database`.
pub fn find_invocation(running: &Path, database: &Path, environment: &Environment) -> Invocation {
    // A package manager's link outlives the versioned file that it points to.
    let on_path = which::which_in("sessions", environment.variable("PATH"), &environment.cwd);
    let program = match on_path {
        Ok(link) if files::real_path(&link) == files::real_path(running) => link,
        _ => running.to_owned(),
    };
    let folder = files::folder_of(database);
    let is_default = environment
        .user_home()
        .is_some_and(|home| home.join(".local/share/sessions") == folder);
    let home = if is_default {
        None
    } else {
        Some(folder.to_owned())
    };
    Invocation { program, home }
}

/// Lines for cron that import every hour and back up every week, and with a `remote` sync too.
pub fn crontab(
    invocation: &Invocation,
    backups: &Path,
    remote: Option<&str>,
    is_in_team: bool,
) -> String {
    let program = shell::start(Shell::Posix, invocation);
    let mut lines = vec![format!("17 * * * * {program} import --quiet")];
    if let Some(remote) = remote {
        // By name, so that a later sync with another remote does not redirect the job.
        let remote = quoted(Path::new(remote));
        lines.push(format!("27 * * * * {program} sync {remote} --quiet"));
    }
    if is_in_team {
        lines.push(format!("37 * * * * {program} team push --quiet"));
    }
    let backups = quoted(backups);
    lines.push(format!(
        "43 12 * * 1 {program} backup {backups} --keep 8 --quiet"
    ));
    // To cron, a bare % is a new line.
    lines.join("\n").replace('%', "\\%")
}

fn quoted(path: &Path) -> String {
    shell::quoted(Shell::Posix, path)
}
