//! The settings in `config.toml`, with their defaults and limits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::environment::Environment;
use super::model::ModelChoice;
use crate::error::{Error, Result, choose_from};
use crate::files;
use crate::model::{Agent, Prices};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub max_context_tokens: usize,
    /// See [`Config::threshold`].
    pub compression_threshold: Option<usize>,
    /// False for a home that reads only its own `sources`.
    pub scan_defaults: bool,
    /// Folders, or names of projects, whose sessions are never imported or shared.
    pub exclude_projects: Vec<PathBuf>,
    /// This machine's name, in place of its host name.
    pub machine: Option<String>,
    /// Further roots.
    #[serde(deserialize_with = "roots")]
    pub sources: BTreeMap<Agent, Vec<PathBuf>>,
    pub meaning: MeaningConfig,
    #[serde(deserialize_with = "super::prices::deserialize")]
    pub prices: Prices,
    pub summarizer: SummarizerConfig,
    pub sync: SyncConfig,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SummarizerConfig {
    pub url: Option<String>,
    pub model: Option<String>,
    pub api_key_env: Option<String>,
    /// A program and its arguments.
    pub command: Vec<String>,
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    /// The most that one request holds. Longer history is summarized in several.
    pub max_input_tokens: usize,
    /// The most that an endpoint may write for one request, its reasoning included.
    pub max_output_tokens: usize,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SyncConfig {
    /// An age identity.
    pub key_file: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MeaningConfig {
    /// In place of the default model.
    pub model: Option<ModelChoice>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_context_tokens: 100_000,
            compression_threshold: None,
            scan_defaults: true,
            exclude_projects: Vec::new(),
            machine: None,
            sources: BTreeMap::new(),
            meaning: MeaningConfig::default(),
            prices: Prices::default(),
            summarizer: SummarizerConfig::default(),
            sync: SyncConfig::default(),
        }
    }
}

impl Default for SummarizerConfig {
    fn default() -> Self {
        Self {
            url: None,
            model: None,
            api_key_env: None,
            command: Vec::new(),
            timeout: Duration::from_secs(120),
            max_input_tokens: 24_000,
            max_output_tokens: 4096,
        }
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    const LONGEST: Duration = Duration::from_secs(24 * 3600);
    let span = match toml::Value::deserialize(deserializer)? {
        toml::Value::Integer(seconds) => u64::try_from(seconds).ok().map(Duration::from_secs),
        other => other
            .as_str()
            .and_then(|text| humantime::parse_duration(text).ok()),
    };
    let span = span.filter(|span| !span.is_zero() && *span <= LONGEST);
    span.ok_or_else(|| serde::de::Error::custom("expected a time of up to a day, such as \"90s\""))
}

/// Refuses an agent that this build has no reader for, since its name is most likely misspelt.
fn roots<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<Agent, Vec<PathBuf>>, D::Error> {
    let mut roots = BTreeMap::new();
    for (name, paths) in BTreeMap::<String, Vec<PathBuf>>::deserialize(deserializer)? {
        let Ok(agent) = name.parse() else {
            let known: Vec<_> = Agent::known().collect();
            let problem = format!("{name} is no agent; {}", choose_from(&known));
            return Err(serde::de::Error::custom(problem));
        };
        roots.insert(agent, paths);
    }
    Ok(roots)
}

/// What is wrong, with the line that it is on and that line's key.
fn describe(error: &toml::de::Error, text: &str) -> String {
    let start = error.span().map_or(0, |span| span.start);
    let index = text[..text.floor_char_boundary(start)]
        .matches('\n')
        .count();
    let line = text.lines().nth(index).unwrap_or_default();
    let number = index + 1;
    let message = crate::text::one_line(error.message());
    match line.split_once('=') {
        Some((key, _)) => format!("line {number} ({}): {message}", key.trim()),
        None => format!("line {number}: {message}"),
    }
}

/// The keys of [`Config`] that belong to no section.
const TOP_LEVEL_KEYS: [&str; 5] = [
    "max_context_tokens",
    "compression_threshold",
    "scan_defaults",
    "exclude_projects",
    "machine",
];

/// A top-level key that was added at the end of the file, where TOML gives it to the last section.
fn misplaced_key(table: &toml::Table) -> Option<&'static str> {
    let mut sections = table.values().filter_map(toml::Value::as_table);
    sections.find_map(|section| {
        let mut keys = TOP_LEVEL_KEYS.into_iter();
        keys.find(|key| section.contains_key(*key))
            .or_else(|| misplaced_key(section))
    })
}

