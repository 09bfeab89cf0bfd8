//! `config.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use strum::VariantArray;

use crate::error::{Error, Result, choose_from};
use crate::files;
use crate::model::Agent;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub max_context_tokens: usize,
    /// See [`Config::threshold`].
    pub compression_threshold: Option<usize>,
    /// False for a home that reads only its own `sources`.
    pub scan_defaults: bool,
    /// Folders, or names of projects, whose sessions are never imported.
    pub exclude_projects: Vec<PathBuf>,
    /// Further roots.
    #[serde(deserialize_with = "roots")]
    pub sources: BTreeMap<Agent, Vec<PathBuf>>,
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
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SyncConfig {
    /// An age identity.
    pub key_file: Option<PathBuf>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_context_tokens: 100_000,
            compression_threshold: None,
            scan_defaults: true,
            exclude_projects: Vec::new(),
            sources: BTreeMap::new(),
            summarizer: SummarizerConfig::default(),
            sync: SyncConfig::default(),
        }
    }
}

impl Default for SummarizerConfig {
    fn default() -> Self {
        let timeout = Duration::from_secs(120);
        Self {
            url: None,
            model: None,
            api_key_env: None,
            command: Vec::new(),
            timeout,
            max_input_tokens: 24_000,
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

fn roots<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<Agent, Vec<PathBuf>>, D::Error> {
    let unknown = |name: &str| {
        serde::de::Error::custom(format!(
            "{name} is no agent; {}",
            choose_from(Agent::VARIANTS)
        ))
    };
    let named = BTreeMap::<String, Vec<PathBuf>>::deserialize(deserializer)?;
    named
        .into_iter()
        .map(|(name, roots)| Ok((name.parse().map_err(|_| unknown(&name))?, roots)))
        .collect()
}

impl Config {
    /// Room for a summary and a turn.
    const FEWEST_TOKENS: usize = 100;

    /// A missing file gives the defaults.
    pub fn load(path: &Path) -> Result<Self> {
        let text = files::read_text(path)?.unwrap_or_default();
        let refuse = |problem: String| {
            Error::invalid(
                format!("{}: {problem}", path.display()),
                "correct or remove it",
            )
        };
        let config: Self = toml::from_str(&text).map_err(|error| {
            let before =
                &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
            let number = before.matches('\n').count();
            let key = text
                .lines()
                .nth(number)
                .and_then(|line| line.split_once('='))
                .map(|(key, _)| key.trim());
            let key = key.map(|key| format!(" ({key})")).unwrap_or_default();
            refuse(format!(
                "line {}{key}: {}",
                number + 1,
                crate::text::one_line(error.message())
            ))
        })?;
        config
            .fault()
            .map_or(Ok(config), |fault| Err(refuse(fault)))
    }

    /// The size of a context at which it is compacted: four fifths of the limit unless set.
    pub fn threshold(&self) -> usize {
        self.compression_threshold
            .unwrap_or(self.max_context_tokens - self.max_context_tokens / 5)
    }

    pub fn fault(&self) -> Option<String> {
        let (limit, threshold, summarizer) =
            (self.max_context_tokens, self.threshold(), &self.summarizer);
        Some(if limit < Self::FEWEST_TOKENS {
            format!(
                "max_context_tokens ({limit}) must be at least {}",
                Self::FEWEST_TOKENS
            )
        } else if threshold > limit || threshold == 0 {
            format!(
                "compression_threshold ({threshold}) must be between 1 and max_context_tokens ({limit})"
            )
        } else if summarizer.max_input_tokens < 5 * Self::FEWEST_TOKENS {
            format!(
                "summarizer.max_input_tokens must be at least {}",
                5 * Self::FEWEST_TOKENS
            )
        } else if summarizer.url.is_some() && !summarizer.command.is_empty() {
            "[summarizer] takes a url or a command, not both".into()
        } else if summarizer.url.is_none()
            && (summarizer.model.is_some() || summarizer.api_key_env.is_some())
        {
            "summarizer.model and summarizer.api_key_env need summarizer.url".into()
        } else if summarizer
            .url
            .as_ref()
            .is_some_and(|url| !url.starts_with("http://") && !url.starts_with("https://"))
        {
            "summarizer.url must begin with http:// or https://".into()
        } else {
            return None;
        })
    }
}
