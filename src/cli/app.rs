//! What every command is given: the archive, opened on first use, and the terminal.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::args::Globals;
use super::console::{Console, Meter, note, warn};
use super::human::count;
use crate::error::{At, Error, Result};
use crate::home::{self, Config, Environment, Home};
use crate::model::Session;
use crate::ops::context::summarizer::Scribe;
use crate::ops::import::{self, Ownership, Report, Scan};
use crate::search::lookup;
use crate::store::{Store, Turn};

pub struct App {
    pub console: Console,
    pub globals: Globals,
    pub environment: Environment,
    home: OnceCell<Home>,
    /// Holds the database of `--from`. After `home`, which must close first.
    throwaway: OnceCell<tempfile::TempDir>,
}

impl App {
    pub fn new(console: Console, globals: Globals, environment: Environment) -> Self {
        Self {
            console,
            globals,
            environment,
            home: OnceCell::new(),
            throwaway: OnceCell::new(),
        }
    }

    /// Where the lasting database is, or would be.
    pub fn database(&self) -> Result<PathBuf> {
        if self.globals.from.is_some() {
            return Err(Error::invalid(
                "--from keeps nothing, so this would be lost",
                "`sessions import PATH` keeps it",
            ));
        }
        let absolute = |path: &Path| self.environment.cwd.join(self.environment.expand(path));
        if let Some(path) = self.globals.db.as_deref().map(absolute) {
            return Ok(if path.is_dir() {
                path.join(home::DATABASE)
            } else {
                path
            });
        }
        let variable = |name| self.environment.variable(name).map(PathBuf::from);
        let data = variable("XDG_DATA_HOME").filter(|path| path.is_absolute());
        let data = data.or_else(|| variable("LOCALAPPDATA").filter(|_| cfg!(windows)));
        let data = data.or_else(|| Some(self.environment.user_home()?.join(".local/share")));
        let folder = variable("SESSIONS_HOME").or_else(|| Some(data?.join("sessions")));
        let folder = folder.ok_or_else(|| {
            Error::unavailable("there is no home folder", "set HOME or SESSIONS_HOME")
        })?;
        Ok(absolute(&folder).join(home::DATABASE))
    }

    pub fn config(&self) -> Result<Config> {
        Config::load(&home::beside(&self.database()?, home::CONFIG))
    }

    /// The archive as it is, for reading.
    pub fn home(&self) -> Result<&Home> {
        match (self.home.get(), &self.globals.from) {
            (Some(home), _) => Ok(home),
            (None, Some(path)) => self.open_throwaway(path),
            (None, None) if self.globals.db.is_some() => self.existing(),
            (None, None) => self.lasting(),
        }
    }

    /// The archive for a command that stores something. It is created if need be.
    pub fn lasting(&self) -> Result<&Home> {
        let database = self.database()?;
        if let Some(home) = self.home.get() {
            return Ok(home);
        }
        let home = Home {
            config: self.config()?,
            store: Store::open(&database)?,
        };
        if let Some(kind) = home.network_file_system() {
            warn(format!(
                "the archive is on {kind}, where SQLite is not safe; set SESSIONS_HOME to a local disk"
            ));
        }
        Ok(self.home.get_or_init(|| home))
    }

    /// For commands to which a new, empty archive could only be a mistake.
    pub fn existing(&self) -> Result<&Home> {
        let database = self.database()?;
        if !database.try_exists().at(&database)? {
            let hint = "check SESSIONS_HOME and --db, or make one with `sessions import`";
            return Err(Error::not_found(
                format!("there is no archive at {}", database.display()),
                hint,
            ));
        }
        self.lasting()
    }

    fn open_throwaway(&self, path: &Path) -> Result<&Home> {
        let folder = tempfile::Builder::new()
            .prefix("sessions-")
            .tempdir()
            .at(std::env::temp_dir())?;
        let home = Home::open(self.throwaway.get_or_init(|| folder).path())?;
        let (meter, paths) = (Meter::of_bytes("Reading"), [self.environment.expand(path)]);
        let mut report = import::import_paths(
            &home,
            &self.environment,
            &paths,
            Ownership::Foreign,
            &meter.report(),
        )?;
        drop(meter);
        if report.sessions.is_empty() && !report.failures.is_empty() {
            return Err(report.failures.swap_remove(0));
        }
        warn_of(&report);
        if report.skipped.invalid > 0 {
            warn(format!(
                "{} could not be read",
                super::human::count(report.skipped.invalid, "line")
            ));
        }
        Ok(self.home.get_or_init(|| home))
    }

