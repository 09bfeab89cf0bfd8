//! The agents that this build knows.

use std::str::FromStr;

use super::{Place, Reader, Restorer};
use super::{claude, codex, contxt, gemini, message_list, opencode, state_db};
use crate::error::{Error, Result};
use crate::model::{Agent, ForkStyle, ReaderVersion};

static REGISTRY: &[&Descriptor] = &[
    &claude::CLAUDE_CODE,
    &claude::CRABCODE,
    &codex::CODEX,
    &gemini::GEMINI_CLI,
    &opencode::OPENCODE,
    &state_db::EDGECRAB,
    &state_db::HERMES,
    &contxt::CONTXT,
    &message_list::MESSAGE_LIST,
];

/// Raise this when a mend to the code that all readers share changes what they give.
const SHARED_READER_VERSION: u32 = 1;

/// Everything that is particular to one agent.
pub struct Descriptor {
    pub agent: Agent,
    /// The name as its makers write it.
    pub product: &'static str,
    pub place: Option<Place>,
    /// The variable in which it names its session to the programs that it starts.
    pub session_variable: Option<&'static str>,
    pub forks: ForkStyle,
    pub reader: &'static dyn Reader,
    /// Raise this when a mend changes what the reader gives. Archived sessions are then read again.
    pub reader_version: u32,
    /// `None` for an agent that is only read.
    pub restorer: Option<&'static dyn Restorer>,
}

pub fn all() -> impl Iterator<Item = &'static Descriptor> {
    REGISTRY.iter().copied()
}

/// `None` for an agent that only a later release knows.
pub fn descriptor(agent: Agent) -> Option<&'static Descriptor> {
    all().find(|descriptor| descriptor.agent == agent)
}

pub fn place(agent: Agent) -> Option<&'static Place> {
    descriptor(agent)?.place.as_ref()
}

pub fn reader(agent: Agent) -> Result<&'static dyn Reader> {
    match descriptor(agent) {
        Some(descriptor) => Ok(descriptor.reader),
        None => Err(Error::unavailable(
            format!("this release cannot read the files of {agent}"),
            "upgrade sessions",
        )),
    }
}

pub fn reader_version(agent: Agent) -> ReaderVersion {
    match descriptor(agent) {
        Some(descriptor) => ReaderVersion(SHARED_READER_VERSION + descriptor.reader_version),
        None => ReaderVersion::default(),
    }
}

/// For an agent that is only read, one that has no place for any file and writes nothing.
pub fn restorer(agent: Agent) -> &'static dyn Restorer {
    struct ReadOnly;
    impl Restorer for ReadOnly {}

    descriptor(agent)
        .and_then(|descriptor| descriptor.restorer)
        .unwrap_or(&ReadOnly)
}

impl Agent {
    /// The name as its makers write it, where this build knows it.
    pub(crate) fn product(self) -> &'static str {
        descriptor(self).map_or(self.into(), |descriptor| descriptor.product)
    }

    pub(crate) fn fork_style(self) -> ForkStyle {
        descriptor(self).map_or(ForkStyle::NamesParent, |descriptor| descriptor.forks)
    }
}

/// Takes the name of an agent that this build knows, in any case.
impl FromStr for Agent {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        all()
            .map(|descriptor| descriptor.agent)
            .find(|agent| <&str>::from(agent).eq_ignore_ascii_case(name))
            .ok_or(strum::ParseError::VariantNotFound)
    }
}

impl TryFrom<&str> for Agent {
    type Error = strum::ParseError;

    fn try_from(name: &str) -> Result<Self, Self::Error> {
        name.parse()
    }
}
