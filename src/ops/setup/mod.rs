//! Plans the edits that wire this program into an agent, or take it out again. The user's own
//! settings stay as they are. Each agent's installer says which entries are ours.

mod edit;
mod entries;
mod invocation;
mod json;
pub mod schedule;
mod shell;

use std::path::PathBuf;

use crate::agents;
use crate::agents::installer::{Change, Entries, Installation, Invocation, Shell};
use crate::error::{Error, Result, choose_from};
use crate::home::Environment;
use crate::model::Agent;
pub use edit::Edit;
pub use invocation::{Running, find_invocation, names_version, refuse_temporary};

/// What is to be done, and to which agent.
pub struct Request<'a> {
    pub agent: Agent,
    pub change: Change,
    pub invocation: &'a Invocation,
}

/// The files that would change.
pub fn plan(request: &Request, environment: &Environment) -> Result<Vec<Edit>> {
    let agent = request.agent;
    let installer = agents::installer(agent).ok_or_else(|| {
        let choices: Vec<_> = agents::installable().collect();
        Error::invalid(
            format!("{} cannot be set up", agent.product()),
            choose_from(&choices),
        )
    })?;
    let user_home = environment
        .user_home()
        .ok_or_else(|| Error::unavailable("there is no home folder", "set HOME"))?;
    let variable = |name: &str| environment.variable(name);
    let roots = roots(agent, environment);
    let installation = Installation {
        invocation: request.invocation,
        root: roots.first().unwrap_or(&user_home),
        user_home: &user_home,
        variable: &variable,
    };
    let shell = if cfg!(windows) {
        installer.windows_shell()
    } else {
        Shell::Posix
    };
    let mut edits = Vec::new();
    for file in installer.settings(&installation) {
        let edit = Edit::plan(file.path, |text| match &file.entries {
            Entries::Json(entries) => entries::edit(
                text,
                entries,
                agent,
                shell,
                request.invocation,
                request.change,
            ),
            Entries::Text(edit_text) => edit_text(text, request.invocation, request.change),
        })?;
        edits.extend(edit);
    }
    Ok(edits)
}

/// Whether the agent has left a folder on this machine, or can be started.
pub fn is_installed(agent: Agent, environment: &Environment) -> bool {
    let executable = agents::descriptor(agent).and_then(|descriptor| descriptor.executable);
    roots(agent, environment).iter().any(|root| root.exists())
        || executable.is_some_and(|name| environment.find_program(name).is_some())
}

fn roots(agent: Agent, environment: &Environment) -> Vec<PathBuf> {
    let user_home = environment.user_home();
    let variable = |name: &str| environment.variable(name);
    let place = agents::place(agent);
    place.map_or_else(Vec::new, |place| {
        place.roots(user_home.as_deref(), &variable)
    })
}
