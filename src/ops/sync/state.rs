//! What this machine remembers about a remote.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::name::Name;
use super::object::Objects;
use crate::bundle::Holdings;
use crate::error::Result;
use crate::model::SessionId;
use crate::store::{Db, Writer};

/// What the remote is known to hold of one session.
#[derive(Default, Serialize, Deserialize)]
pub struct SessionState {
    /// The names of the objects that we have merged or sent.
    pub objects: BTreeSet<String>,
    pub holdings: Holdings,
    /// The session's revision when the remote last had all of it.
    pub revision: Option<i64>,
    /// Objects that we had merged or sent, and that have since gone or been damaged. They stay
    /// here until the session has been sent again.
    #[serde(default)]
    pub lost: BTreeSet<String>,
}

impl SessionState {
    /// It starts afresh if the remote has lost any object that it relies on.
    pub fn load(db: &Db, objects: &Objects, id: SessionId) -> Result<Self> {
        let group = id.to_string();
        let state: Self = load(db, objects, &group)?;
        let listed: BTreeSet<_> = objects.of(&group).iter().map(Name::to_string).collect();
        if state.objects.is_subset(&listed) {
            return Ok(state);
        }
        Ok(Self {
            lost: &state.lost | &(&state.objects - &listed),
            ..Self::default()
        })
    }

    pub fn save(&self, writer: &mut Writer, objects: &Objects, id: SessionId) -> Result<()> {
        writer.save_sync_state(&objects.id, &id.to_string(), &encode(self))
    }
}

/// The state of one group of objects. One that cannot be read only costs work, so it is dropped.
pub fn load<T: DeserializeOwned + Default>(db: &Db, objects: &Objects, group: &str) -> Result<T> {
    let json = db.sync_state(&objects.id, group)?.unwrap_or_default();
    Ok(serde_json::from_slice(&json).unwrap_or_default())
}

pub fn encode(state: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(state).unwrap_or_default()
}
