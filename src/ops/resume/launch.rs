//! Gets a session ready for its agent, and says how to start that.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::fork::relocate;
use super::place;
use super::restore::{self, Generation, Step, Target};
use crate::agents::{self, Rows};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::{Environment, Home};
use crate::model::{Agent, Session};

pub struct Launch {
    /// The program and its arguments.
    pub words: Vec<String>,
    pub cwd: PathBuf,
    pub variable: Option<(&'static str, OsString)>,
    /// How many files, or sessions in a database, had to be put back.
    pub restored: usize,
}

/// The command that reopens a session, or `None` where it has no agent to open.
pub fn words(home: &Home, session: &Session) -> Result<Option<Vec<String>>> {
    let originals = home.store.connection()?.originals(session.id())?;
    let transcript = originals
        .iter()
        .find(|original| original.is_transcript)
        .map_or("", |original| &original.path);
    Ok(agents::restorer(session.agent()).resume_command(session, transcript))
}

/// Where the agent's program is.
pub fn find_program(environment: &Environment, agent: Agent) -> Result<PathBuf> {
    which::which_in(
        agent.to_string(),
        environment.variable("PATH"),
        &environment.cwd,
    )
    .map_err(|_| {
        let hint = format!(
            "install {}, or go on in another agent with --to AGENT",
            agent.product()
        );
        Error::unavailable(format!("`{agent}` is not on the PATH"), hint)
    })
}

/// Puts back whatever the agent has lost. A file of its own that holds more than ours stays.
pub fn prepare(
    home: &Home,
    environment: &Environment,
    session: &Session,
    words: Vec<String>,
    cwd: Option<&Path>,
) -> Result<Launch> {
    if !agents::is_safe_id(session.native_id()) {
        return Err(Error::invalid(
            format!(
                "{} has an id that cannot be given to its agent",
                session.id()
            ),
            "try --fork-session",
        ));
    }
    let folder = place::folder(home, environment, session, cwd)?;
    let target = Target {
        into: None,
        cwd: folder.to_str(),
        generation: Generation::Current,
    };
    let plan = restore::plan(home, environment, session, target)?;
    let restored = plan
        .entries
        .iter()
        .filter(|entry| matches!(entry.step, Step::Create | Step::Replace))
        .count();
    let variable = place::root(home, environment, session.agent(), session)?.variable;
    let mut launch = Launch {
        words,
        cwd: folder.clone(),
        variable,
        restored,
    };
    for rows in plan.carry_out(home)? {
        launch.restored += usize::from(!matches!(rows, Rows::Present));
        hand_over(home, environment, session, rows, Some(&folder))?;
    }
    let has_moved = session.header.cwd.as_deref().map(Path::new) != Some(&folder);
    if let Some(option) = agents::restorer(session.agent())
        .folder_option()
        .filter(|_| has_moved)
    {
        launch
            .words
            .splice(1..1, [option.into(), folder.to_string_lossy().into()]);
    }
    if has_moved && !home.store.is_read_only() {
        home.store.write(|writer| {
            writer.edit(session.id(), |header| {
                relocate(header, &folder, environment)
            })
        })?;
    }
    Ok(launch)
}

/// Has the agent take in rows that only it can write.
pub fn hand_over(
    home: &Home,
    environment: &Environment,
    session: &Session,
    rows: Rows,
    cwd: Option<&Path>,
) -> Result<()> {
    let Rows::Import {
        mut command,
        document,
    } = rows
    else {
        return Ok(());
    };
    let file = files::stage(home.store.path())?;
    std::fs::write(&file, document).at(&file)?;
    command.push(
        std::path::absolute(&file)
            .at(&file)?
            .to_string_lossy()
            .into(),
    );
    let variable = place::root(home, environment, session.agent(), session)?.variable;
    let launch = Launch {
        words: command,
        cwd: place::folder(home, environment, session, cwd)?,
        variable,
        restored: 0,
    };
    let output = launch
        .command(environment, session.agent())?
        .stdin(Stdio::null())
        .output()
        .at(session.agent().to_string())?;
    let said = crate::text::one_line(&String::from_utf8_lossy(&output.stderr));
    if output.status.success() {
        Ok(())
    } else {
        Err(Error::unavailable(
            format!(
                "{} did not take the session back: {said}",
                session.agent().product()
            ),
            "",
        ))
    }
}

impl Launch {
    /// Runs the program itself, never a shell.
    pub fn command(&self, environment: &Environment, agent: Agent) -> Result<Command> {
        let mut command = Command::new(find_program(environment, agent)?);
        command
            .args(self.words.iter().skip(1))
            .current_dir(&self.cwd)
            .env("PWD", &self.cwd)
            .envs(self.variable.clone());
        Ok(command)
    }

    /// As a person would type it.
    pub fn to_shell(&self) -> String {
        let quote = |word: &str| {
            shlex::try_quote(&crate::text::clean(word))
                .map(String::from)
                .unwrap_or_default()
        };
        let variable = self
            .variable
            .iter()
            .map(|(name, value)| format!("{name}={}", quote(&value.to_string_lossy())));
        let words: Vec<_> = variable
            .chain(self.words.iter().map(|word| quote(word)))
            .collect();
        format!(
            "cd {} && {}",
            quote(&self.cwd.to_string_lossy()),
            words.join(" ")
        )
    }
}
