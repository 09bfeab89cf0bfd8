//! Going on with a session in its agent, for `resume`, the shortcuts and the picker.

use std::process::Command;

use super::event::print_snapshot;
use crate::archive::resume::{Prepared, ResumeOptions, Starter};
use crate::cli::app::App;
use crate::cli::console::note;
use crate::error::{At, Result};
use crate::model::Session;
use crate::reader::GoOn;
use crate::render::human::count;
use crate::render::json::resume::ResumeCommand;

/// Carries out what was chosen in the reader or the picker.
pub fn go_on(app: &App, how: GoOn, options: &ResumeOptions) -> Result<()> {
    let session = match how {
        GoOn::Resume(session) => session,
        GoOn::Fork(parent, last) => app.archive()?.fork(&parent, Some(last), None)?,
    };
    reopen(app, session, options)
}

/// Becomes the agent, prints the command that would, or prints the snapshot where there is none.
pub fn reopen(app: &App, session: Session, options: &ResumeOptions) -> Result<()> {
    let archive = app.archive()?;
    let continuation = archive.continuation_of(session, options)?;
    let session = continuation.session;
    let id = session.id().short();
    if let Some(parent) = continuation.forked_from {
        note(format!("Going on as {id}, a fork of {}.", parent.short()));
    }
    let Some(prepared) = archive.reopen(&session, options)? else {
        note(format!(
            "{id} has no agent to open. `sessions load {id}` prints its context."
        ));
        return print_snapshot(app, &session);
    };
    note_changes(&session, &prepared);

    let launch = prepared.launch;
    match options.starter {
        Starter::User if app.globals.json => {
            let command = ResumeCommand::new(session.id(), &launch);
            app.console.json([command])
        }
        Starter::User => app
            .console
            .line(launch.to_shell(app.environment.shell_syntax())),
        Starter::ThisProcess => {
            let command = archive.command_for(&launch)?;
            archive.remove_if_throwaway();
            Err(become_agent(command)).at(session.agent().to_string())
        }
    }
}

fn note_changes(session: &Session, prepared: &Prepared) {
    if prepared.restored > 0 {
        let files = count(prepared.restored, "file");
        let product = session.agent().product();
        note(format!("Restored {files} that {product} lacked."));
    }
    if prepared.has_moved {
        let folder = prepared.launch.cwd.display();
        note(format!(
            "Its folder is now {folder}; --cwd DIR moves it again."
        ));
    }
}

/// Returns only if the agent could not be started. Its signals and exit code are then its own.
#[cfg(unix)]
fn become_agent(mut command: Command) -> std::io::Error {
    std::os::unix::process::CommandExt::exec(&mut command)
}

/// Windows cannot replace a process, so this one waits and passes the exit code on.
#[cfg(not(unix))]
fn become_agent(mut command: Command) -> std::io::Error {
    match crate::terminal::ignore_interrupts().and_then(|()| command.status()) {
        Ok(status) => std::process::exit(status.code().unwrap_or(2)),
        Err(cause) => cause,
    }
}
