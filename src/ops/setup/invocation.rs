//! The command by which agents and schedulers start this program.

use std::path::{Component, Path, PathBuf};

use crate::agents::installer::Invocation;
use crate::error::{Error, Result};
use crate::files;
use crate::home::Environment;

/// Where this process was started from.
pub struct Running {
    /// The file itself.
    pub file: PathBuf,
    /// What the shell called it, which may be a link.
    pub name: PathBuf,
}

/// How to start the running program so that it uses the archive at `database`.
pub fn find_invocation(
    running: &Running,
    database: &Path,
    environment: &Environment,
) -> Invocation {
    let folder = files::folder_of(database);
    let is_default = environment
        .user_home()
        .is_some_and(|home| home.join(".local/share/sessions") == folder);
    Invocation {
        program: lasting_path(running, environment),
        home: (!is_default).then(|| folder.to_owned()),
    }
}

/// A package manager's link outlives the versioned file that it points to.
fn lasting_path(running: &Running, environment: &Environment) -> PathBuf {
    let file = files::real_path(&running.file);
    let search_path = environment.variable("PATH");
    let on_path = which::which_in_all("sessions", search_path, &environment.cwd);
    let as_called = environment.cwd.join(&running.name);
    on_path
        .into_iter()
        .flatten()
        .chain([as_called.components().collect()])
        .filter(|link| !link.components().any(|part| part == Component::ParentDir))
        .filter(|link| files::real_path(link) == file)
        .find(|link| !is_temporary(link, environment) && !names_version(link))
        .unwrap_or(file)
}

/// Fails for a program that will be gone before the settings that name it.
pub fn refuse_temporary(program: &Path, environment: &Environment) -> Result<()> {
    let program = &files::real_path(program);
    if !is_temporary(program, environment) {
        return Ok(());
    }
    Err(Error::unavailable(
        format!(
            "this program lies in a temporary folder or a cache, which may be cleared at any time: {}",
            program.display()
        ),
        "nothing was changed; install it, or copy it to a folder such as ~/.local/bin, and run that",
    ))
}

/// Whether an upgrade would put the program somewhere else.
pub fn names_version(program: &Path) -> bool {
    let path = program.to_string_lossy();
    path.split(|character: char| !character.is_ascii_digit() && character != '.')
        .any(|number| number.trim_matches('.') == env!("CARGO_PKG_VERSION"))
}

fn is_temporary(program: &Path, environment: &Environment) -> bool {
    is_in_runners_cache(program)
        || temporary_folders(environment)
            .iter()
            .any(|folder| program.starts_with(folder))
}

/// The folders that `npx`, `uvx`, `pnpm dlx`, `bunx` and `pipx run` make, wherever their caches
/// are.
fn is_in_runners_cache(program: &Path) -> bool {
    const FOLDERS: [&str; 6] = [
        "/_npx/",
        "/archive-v0/",
        "/pnpm/dlx/",
        "/bunx-",
        "/pipx/.cache/",
        "/pipx/Cache/",
    ];
    let path = program.to_string_lossy().replace('\\', "/");
    FOLDERS.iter().any(|folder| path.contains(folder))
}

fn temporary_folders(environment: &Environment) -> Vec<PathBuf> {
    const VARIABLES: [&str; 5] = [
        "TMPDIR",
        "TEMP",
        "XDG_CACHE_HOME",
        "XDG_RUNTIME_DIR",
        "UV_CACHE_DIR",
    ];
    let user_home = environment.user_home().unwrap_or_default();
    let mut folders = vec![PathBuf::from("/tmp"), PathBuf::from("/var/tmp")];
    folders.extend([".cache", "Library/Caches"].map(|below| user_home.join(below)));
    let named = VARIABLES.map(|name| environment.variable(name));
    folders.extend(named.into_iter().flatten().map(PathBuf::from));
    let real_folders = Vec::from_iter(folders.iter().map(|folder| files::real_path(folder)));
    folders.extend(real_folders);
    // Where the user's home is itself temporary, the settings go when the program does.
    let real_home = files::real_path(&user_home);
    folders.retain(|folder| !real_home.starts_with(files::real_path(folder)));
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_home(home: &str) -> Environment {
        let variables = ["HOME", "USERPROFILE"].map(|name| (name.into(), home.into()));
        Environment {
            variables: variables.into(),
            ..Environment::default()
        }
    }

    #[test]
    fn caches_are_temporary_and_installations_are_not() {
        let environment = at_home("/home/dev");
        for program in [
            "/home/dev/.npm/_npx/5e1f/node_modules/sessiondb-linux-x64/bin/sessions",
            "/data/uv/archive-v0/Xy3/bin/sessions",
            "/home/dev/.local/pipx/.cache/9a/bin/sessions",
            "/home/dev/.cache/pipx/9a/bin/sessions",
            "/home/dev/Library/Caches/pipx/9a/bin/sessions",
            "/tmp/unpacked/sessions",
            r"C:\Users\dev\AppData\Local\npm-cache\_npx\5e1f\sessions.exe",
        ] {
            assert!(is_temporary(program.as_ref(), &environment), "{program}");
        }
        for program in [
            "/home/dev/.cargo/bin/sessions",
            "/home/dev/.local/share/uv/tools/sessiondb/bin/sessions",
            "/usr/lib/node_modules/sessiondb-linux-x64/bin/sessions",
            "/tmpfs/bin/sessions",
            "/home/dlx/bin/sessions",
        ] {
            assert!(!is_temporary(program.as_ref(), &environment), "{program}");
        }
        let beside_home = Path::new("/tmp/trial/bin/sessions");
        assert!(!is_temporary(beside_home, &at_home("/tmp/trial/home")));
    }
}