    /// For a process that is about to become another, and so will drop nothing.
    pub fn remove_throwaway(&self) {
        self.throwaway.get().map(std::fs::remove_dir_all);
    }

    pub fn imports_by_itself(&self) -> bool {
        !self.globals.no_import && self.globals.db.is_none() && self.globals.from.is_none()
    }

    /// The archive with what changed in the agents' folders. What is stored can be read even if that fails.
    pub fn fresh(&self) -> Result<&Home> {
        let home = self.home()?;
        if self.imports_by_itself() {
            let meter = Meter::of_bytes("Importing");
            let caught_up =
                import::catch_up(home, &self.environment, Scan::CatchUp, &meter.report());
            drop(meter);
            match caught_up {
                Ok(Some(report)) => warn_of(&report),
                Ok(None) if home.store.is_read_only() || !self.console.can_ask() => {}
                Ok(None) => {
                    note("Another import is running, so the newest messages may be missing.")
                }
                Err(error) => warn(format!(
                    "new messages were not imported: {}",
                    error.with_hint()
                )),
            }
        }
        Ok(home)
    }

    /// [`Self::fresh`], for a command that changes a session.
    pub fn fresh_and_lasting(&self) -> Result<&Home> {
        self.database()?;
        self.fresh()
    }

    /// Waits for any other importer and then imports, for commands that must not act on an old picture.
    pub fn settled(&self) -> Result<(&Home, Turn)> {
        let home = self.existing()?;
        let turn = home.store.turn()?;
        if self.imports_by_itself() {
            let meter = Meter::of_bytes("Importing");
            let report =
                import::import_agents(home, &self.environment, Scan::CatchUp, &meter.report());
            drop(meter);
            warn_of(&report?);
        }
        Ok((home, turn))
    }

    /// A SESSION, for commands that remove nothing.
    pub fn session(&self, wanted: &str) -> Result<Session> {
        lookup::loosely(&self.home()?.store.read()?, wanted)
    }

    /// A `SESSION[:N]`.
    pub fn reference(&self, wanted: &str) -> Result<(Session, Option<u32>)> {
        lookup::reference(&self.home()?.store.read()?, wanted)
    }

    /// The named session, else the calling agent's, else this project's.
    pub fn session_or_current(&self, wanted: Option<&str>) -> Result<Session> {
        let Some(wanted) = wanted else {
            return lookup::current(&self.home()?.store.read()?, &self.environment)?.ok_or_else(
                || {
                    Error::not_found(
                        "no session is going on in this project",
                        "name one, or start one with `sessions new`",
                    )
                },
            );
        };
        self.session(wanted)
    }

    /// Runs `work` with the configured summarizer, and says how many secrets were kept from it.
    pub fn with_scribe<T>(&self, work: impl FnOnce(&Scribe) -> Result<T>) -> Result<T> {
        let config = &self.home()?.config.summarizer;
        let scribe = Scribe::configured(
            config,
            config
                .api_key_env
                .as_ref()
                .and_then(|name| self.environment.text(name)),
        );
        let outcome = work(&scribe);
        note_masked(scribe.masked(), "");
        outcome
    }

    /// Says why there is nothing to show, if that is because the archive is empty.
    pub fn explain_if_empty(&self) -> Result<bool> {
        let home = self.home()?;
        if !home
            .store
            .read()?
            .sessions(&Default::default(), crate::store::Depth::TopLevel, Some(1))?
            .is_empty()
        {
            return Ok(false);
        }
        note("There are no sessions yet.");
        if self.imports_by_itself() {
            note("Looked in:");
            for (agent, root) in import::known_roots(home, &self.environment)? {
                note(format!(
                    "  {:12} {}",
                    agent.product(),
                    super::human::path(&root, &self.environment)
                ));
            }
        }
        note(
            "Next: talk to one of your agents, or run `sessions import PATH` on history kept elsewhere.",
        );
        Ok(true)
    }
}

pub fn warn_of(report: &Report) {
    report
        .failures
        .iter()
        .for_each(|failure| warn(failure.with_hint()));
    report.notes.iter().for_each(note);
}

pub fn note_masked(masked: usize, remedy: &str) {
    if masked > 0 {
        note(format!("Masked {}{remedy}.", count(masked, "secret")));
    }
}
