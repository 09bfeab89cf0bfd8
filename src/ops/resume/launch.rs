//! Gets a session ready for its agent, and says how to start that.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::place;
use super::restore::{self, Target};
use crate::agents::{self, Client, Rows};
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::{Environment, Home};
use crate::model::{Agent, Session};
use crate::platform::Syntax;
use crate::text::{clean, one_line};

/// A run of an agent's program.
pub struct Launch {
    agent: Agent,
    /// The program and its arguments.
    pub words: Vec<String>,
    pub cwd: PathBuf,
    variable: Option<(&'static str, OsString)>,
}

/// A session that its agent can now open.
pub struct Prepared {
    pub launch: Launch,
    /// How many files, or sessions in a database, had to be put back.
    pub restored: usize,
    /// Whether the session had another folder until now.
    pub has_moved: bool,
}

/// The command that reopens a session, or `None` where it has no agent to open.
pub fn resume_command(home: &Home, session: &Session) -> Result<Option<Vec<String>>> {
    let originals = home.store.connection()?.originals(session.id())?;
    let transcript = originals
        .iter()
        .find(|original| original.is_transcript)
        .map_or("", |original| &original.path);
    Ok(agents::restorer(session.agent()).resume_command(session, transcript))
}

/// Where the agent's program is.
pub fn find_program(environment: &Environment, agent: Agent) -> Result<PathBuf> {
    let product = agent.product();
    let Some(executable) = agents::descriptor(agent).and_then(|known| known.executable) else {
        let problem = format!("this release cannot start {product}");
        return Err(Error::unavailable(
            problem,
            "go on in another agent with --to AGENT",
        ));
    };
    which::which_in(executable, environment.variable("PATH"), &environment.cwd).map_err(|_| {
        Error::unavailable(
            format!("`{executable}` is not on the PATH"),
            format!("install {product}, or go on in another agent with --to AGENT"),
        )
    })
}

/// Puts back whatever the agent has lost. A file of its own that holds more than ours stays.
pub fn prepare(
    home: &Home,
    environment: &Environment,
    session: &Session,
    words: Vec<String>,
    cwd: Option<&Path>,
) -> Result<Prepared> {
    let id = session.id();
    if !agents::is_safe_id(session.native_id()) {
        let problem = format!("{id} has an id that cannot be given to its agent");
        return Err(Error::invalid(problem, "try --fork-session"));
    }
    let folder = place::folder(home, environment, session, cwd)?;
    let target = Target::for_running_in(folder.to_str());
    let plan = restore::plan(home, environment, session, target)?;
    let mut launch = Launch::new(home, environment, session, words, folder.clone())?;

    let applied = plan.apply(home)?;
    let mut restored = applied.steps.iter().filter(|step| step.writes()).count();
    for rows in applied.rows {
        let rows = hand_over(home, environment, session, rows, Some(&folder))?;
        if !matches!(rows, Rows::Present) {
            restored += 1;
        }
    }

    let recorded_folder = session.header.cwd.as_deref().map(Path::new);
    let is_elsewhere = recorded_folder != Some(&folder);
    if is_elsewhere {
        launch.add_folder_option();
        if !home.store.is_read_only() {
            let relocate = |header: &mut _| place::relocate(header, &folder, environment);
            home.store.write(|writer| writer.edit(id, relocate))?;
        }
    }
    Ok(Prepared {
        launch,
        restored,
        has_moved: is_elsewhere && recorded_folder.is_some(),
    })
}

/// Has the agent take in rows that only it can write.
pub fn hand_over(
    home: &Home,
    environment: &Environment,
    session: &Session,
    rows: Rows,
    cwd: Option<&Path>,
) -> Result<Rows> {
    let Rows::Import(import) = rows else {
        return Ok(rows);
    };
    import(&InstalledClient {
        home,
        environment,
        session,
        folder: place::folder(home, environment, session, cwd)?,
    })
}

/// The program of a session's agent, as it is found on the `PATH`.
struct InstalledClient<'a> {
    home: &'a Home,
    environment: &'a Environment,
    session: &'a Session,
    folder: PathBuf,
}

impl Client for InstalledClient<'_> {
    fn run(&self, arguments: &[&str]) -> Result<String> {
        let agent = self.session.agent();
        let folder = self.folder.clone();
        let output = Launch::new(
            self.home,
            self.environment,
            self.session,
            Vec::new(),
            folder,
        )?
        .command(self.environment)?
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .at(agent.to_string())?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into());
        }
        let said = one_line(&String::from_utf8_lossy(&output.stderr));
        let problem = format!("{} did not take the session back: {said}", agent.product());
        Err(Error::unavailable(problem, ""))
    }

    fn import(&self, arguments: &[&str], document: &str) -> Result<()> {
        let file = files::stage(self.home.store.path())?;
        std::fs::write(&file, document).at(&file)?;
        let path = std::path::absolute(&file).at(&file)?;
        self.run(&[arguments, &[&path.to_string_lossy()]].concat())?;
        Ok(())
    }
}

impl Launch {
    fn new(
        home: &Home,
        environment: &Environment,
        session: &Session,
        words: Vec<String>,
        cwd: PathBuf,
    ) -> Result<Self> {
        let agent = session.agent();
        Ok(Self {
            agent,
            words,
            cwd,
            variable: place::root(home, environment, agent, session)?.variable,
        })
    }

    /// Names the folder to an agent that would otherwise go back to the one that it recorded.
    fn add_folder_option(&mut self) {
        if let Some(option) = agents::restorer(self.agent).folder_option() {
            let option = [option.into(), self.cwd.to_string_lossy().into()];
            self.words.splice(1..1, option);
        }
    }

    /// Runs the program itself, never a shell.
    pub fn command(&self, environment: &Environment) -> Result<Command> {
        let mut command = Command::new(find_program(environment, self.agent)?);
        command
            .args(self.words.iter().skip(1))
            .current_dir(&self.cwd)
            .env("PWD", &self.cwd)
            .envs(self.variable.clone());
        Ok(command)
    }

    /// As a person would type it.
    pub fn to_shell(&self, syntax: Syntax) -> String {
        let cleaned = |text: &OsStr| clean(&text.to_string_lossy()).into_owned();
        let words: Vec<_> = self.words.iter().map(|word| clean(word).into()).collect();
        let variable = self
            .variable
            .as_ref()
            .map(|(name, value)| (*name, cleaned(value)));
        let variable = variable
            .as_ref()
            .map(|(name, value)| (*name, value.as_str()));
        syntax.run_in(&cleaned(self.cwd.as_os_str()), variable, &words)
    }
}
