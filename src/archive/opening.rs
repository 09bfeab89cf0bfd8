//! Where an archive lies, and the ways to open one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::catching_up::AutoImport;
use super::{Archive, Environment, Progress};
use crate::error::{At, Error, Result};
use crate::home::{self, Config, Home};
use crate::model::Prices;
use crate::ops::context::summarizer::{Summarizer, SummaryWriter};
use crate::ops::import::{self, Ownership, Report};
use crate::platform::Platform;
use crate::search::meaning::Meaning;
use crate::store::Store;

/// Settings that win over `config.toml`. Start from `Options::default()`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// No context is larger.
    pub max_context_tokens: Option<usize>,
    /// A context that is larger has its older messages summarized.
    pub compression_threshold: Option<usize>,
    /// Your own summarizer.
    pub summarizer: Option<Arc<dyn Summarizer>>,
    /// The key for the endpoint in `config.toml`. The library does not read the environment.
    pub api_key: Option<String>,
}

/// The path of a database, which need not exist or be sound.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub database: PathBuf,
}

impl Location {
    /// `named` is a database, or a home folder, that the user chose in place of the usual one.
    pub fn find(environment: &Environment, named: Option<&Path>) -> Result<Self> {
        let absolute = |path: &Path| environment.cwd.join(environment.expand(path));
        let database = match named.map(absolute) {
            Some(folder) if folder.is_dir() => folder.join(home::DATABASE),
            Some(file) if is_transcript(&file) => {
                return Err(Error::invalid(
                    format!("{} is not a database", file.display()),
                    "read it with --from, or keep it with `sessions import`",
                ));
            }
            Some(file) => file,
            None => absolute(&usual_folder(Platform::CURRENT, environment)?).join(home::DATABASE),
        };
        Ok(Self { database })
    }

    /// For requests to which a new, empty archive could only be a mistake.
    pub fn must_exist(&self) -> Result<()> {
        if self.database.try_exists().at(&self.database)? {
            return Ok(());
        }
        Err(Error::not_found(
            format!("there is no archive at {}", self.database.display()),
            "check SESSIONS_HOME and --db, or make one with `sessions import`",
        ))
    }

    /// False where there is no database, or one that would be migrated by opening it.
    pub(super) fn has_current_format(&self) -> Result<bool> {
        Ok(self.database.exists() && Store::open_read_only(&self.database)?.is_current()?)
    }

    /// Where the database is copied before it is brought to this release's format.
    pub fn copy_before_upgrade(&self) -> PathBuf {
        Store::copy_before_migration(&self.database)
    }

    pub(super) fn config(&self) -> Result<Config> {
        Config::load(&home::beside(&self.database, home::CONFIG))
    }
}

/// A transcript or an export must not be taken for a damaged database, which a repair moves aside.
fn is_transcript(file: &Path) -> bool {
    const EXTENSIONS: [&str; 5] = ["json", "jsonl", "md", "zip", "zst"];
    const SMALLEST_PAGE: u64 = 512;
    let extension = file.extension().unwrap_or_default();
    // The size tells, and not the first bytes: to close a live database would drop its locks.
    EXTENSIONS
        .iter()
        .any(|each| extension.eq_ignore_ascii_case(each))
        && file
            .metadata()
            .is_ok_and(|metadata| metadata.len() % SMALLEST_PAGE != 0)
}

fn usual_folder(platform: Platform, environment: &Environment) -> Result<PathBuf> {
    let variable = |name| environment.variable(name).map(PathBuf::from);
    if let Some(folder) = variable("SESSIONS_HOME") {
        return Ok(folder);
    }
    let data_folder = variable("XDG_DATA_HOME")
        .filter(|path| path.is_absolute())
        .or_else(|| variable("LOCALAPPDATA").filter(|_| platform == Platform::Windows))
        .or_else(|| {
            Some(
                variable(platform.home_variable())?
                    .join(".local")
                    .join("share"),
            )
        });
    match data_folder {
        Some(folder) => Ok(folder.join("sessions")),
        None => Err(Error::unavailable(
            "there is no home folder",
            format!("set {} or SESSIONS_HOME", platform.home_variable()),
        )),
    }
}

fn name_machine(home: &Home) {
    if let Some(name) = home.config.machine_name() {
        // An archive that is damaged, or on a full disk, must still open. The first write that
        // matters reports the trouble.
        let _ = home.store.name_machine(&name);
    }
}

