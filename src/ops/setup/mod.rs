//! Plans the edits that wire this program into an agent, or take it out again. The user's own
//! settings stay as they are. Each agent's installer says which entries are ours.

mod edit;
mod entries;
mod invocation;
mod json;
mod shell;

use crate::agents;
use crate::agents::installer::{Change, Entries, Installation, Invocation, Shell};
use crate::error::{Error, Result, choose_from};
use crate::home::Environment;
use crate::model::Agent;
pub use edit::Edit;
pub use invocation::{crontab, find_invocation};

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
    let roots = match agents::place(agent) {
        Some(place) => place.roots(Some(&user_home), &variable),
        None => Vec::new(),
    };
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
