//! What every command is given: the archive, opened on first use, and the terminal.

use std::cell::OnceCell;
use std::path::Path;

use super::console::{Console, Meter, note, warn};
use super::globals::Globals;
use super::welcome::{self, NEXT_STEPS};
use crate::archive::catching_up::{AutoImport, CatchUp, Report};
use crate::archive::opening::Location;
use crate::archive::{Archive, Environment};
use crate::error::{Error, Result};
use crate::model::Session;
use crate::render::human::{self, count};
use crate::render::json::SessionJson;

pub struct App {
    pub console: Console,
    pub globals: Globals,
    pub environment: Environment,
    archive: OnceCell<Archive>,
    /// Takes the place of `archive` once a command has asked for the team.
    with_team: OnceCell<Archive>,
}

impl App {
    pub fn new(console: Console, globals: Globals, environment: Environment) -> Self {
        Self {
            console,
            globals,
            environment,
            archive: OnceCell::new(),
            with_team: OnceCell::new(),
        }
    }

    /// Where the archive is, or would be. With `--from` there is no such place.
    pub fn location(&self) -> Result<Location> {
        if self.globals.from.is_some() {
            return Err(Error::invalid(
                "--from keeps nothing, so this would be lost",
                "`sessions import PATH` keeps it",
            ));
        }
        Location::find(&self.environment, self.globals.db.as_deref())
    }

    /// The archive as it is, for reading.
    pub fn archive(&self) -> Result<&Archive> {
        match (
            self.with_team.get().or(self.archive.get()),
            &self.globals.from,
        ) {
            (Some(archive), _) => Ok(archive),
            (None, Some(path)) => self.open_throwaway(path),
            (None, None) if self.globals.db.is_some() => self.existing_archive(),
            (None, None) => self.writable_archive(),
        }
    }

    /// The archive for a command that stores something. It is created if need be.
    pub fn writable_archive(&self) -> Result<&Archive> {
        let location = self.location()?;
        if let Some(archive) = self.archive.get() {
            return Ok(archive);
        }
        let auto_import = if self.globals.no_import || self.globals.db.is_some() {
            AutoImport::Off
        } else {
            AutoImport::On
        };
        let copy = location.copy_before_upgrade();
        let had_copy = copy.exists();
        let archive = Archive::open_at(&location, &self.environment, auto_import)?;
        if !had_copy && copy.exists() {
            note(format!(
                "Upgraded the archive. The old database is kept as {}; remove it when you are content.",
                human::path(&copy, &self.environment)
            ));
        }
        if let Some(kind) = archive.network_file_system() {
            warn(format!(
                "the archive is on {kind}, where SQLite is not safe; \
                 set SESSIONS_HOME to a local disk"
            ));
        }
        Ok(self.archive.get_or_init(|| archive))
    }

    /// For commands to which a new, empty archive could only be a mistake.
    pub fn existing_archive(&self) -> Result<&Archive> {
        self.location()?.must_exist()?;
        self.writable_archive()
    }

    fn open_throwaway(&self, path: &Path) -> Result<&Archive> {
        let meter = Meter::of_bytes("Reading");
        let (archive, report) = Archive::throwaway_of(path, &self.environment, &meter.report())?;
        drop(meter);
        warn_of(&report);
        if report.skipped.invalid > 0 {
            warn(format!(
                "{} could not be read",
                count(report.skipped.invalid, "line")
            ));
        }
        Ok(self.archive.get_or_init(|| archive))
    }

    /// The archive with what changed in the agents' folders. What is stored can be read even if
    /// that import fails.
    pub fn caught_up_archive(&self) -> Result<&Archive> {
        let archive = self.archive()?;
        let is_first_run = self.is_first_run();
        let meter = Meter::of_bytes("Importing");
        let outcome = archive.catch_up(&meter.report());
        drop(meter);
        match outcome {
            CatchUp::Done(report) => {
                warn_of(&report);
                if is_first_run && let Some(findings) = self.findings()? {
                    note(format!("{findings}\n{NEXT_STEPS}\n"));
                }
            }
            CatchUp::Busy => {
                note("Another import is running, so the newest messages may be missing.")
            }
            CatchUp::NotWanted => {}
            CatchUp::Failed(error) => warn(format!(
                "new messages were not imported: {}",
                error.with_hint()
            )),
        }
        Ok(archive)
    }

    /// Whether the archive has yet to get its first session, and words are wanted about that.
    pub fn is_first_run(&self) -> bool {
        // An archive that cannot answer fails the request itself, with a better message.
        let is_empty = |archive: &&Archive| archive.is_empty().unwrap_or(false);
        let own = self
            .archive
            .get()
            .filter(|archive| archive.imports_by_itself());
        !self.globals.json && own.filter(is_empty).is_some()
    }

    /// What the first import found. `None` if that is nothing.
    pub fn findings(&self) -> Result<Option<String>> {
        let findings = self.archive()?.findings()?;
        Ok(welcome::describe(&findings, &self.environment))
    }

    /// [`Self::caught_up_archive`], for a command that changes a session.
    pub fn caught_up_writable_archive(&self) -> Result<&Archive> {
        self.location()?;
        self.caught_up_archive()
    }

    /// From now on the archive answers with the team's sessions too.
    pub fn include_team(&self) -> Result<&Archive> {
        let archive = self.archive()?.with_team()?;
        let archive = self.with_team.get_or_init(|| archive);
        self.warn_of_team();
        Ok(archive)
    }

    /// Says what the answers so far have lacked of the team's sessions.
    pub fn warn_of_team(&self) {
        let warnings = self.with_team.get().map(Archive::take_team_warnings);
        warnings.into_iter().flatten().for_each(warn);
    }

    /// The named session, else the calling agent's, else this project's.
    pub fn session_or_current(&self, wanted: Option<&str>) -> Result<Session> {
        let archive = self.archive()?;
        if let Some(wanted) = wanted {
            return archive.find_loosely(wanted);
        }
        archive.current_session()?.ok_or_else(|| {
            Error::not_found(
                "no session is going on in this project",
                "name one, or start one with `sessions new`",
            )
        })
    }

    /// Prints sessions as JSON, each with its cost.
    pub fn print_sessions<'a>(
        &self,
        sessions: impl IntoIterator<Item = &'a Session>,
    ) -> Result<()> {
        let mut sessions: Vec<_> = sessions.into_iter().cloned().collect();
        self.archive()?.add_costs(&mut sessions)?;
        self.console.json(sessions.iter().map(SessionJson::of))
    }

    /// Runs `work`, which may use the summarizer, and says how many secrets were kept from that.
    pub fn summarizing<T>(&self, work: impl FnOnce(&Archive) -> Result<T>) -> Result<T> {
        let archive = self.archive()?;
        let outcome = work(archive);
        note_masked(archive.secrets_kept_from_summarizer(), "");
        outcome
    }

    /// Says why there is nothing to show, if that is because the archive is empty.
    pub fn explain_if_empty(&self) -> Result<bool> {
        let archive = self.archive()?;
        if !archive.is_empty()? {
            return Ok(false);
        }
        note("There are no sessions yet.");
        if archive.imports_by_itself() {
            note("Looked in:");
            for (agent, root) in archive.folders_worth_naming()? {
                let root = human::path(&root, &self.environment);
                note(format!("  {:16} {root}", agent.product()));
            }
        }
        note(
            "Next: talk to one of your agents, \
             or run `sessions import PATH` on history kept elsewhere.",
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