impl Archive {
    /// Opens the archive in a folder, and creates both if need be.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(folder, Options::default())
    }

    /// Like [`Archive::open`], with settings of the program's own.
    pub fn open_with(folder: impl AsRef<Path>, options: Options) -> Result<Self> {
        let mut home = Home::open(folder.as_ref())?;
        let config = &mut home.config;
        if let Some(limit) = options.max_context_tokens {
            config.max_context_tokens = limit;
            config
                .compression_threshold
                .take_if(|threshold| *threshold > limit);
        }
        config.compression_threshold = options
            .compression_threshold
            .or(config.compression_threshold);
        if let Some(fault) = config.fault() {
            return Err(Error::invalid(fault, ""));
        }
        let summary_writer = match options.summarizer {
            Some(own) => SummaryWriter::own(own, &config.summarizer),
            None => SummaryWriter::configured(
                &config.summarizer,
                options.api_key,
                &Environment::default(),
            ),
        };
        name_machine(&home);
        Ok(Self {
            meaning: Arc::new(Meaning::new(&home, &Environment::default())),
            home: Arc::new(home),
            environment: Arc::default(),
            summary_writer: Arc::new(summary_writer),
            auto_import: AutoImport::Off,
            caller: None,
            team: None,
            throwaway: None,
        })
    }

    /// Opens an archive for a front end, and creates it if need be.
    pub(crate) fn open_at(
        location: &Location,
        environment: &Environment,
        auto_import: AutoImport,
    ) -> Result<Self> {
        let home = Home {
            config: location.config()?,
            store: Store::open(&location.database)?,
        };
        name_machine(&home);
        Ok(Self::for_front_end(home, environment, auto_import))
    }

    /// Reads a transcript, a folder or a copied home into an archive that is removed when dropped.
    pub(crate) fn throwaway_of(
        path: &Path,
        environment: &Environment,
        progress: Progress,
    ) -> Result<(Self, Report)> {
        let archive = Self::empty_throwaway(environment, Prices::default())?;
        let home = &archive.home;
        let paths = [environment.expand(path)];
        let mut report = import::import_paths(
            &home.lock()?,
            environment,
            &paths,
            Ownership::Foreign,
            progress,
        )?;
        if report.sessions.is_empty() && !report.failures.is_empty() {
            return Err(report.failures.swap_remove(0));
        }
        import::refresh(&home.lock()?, environment, None, progress, &mut report)?;
        Ok((archive, report))
    }

    /// An empty archive with this one's prices, which is removed when dropped.
    pub(super) fn scratch(&self) -> Result<Self> {
        Self::empty_throwaway(&self.environment, self.home.config.prices.clone())
    }

    fn empty_throwaway(environment: &Environment, prices: Prices) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("sessions-")
            .tempdir()
            .at(std::env::temp_dir())?;
        let mut home = Home::open(folder.path())?;
        home.config.prices = prices;
        let mut archive = Self::for_front_end(home, environment, AutoImport::Off);
        archive.throwaway = Some(Arc::new(folder));
        Ok(archive)
    }

    fn for_front_end(home: Home, environment: &Environment, auto_import: AutoImport) -> Self {
        let settings = &home.config.summarizer;
        let api_key = settings
            .api_key_env
            .as_ref()
            .and_then(|name| environment.text(name));
        Self {
            summary_writer: Arc::new(SummaryWriter::configured(settings, api_key, environment)),
            meaning: Arc::new(Meaning::new(&home, environment)),
            home: Arc::new(home),
            environment: Arc::new(environment.clone()),
            auto_import,
            caller: None,
            team: None,
            throwaway: None,
        }
    }

    /// For a process that is about to become another, and so will drop nothing.
    pub(crate) fn remove_if_throwaway(&self) {
        self.remove_borrowed();
        if let Some(folder) = &self.throwaway {
            // It is in the system's temporary folder, which is cleared in any case.
            let _ = std::fs::remove_dir_all(folder.path());
        }
    }

    /// The kind of file system that the archive is on, if SQLite is not safe there.
    pub(crate) fn network_file_system(&self) -> Option<&'static str> {
        self.home.network_file_system()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_its_usual_folder() {
        let mut environment = Environment::default();
        for (name, value) in [
            ("HOME", "/h"),
            ("USERPROFILE", "/p"),
            ("LOCALAPPDATA", "/l"),
        ] {
            environment.variables.insert(name.into(), value.into());
        }
        for (platform, folder) in [
            (Platform::Linux, "/h/.local/share/sessions"),
            (Platform::MacOs, "/h/.local/share/sessions"),
            (Platform::Windows, "/l/sessions"),
        ] {
            assert_eq!(
                usual_folder(platform, &environment).unwrap(),
                Path::new(folder)
            );
        }
    }
}