impl Config {
    /// Each as it was written, and by its real path if that differs. Agents record the real one,
    /// which on macOS is `/private/tmp` for `/tmp`, and has the capitals that the disk has.
    pub fn excluded_projects(&self, environment: &Environment) -> Vec<PathBuf> {
        let mut projects = Vec::new();
        for written in &self.exclude_projects {
            let project = environment.expand(written);
            let real = project.is_absolute().then(|| files::real_path(&project));
            let real = real.filter(|real| *real != project);
            projects.push(project);
            projects.extend(real);
        }
        projects
    }

    /// Room for a summary and a turn.
    const FEWEST_TOKENS: usize = 100;

    /// A missing file gives the defaults.
    pub fn load(path: &Path) -> Result<Self> {
        let text = files::read_own_text(path)?.unwrap_or_default();
        let (problem, advice) = match toml::from_str::<Self>(&text) {
            Ok(config) => match config.fault() {
                None => return Ok(config),
                Some(fault) => (fault, "correct or remove it"),
            },
            Err(error) => match text.parse().ok().as_ref().and_then(misplaced_key) {
                Some(key) => (
                    format!("{key} stands in a [section]"),
                    "move it to the top of the file",
                ),
                None => (describe(&error, &text), "correct or remove it"),
            },
        };
        let problem = format!("{}: {problem}", path.display());
        Err(Error::invalid(problem, advice))
    }

    /// The size of a context at which it is compacted: four fifths of the limit unless set.
    pub fn threshold(&self) -> usize {
        self.compression_threshold
            .unwrap_or(self.max_context_tokens - self.max_context_tokens / 5)
    }

    /// The name that sessions which arise on this machine are marked with.
    pub fn machine_name(&self) -> Option<String> {
        self.machine.clone().or_else(super::host::name)
    }

    /// The first setting that is out of range or at odds with another, in words.
    pub fn fault(&self) -> Option<String> {
        let limit = self.max_context_tokens;
        if limit < Self::FEWEST_TOKENS {
            let fewest = Self::FEWEST_TOKENS;
            return Some(format!(
                "max_context_tokens ({limit}) must be at least {fewest}"
            ));
        }
        let threshold = self.threshold();
        if !(1..=limit).contains(&threshold) {
            return Some(format!(
                "compression_threshold ({threshold}) must be between 1 and \
                 max_context_tokens ({limit})"
            ));
        }
        if let Some(name) = &self.machine
            && (name.is_empty() || *name != crate::text::one_line(name))
        {
            return Some("machine must be a name on one line, with no space around it".into());
        }
        self.summarizer.fault()
    }
}

impl SummarizerConfig {
    const FEWEST_INPUT_TOKENS: usize = 5 * Config::FEWEST_TOKENS;

    fn fault(&self) -> Option<String> {
        if self.max_input_tokens < Self::FEWEST_INPUT_TOKENS {
            let fewest = Self::FEWEST_INPUT_TOKENS;
            return Some(format!(
                "summarizer.max_input_tokens must be at least {fewest}"
            ));
        }
        if self.max_output_tokens < Config::FEWEST_TOKENS {
            let fewest = Config::FEWEST_TOKENS;
            return Some(format!(
                "summarizer.max_output_tokens must be at least {fewest}"
            ));
        }
        let fault = match &self.url {
            Some(_) if !self.command.is_empty() => {
                "[summarizer] takes a url or a command, not both"
            }
            Some(url) if !url.starts_with("http://") && !url.starts_with("https://") => {
                "summarizer.url must begin with http:// or https://"
            }
            None if self.model.is_some() || self.api_key_env.is_some() => {
                "summarizer.model and summarizer.api_key_env need summarizer.url"
            }
            _ => return None,
        };
        Some(fault.into())
    }
}
