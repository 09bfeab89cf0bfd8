//! Questions about the agents that this build knows, answered from their descriptors.

use std::path::Path;
use std::str::FromStr;

#[cfg(feature = "cli")]
use super::installer::Installer;
use super::{
    Descriptor, ExportFormat, HookEvent, Place, Probe, REGISTRY, Reader, Recognition, Restorer,
    Source, message_list,
};
use crate::error::{Error, Result};
use crate::model::{Agent, ForkStyle, ReaderVersion};

/// Raise this when a mend to the code that all readers share changes what they give.
const SHARED_READER_VERSION: u32 = 3;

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

/// `Some` for a chat service, whose every source is an export of many conversations.
pub fn export_format(agent: Agent) -> Option<&'static ExportFormat> {
    descriptor(agent)?.export.as_ref()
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

#[cfg(feature = "cli")]
pub fn installer(agent: Agent) -> Option<&'static dyn Installer> {
    descriptor(agent)?.installer
}

/// The agents that `setup` can wire this program into.
#[cfg(feature = "cli")]
pub fn installable() -> impl Iterator<Item = Agent> {
    Agent::known().filter(|agent| installer(*agent).is_some())
}

/// The agents that a new session can be written for.
pub fn writable() -> impl Iterator<Item = Agent> {
    Agent::known().filter(|agent| restorer(*agent).can_write())
}

/// The agents that keep their history inside each project.
pub fn in_projects() -> impl Iterator<Item = Agent> {
    all()
        .filter(|descriptor| descriptor.is_in_projects)
        .map(|descriptor| descriptor.agent)
}

/// The source that a file belongs to, according to the surest reader that claims it.
pub fn recognise(path: &Path, probe: &Probe) -> Option<Source> {
    let mut descriptors: Vec<_> = all().collect();
    descriptors.sort_by_key(|descriptor| descriptor.recognition);
    descriptors
        .iter()
        .find_map(|descriptor| descriptor.reader.recognise(path, probe))
}

/// What the readers take, as a list in words.
pub fn formats() -> String {
    let mut products: Vec<_> = all()
        .filter(|descriptor| descriptor.recognition != Recognition::Generic)
        .map(|descriptor| descriptor.product)
        .collect();
    let last = products.pop().unwrap_or_default();
    let others = products.join(", ");
    format!("{others} and {last}, {}", message_list::FORMAT)
}

/// What an agent means by the name of an event. Any other agent's names are understood too, so that
/// people can wire up an agent by hand.
pub fn hook_event(agent: Agent, name: &str) -> HookEvent {
    descriptor(agent)
        .into_iter()
        .chain(all())
        .find_map(|descriptor| descriptor.hooks.event(name))
        .unwrap_or(HookEvent::ArchiveOnly)
}

/// See [`super::Hooks::source_name_part`].
pub fn hook_source_name_part(agent: Agent) -> Option<&'static str> {
    descriptor(agent)?.hooks.source_name_part
}

impl Agent {
    /// The agents that this build knows.
    pub(crate) fn known() -> impl Iterator<Item = Self> {
        all().map(|descriptor| descriptor.agent)
    }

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
        Self::known()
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
