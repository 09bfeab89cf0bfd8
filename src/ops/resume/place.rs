//! Where a session goes on: the agent's root, and the folder that it runs in.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::agents;
use crate::error::{Error, Result};
use crate::home::project::Project;
use crate::home::{Environment, Home};
use crate::model::{Agent, Session};
use crate::ops::import::known_roots;

pub struct Root {
    pub path: PathBuf,
    /// What makes the agent look there, where it would not by itself.
    pub variable: Option<(&'static str, OsString)>,
}

/// The root that `session` came from if this machine has it, since that may be another account's; else the agent's own.
pub fn root(
    home: &Home,
    environment: &Environment,
    agent: Agent,
    session: &Session,
) -> Result<Root> {
    let place = agents::place(agent);
    let place = place.ok_or_else(|| {
        Error::invalid(
            format!("{} has no folder to put a session in", agent.product()),
            "export it instead",
        )
    })?;
    let usual = place
        .roots(environment.user_home().as_deref(), &|name| {
            environment.variable(name)
        })
        .into_iter()
        .next();
    let known = known_roots(home, environment)?;
    let recorded = session
        .header
        .root
        .as_ref()
        .map(PathBuf::from)
        .filter(|root| root.is_dir() && known.contains(&(agent, root.clone())));
    let path = recorded.or(usual.clone()).ok_or_else(|| {
        Error::unavailable(
            "HOME is not set",
            "set it, so that the agent's folder can be found",
        )
    })?;
    let pointing = |(name, below): &(&'static str, &str)| {
        let value = if below.is_empty() {
            Some(&*path)
        } else {
            path.parent().filter(|_| path.ends_with(below))
        };
        // `OPENCODE_DB` names a file, and a root is a folder.
        Some((*name, value.filter(|_| !name.ends_with("_DB"))?.into()))
    };
    Ok(Root {
        variable: place
            .overrides
            .iter()
            .find_map(pointing)
            .filter(|_| Some(&path) != usual.as_ref()),
        path,
    })
}

/// The folder that the user gave, else the session's own, else the same place in a clone of its repository.
pub fn folder(
    home: &Home,
    environment: &Environment,
    session: &Session,
    given: Option<&Path>,
) -> Result<PathBuf> {
    if let Some(given) = given.map(|given| environment.resolve(given)) {
        return if given.is_dir() {
            Ok(given)
        } else {
            Err(Error::not_found(
                format!("{} is not a folder", given.display()),
                "",
            ))
        };
    }
    if session.is_foreign() {
        let problem = format!(
            "{} was imported from elsewhere, so its folder is not trusted",
            session.id()
        );
        return Err(Error::conflict(
            problem,
            "name a folder with --cwd DIR, or import it with --mine if it is yours",
        ));
    }
    let Some(cwd) = session.header.cwd.as_deref().map(Path::new) else {
        return Ok(environment.cwd.clone());
    };
    if cwd.is_absolute() && cwd.is_dir() {
        return Ok(cwd.into());
    }
    let below = session
        .project()
        .and_then(|project| cwd.strip_prefix(project).ok())
        .unwrap_or(Path::new(""));
    let known = home
        .store
        .connection()?
        .projects()?
        .into_iter()
        .map(PathBuf::from);
    let mut projects = [environment.cwd.clone()]
        .into_iter()
        .chain(known)
        .map(|folder| Project::of(&folder, environment.user_home().as_deref()));
    match projects
        .find(|project| project.remote.is_some() && project.remote == session.header.remote)
    {
        Some(clone) if clone.root.join(below).is_dir() => {
            Ok(clone.root.join(below).components().collect())
        }
        Some(clone) => Ok(clone.root),
        None => Err(Error::not_found(
            format!("its folder {} is gone", cwd.display()),
            "say where the project is now with --cwd DIR",
        )),
    }
}
