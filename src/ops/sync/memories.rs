//! Memories are files that people edit, so each edit is a version that names the one it replaces.
//!
//! Of versions that nothing replaces, the latest gets the name and the others are kept as
//! `NAME-conflict-….md`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::name::Name;
use super::object::Objects;
use super::{Outcome, encode, load};
use crate::error::{At, Result};
use crate::files;
use crate::home::Home;
use crate::model::{Digest, Timestamp};
use crate::ops::context::memory;
use crate::text::Redactions;

pub const GROUP: &str = "memories";

/// The name of an object on the remote.
type ObjectName = String;
/// The name of a file in the folder of memories.
type FileName = String;

#[derive(Serialize, Deserialize)]
struct Object {
    #[serde(flatten)]
    version: Version,
    text: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Version {
    file: FileName,
    time: Timestamp,
    digest: Digest,
    replaces: Option<ObjectName>,
}

/// What this machine knows of one remote.
#[derive(Default, Serialize, Deserialize)]
struct State {
    versions: BTreeMap<ObjectName, Version>,
    /// For each file here, the object that it last agreed with. A file that was removed keeps its
    /// entry, and so stays removed.
    agreed: BTreeMap<FileName, ObjectName>,
}

impl State {
    /// The object that each file should hold. Every machine that knows the same versions arrives
    /// at the same answer.
    fn wanted_files(&self) -> BTreeMap<FileName, ObjectName> {
        let mut current: Vec<_> = self
            .versions
            .iter()
            .filter(|(name, _)| !self.is_replaced(name))
            .collect();
        current.sort_by_key(|(name, version)| Reverse((version.time, *name)));

        let mut wanted: BTreeMap<FileName, ObjectName> = BTreeMap::new();
        for (name, version) in current {
            let file = match wanted.get(&version.file) {
                None => version.file.clone(),
                Some(winner) if self.has_text(winner, version.digest) => continue,
                Some(_) => conflict_file(version),
            };
            wanted.entry(file).or_insert(name.clone());
        }
        wanted
    }

    fn is_replaced(&self, name: &ObjectName) -> bool {
        self.versions
            .values()
            .any(|version| version.replaces.as_ref() == Some(name))
    }

    fn has_text(&self, name: &ObjectName, digest: Digest) -> bool {
        self.versions
            .get(name)
            .is_some_and(|version| version.digest == digest)
    }

