//! Objects that concern the whole archive and no single session. Each holds one JSON value.
//!
//! They lie in `sessions-v2/KIND/`, where release 1 does not look.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Outcome;
use super::name::{Layout, Name};
use super::object::Objects;
use crate::error::{At, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Redactions,
    /// Sessions that are to be erased on every machine.
    Erasures,
    /// Reports of rotten objects.
    Damage,
}

impl Kind {
    pub fn group(self) -> &'static str {
        match self {
            Self::Redactions => "redactions",
            Self::Erasures => "erasures",
            Self::Damage => "damage",
        }
    }
}

/// Oldest first.
pub fn list(objects: &Objects, kind: Kind) -> Vec<Name> {
    objects.of(kind.group()).to_vec()
}

/// `None` for an object that does not match its name. The sync counts it as waiting.
pub fn fetch<T: DeserializeOwned>(objects: &Objects, name: &Name) -> Result<Option<T>> {
    match objects.fetch(name)? {
        Some(content) => serde_json::from_reader(content).at(name.path()),
        None => Ok(None),
    }
}

pub fn send(
    objects: &mut Objects,
    kind: Kind,
    value: &impl Serialize,
    outcome: &mut Outcome,
) -> Result<Name> {
    let (file, ()) = objects.pack(|out, path| serde_json::to_writer(out, value).at(path))?;
    let name = objects.upload_to(Layout::V2, kind.group(), file, outcome)?;
    objects.enlist(name.clone());
    Ok(name)
}

pub fn delete(objects: &mut Objects, name: &Name) -> Result<()> {
    objects.delete(name)
}
