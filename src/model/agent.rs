//! Agents by name. What is known about each stands in its own module under `agents`.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use strum::VariantArray;

/// The program that held a conversation.
///
/// Parse a name to get an agent that has no variant of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// CrabCode.
    Crabcode,
    /// Codex CLI.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    Opencode,
    /// EdgeCrab.
    Edgecrab,
    /// Hermes Agent.
    Hermes,
    /// Contxt.
    Contxt,
    /// Recorded through this crate, or imported from a plain list of messages.
    Sessions,
    /// Any other agent, also one that only a later release knows. Its sessions are kept, listed,
    /// searched and passed on like the rest.
    Other(AgentName),
}

/// The name of an agent that has no variant of its own in [`Agent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AgentName(pub(crate) &'static str);

/// How the forks that an agent makes are told from their parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ForkStyle {
    /// A fork names its parent, or cannot be told.
    NamesParent,
    /// A fork's copied messages keep their keys and times.
    KeepsKeys,
    /// The same, and of two sessions the one with the higher id was made first.
    KeepsKeysWithDescendingIds,
}

/// Which mend of an agent's reader gave a message. The first release's readers are version 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ReaderVersion(pub u32);

impl Agent {
    const LONGEST_NAME: usize = 64;

    /// For the descriptor of an agent that has no variant. The name is in lower case.
    pub(crate) const fn other(name: &'static str) -> Self {
        Self::Other(AgentName(name))
    }

    /// The agent of this name, known to this build or not. `None` for text that is no name: one
    /// is shown in tables and typed in shells, so it holds only letters, digits, `-`, `_` and `.`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let has_variant = |agent: &&Self| <&str>::from(*agent).eq_ignore_ascii_case(name);
        if let Some(agent) = Self::VARIANTS.iter().find(has_variant) {
            return Some(*agent);
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        let is_name = (1..=Self::LONGEST_NAME).contains(&name.len()) && name.chars().all(is_plain);
        is_name.then(|| Self::Other(AgentName(intern(name.to_ascii_lowercase()))))
    }
}

/// Keeps each distinct name once for the life of the process, so that an `Agent` can be `Copy`.
fn intern(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(held) = names.get(name.as_str()) {
        return held;
    }
    let name = name.leak();
    names.insert(name);
    name
}

/// The agents that have a variant of their own, which are those of the first release.
impl VariantArray for Agent {
    const VARIANTS: &'static [Self] = &[
        Self::Claude,
        Self::Crabcode,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Edgecrab,
        Self::Hermes,
        Self::Contxt,
        Self::Sessions,
    ];
}

impl From<Agent> for &'static str {
    fn from(agent: Agent) -> Self {
        match agent {
            Agent::Claude => "claude",
            Agent::Crabcode => "crabcode",
            Agent::Codex => "codex",
            Agent::Gemini => "gemini",
            Agent::Opencode => "opencode",
            Agent::Edgecrab => "edgecrab",
            Agent::Hermes => "hermes",
            Agent::Contxt => "contxt",
            Agent::Sessions => "sessions",
            Agent::Other(AgentName(name)) => name,
        }
    }
}

impl From<&Agent> for &'static str {
    fn from(agent: &Agent) -> Self {
        (*agent).into()
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.into())
    }
}

impl Serialize for Agent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.into())
    }
}

impl<'de> Deserialize<'de> for Agent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| serde::de::Error::custom("that is not an agent's name"))
    }
}