    /// The object whose text a file has, unless the file has been edited.
    fn unedited_version(
        &self,
        file: &FileName,
        digest: Digest,
        wanted: Option<&ObjectName>,
    ) -> Option<ObjectName> {
        let mut candidates = Vec::from_iter(wanted);
        if let Some(agreed) = self.agreed.get(file) {
            candidates.push(agreed);
        } else {
            // A file that was copied here by other means may be any earlier version.
            for (name, version) in &self.versions {
                if version.file == *file {
                    candidates.push(name);
                }
            }
        }
        candidates
            .into_iter()
            .find(|name| self.has_text(name, digest))
            .cloned()
    }
}

fn conflict_file(version: &Version) -> FileName {
    let stem = version.file.trim_end_matches(".md");
    let digest = version.digest.to_string();
    format!("{stem}-conflict-{digest:.8}.md")
}

pub fn sync(home: &Home, objects: &Objects, outcome: &mut Outcome) -> Result<()> {
    let mut state: State = load(&home.store.connection()?, objects, GROUP)?;
    let agreed_before = state.agreed.clone();
    update_versions(objects, &mut state, outcome)?;
    let sent = send_edits(home, objects, &mut state, outcome)?;
    // A file whose object was damaged has just been sent again, unless it was removed here.
    let sent_again: BTreeSet<ObjectName> = agreed_before
        .into_iter()
        .filter(|(file, _)| state.agreed.contains_key(file))
        .map(|(_, name)| name)
        .collect();
    objects.discard_damaged(&sent_again)?;
    for (file, name) in state.wanted_files() {
        if state.agreed.get(&file) == Some(&name) {
            continue;
        }
        // What was just sent is not in the remote's listing yet, so it cannot be fetched.
        let fetched = fetch(objects, &name)?.map(|object| object.text);
        if let Some(text) = sent.get(&name).cloned().or(fetched) {
            files::write(&home.memories().join(&file), text)?;
            state.agreed.insert(file, name);
            outcome.received += 1;
        }
    }
    home.store
        .write(|writer| writer.save_sync_state(&objects.id, GROUP, &encode(&state)))
}

/// Deletes the versions that hold a secret. One that is in force is first sent again, redacted.
pub fn replace_versions(
    objects: &mut Objects,
    exposed: &[Name],
    redactions: &Redactions,
) -> Result<()> {
    let mut state = State::default();
    update_versions(objects, &mut state, &mut Outcome::default())?;
    let mut going: BTreeSet<ObjectName> = exposed.iter().map(Name::to_string).collect();
    for name in &going {
        let Some(mut object) = fetch(objects, name)? else {
            continue;
        };
        if state.is_replaced(name) {
            continue;
        }
        redactions.redact_text(&mut object.text);
        redactions.redact_text(&mut object.version.file);
        object.version.digest = Digest::of(object.text.as_bytes());
        object.version.replaces = None;
        // A machine that does not know the redaction sends the same version again and again.
        let wanted = state.wanted_files();
        let is_there = wanted.values().any(|other| {
            state.has_text(other, object.version.digest)
                && state.versions[other].file == object.version.file
        });
        if !is_there {
            let (packed, ()) =
                objects.pack(|out, path| serde_json::to_writer(out, &object).at(path))?;
            let replacement = objects.upload(GROUP, packed, &mut Outcome::default())?;
            objects.enlist(replacement);
        }
    }

    // What a deleted version had replaced would come back into force, so it goes too, and first.
    let listed = objects.of(GROUP).to_vec();
    for name in listed.iter().rev().map(Name::to_string) {
        if going.contains(&name)
            && let Some(version) = state.versions.get(&name)
        {
            going.extend(version.replaces.clone());
        }
    }
    for name in listed {
        if going.contains(&name.to_string()) {
            objects.delete(&name)?;
        }
    }
    Ok(())
}

/// Forgets the versions that have left the remote, and learns those that are new there.
fn update_versions(objects: &Objects, state: &mut State, outcome: &mut Outcome) -> Result<()> {
    let listed: Vec<ObjectName> = objects.of(GROUP).iter().map(ToString::to_string).collect();
    state.versions.retain(|name, _| listed.contains(name));
    state.agreed.retain(|_, name| listed.contains(name));
    for listed in objects.of(GROUP) {
        let name = listed.to_string();
        if state.versions.contains_key(&name) {
            continue;
        }
        if let Some(object) = fetch(objects, &name)? {
            state.versions.insert(name, object.version);
        } else if !objects.rotten().contains(listed) {
            outcome.waiting += 1;
        }
    }
    Ok(())
}

/// Gives `None` for an object that is not listed, has not arrived whole, or is no memory.
fn fetch(objects: &Objects, name: &str) -> Result<Option<Object>> {
    let listing = objects.of(GROUP);
    let Some(listed) = listing.iter().find(|listed| listed.to_string() == name) else {
        return Ok(None);
    };
    let Some(content) = objects.fetch(listed)? else {
        return Ok(None);
    };
    let object: Object = serde_json::from_reader(content).at(name)?;
    Ok(is_memory_file(&object.version.file).then_some(object))
}

/// The name comes from the remote, and must not lead out of the folder of memories.
fn is_memory_file(file: &str) -> bool {
    files::stays_inside(file) && !file.contains(['/', '\\']) && file.to_lowercase().ends_with(".md")
}

/// Uploads a version of each file that was edited here, and returns the texts that were sent.
fn send_edits(
    home: &Home,
    objects: &Objects,
    state: &mut State,
    outcome: &mut Outcome,
) -> Result<BTreeMap<ObjectName, String>> {
    let wanted = state.wanted_files();
    let mut sent = BTreeMap::new();
    for path in memory::paths(&home.memories())? {
        let file = files::name_of(&path).to_owned();
        let text = files::read_text(&path)?.unwrap_or_default();
        let digest = Digest::of(text.as_bytes());
        if let Some(name) = state.unedited_version(&file, digest, wanted.get(&file)) {
            state.agreed.insert(file, name);
            continue;
        }
        let modified = path.metadata().and_then(|metadata| metadata.modified());
        let version = Version {
            file: file.clone(),
            time: modified.at(&path)?.into(),
            digest,
            replaces: state.agreed.get(&file).cloned(),
        };
        let object = Object { version, text };
        let (packed, ()) =
            objects.pack(|out, path| serde_json::to_writer(out, &object).at(path))?;
        let name = objects.upload(GROUP, packed, outcome)?.to_string();
        state.agreed.insert(file, name.clone());
        state.versions.insert(name.clone(), object.version);
        sent.insert(name, object.text);
    }
    Ok(sent)
}
