//! Where a session goes on: the agent's root, and the folder that it runs in.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::agents;
use crate::error::{Error, Result};
use crate::home::project::Project;
use crate::home::{Environment, Home};
use crate::model::{Agent, Header, Session};
use crate::ops::import::known_roots;
use crate::platform::Platform;
use crate::search;

pub struct Root {
    pub path: PathBuf,
    /// What makes the agent look there, where it would not by itself.
    pub variable: Option<(&'static str, OsString)>,
}

/// The root that `session` came from if this machine has it, since that may be another account's.
/// Otherwise it is the one that the agent uses by itself.
pub fn root(
    home: &Home,
    environment: &Environment,
    agent: Agent,
    session: &Session,
) -> Result<Root> {
    let Some(place) = agents::place(agent) else {
        let problem = format!("{} has no folder to put a session in", agent.product());
        return Err(Error::invalid(problem, "export it instead"));
    };
    let user_home = environment.user_home();
    let roots = place.roots(user_home.as_deref(), &|name| environment.variable(name));
    let usual = roots.into_iter().next();

    let known = known_roots(home, environment)?;
    if let Some(recorded) = session.header.root.as_ref().map(PathBuf::from)
        && Some(&recorded) != usual.as_ref()
        && recorded.is_dir()
        && known.contains(&(agent, recorded.clone()))
    {
        return Ok(Root {
            variable: place.variable_for(&recorded),
            path: recorded,
        });
    }
    let Some(path) = usual else {
        let hint = "set it, so that the agent's folder can be found";
        let problem = format!("{} is not set", Platform::CURRENT.home_variable());
        return Err(Error::unavailable(problem, hint));
    };
    Ok(Root {
        path,
        variable: None,
    })
}

/// The folder that the user gave, else the session's own, else the same place in a clone of its
/// repository.
pub fn folder(
    home: &Home,
    environment: &Environment,
    session: &Session,
    given: Option<&Path>,
) -> Result<PathBuf> {
    if let Some(given) = given {
        let folder = environment.resolve(given);
        if !folder.is_dir() {
            let problem = format!("{} is not a folder", folder.display());
            return Err(Error::not_found(problem, ""));
        }
        return Ok(folder);
    }
    if session.is_foreign() {
        let id = session.id();
        return Err(Error::conflict(
            format!("{id} was imported from elsewhere, so its folder is not trusted"),
            "name a folder with --cwd DIR, or import it with --mine if it is yours",
        ));
    }
    let Some(cwd) = session.header.cwd.as_deref().map(Path::new) else {
        return Ok(environment.cwd.clone());
    };
    if cwd.is_absolute() && cwd.is_dir() {
        return Ok(cwd.into());
    }
    let Some(clone) = find_clone(home, environment, session)? else {
        return Err(Error::not_found(
            format!("its folder {} is gone", cwd.display()),
            "say where the project is now with --cwd DIR",
        ));
    };
    let below = session
        .project()
        .and_then(|project| cwd.strip_prefix(project).ok());
    match below.map(|below| clone.join(below)) {
        // Collecting the components drops the slash that joining an empty path leaves.
        Some(same_place) if same_place.is_dir() => Ok(same_place.components().collect()),
        _ => Ok(clone),
    }
}

/// The root of a clone of the session's repository: the current project, or any in the archive.
fn find_clone(
    home: &Home,
    environment: &Environment,
    session: &Session,
) -> Result<Option<PathBuf>> {
    let db = home.store.connection()?;
    let user_home = environment.user_home();
    let current = Project::of(&environment.cwd, user_home.as_deref());
    let other_folders = search::project::filter(&db, &current)?.other_folders;
    if session
        .project()
        .is_some_and(|own| other_folders.iter().any(|other| other == own))
    {
        return Ok(Some(current.root));
    }
    let known = db.projects()?;
    let known = known
        .iter()
        .map(|folder| Project::of(Path::new(folder), user_home.as_deref()));
    let clone = std::iter::once(current)
        .chain(known)
        .find(|project| project.remote.is_some() && project.remote == session.header.remote);
    Ok(clone.map(|project| project.root))
}

/// Moves a session to another folder, and so perhaps to another project.
pub fn relocate(header: &mut Header, cwd: &Path, environment: &Environment) {
    let project = Project::of(cwd, environment.user_home().as_deref());
    let cwd = cwd.to_string_lossy().into_owned();
    let previous = header.cwd.replace(cwd.clone());
    header.folders.extend(previous);
    header.folders.insert(cwd);
    header.project = Some(project.root.to_string_lossy().into());
    if project.remote.is_some() {
        header.remote = project.remote;
    }
}
