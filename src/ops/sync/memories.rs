//! Memories are files that people edit, so each edit is a version that names the one it replaces.
//!
//! Of versions that nothing replaces, the latest gets the name and the others are kept as `NAME-conflict-….md`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::object::Objects;
use super::{Outcome, encode, load};
use crate::error::{At, Result};
use crate::files;
use crate::home::Home;
use crate::model::{Digest, Timestamp};
use crate::ops::context::memory;

const GROUP: &str = "memories";

#[derive(Serialize, Deserialize)]
struct Object {
    #[serde(flatten)]
    version: Version,
    text: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Version {
    file: String,
    time: Timestamp,
    digest: Digest,
    /// The name of an object.
    replaces: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// By the name of their object.
    versions: BTreeMap<String, Version>,
    /// For each file here, the object that it last agreed with. A file that was removed keeps its entry, and stays removed.
    agreed: BTreeMap<String, String>,
}

fn fetch(objects: &Objects, name: &str) -> Result<Option<Object>> {
    let content = objects
        .of(GROUP)
        .iter()
        .find(|listed| listed.to_string() == name)
        .map(|name| objects.fetch(name))
        .transpose()?;
    let object: Option<Object> = content
        .flatten()
        .map(serde_json::from_reader)
        .transpose()
        .at(name)?;
    let is_memory = |file: &str| {
        files::stays_inside(file)
            && !file.contains(['/', '\\'])
            && file.to_lowercase().ends_with(".md")
    };
    Ok(object.filter(|object| is_memory(&object.version.file)))
}

pub fn sync(home: &Home, objects: &Objects, outcome: &mut Outcome) -> Result<()> {
    let mut state: State = load(&home.store.connection()?, objects, GROUP)?;
    let listed: Vec<_> = objects.of(GROUP).iter().map(ToString::to_string).collect();
    state.versions.retain(|name, _| listed.contains(name));
    state.agreed.retain(|_, name| listed.contains(name));
    for name in &listed {
        if !state.versions.contains_key(name) {
            let object = fetch(objects, name)?;
            outcome.waiting += usize::from(object.is_none());
            state
                .versions
                .extend(object.map(|object| (name.clone(), object.version)));
        }
    }
    let sent = send_edits(home, objects, &mut state, outcome)?;
    for (file, name) in wanted_files(&state) {
        if state.agreed.get(&file) != Some(&name)
            && let Some(text) = sent
                .get(&name)
                .cloned()
                .or(fetch(objects, &name)?.map(|object| object.text))
        {
            files::write(&home.memories().join(&file), text)?;
            state.agreed.insert(file, name);
            outcome.received += 1;
        }
    }
    home.store
        .write(|writer| writer.save_sync_state(&objects.id, GROUP, &encode(&state)))
}

/// Returns the texts that were sent, by the name of their object.
fn send_edits(
    home: &Home,
    objects: &Objects,
    state: &mut State,
    outcome: &mut Outcome,
) -> Result<BTreeMap<String, String>> {
    let (mut sent, wanted) = (BTreeMap::new(), wanted_files(state));
    for path in memory::paths(&home.memories())? {
        let (file, text) = (
            files::name_of(&path).to_owned(),
            files::read_text(&path)?.unwrap_or_default(),
        );
        let (digest, agreed) = (
            Digest::of(text.as_bytes()),
            state.agreed.get(&file).cloned(),
        );
        let has_text = |name: &&String| {
            state
                .versions
                .get(*name)
                .is_some_and(|version| version.digest == digest)
        };
        // A file that was copied here by other means may be any earlier version.
        let earlier = state
            .versions
            .iter()
            .filter(|(_, version)| agreed.is_none() && version.file == file)
            .map(|(name, _)| name);
        if let Some(name) = wanted
            .get(&file)
            .into_iter()
            .chain(&agreed)
            .chain(earlier)
            .find(has_text)
            .cloned()
        {
            state.agreed.insert(file, name);
            continue;
        }
        let time = path
            .metadata()
            .and_then(|metadata| metadata.modified())
            .at(&path)?
            .into();
        let object = Object {
            version: Version {
                file: file.clone(),
                time,
                digest,
                replaces: agreed,
            },
            text,
        };
        let (packed, ()) =
            objects.pack(|out, path| serde_json::to_writer(out, &object).at(path))?;
        let name = objects.upload(GROUP, packed, outcome)?.to_string();
        state.agreed.insert(file, name.clone());
        state.versions.insert(name.clone(), object.version);
        sent.insert(name, object.text);
    }
    Ok(sent)
}

/// The object that each file should hold. Every machine that knows the same versions arrives at the same answer.
fn wanted_files(state: &State) -> BTreeMap<String, String> {
    let is_replaced = |name: &String| {
        state
            .versions
            .values()
            .any(|version| version.replaces.as_ref() == Some(name))
    };
    let mut tips: Vec<_> = state
        .versions
        .iter()
        .filter(|(name, _)| !is_replaced(name))
        .collect();
    tips.sort_by_key(|(name, version)| std::cmp::Reverse((version.time, *name)));
    let mut wanted = BTreeMap::<String, String>::new();
    for (name, version) in tips {
        let file = match wanted
            .get(&version.file)
            .and_then(|winner| state.versions.get(winner))
        {
            None => version.file.clone(),
            Some(winner) if winner.digest == version.digest => continue,
            Some(_) => {
                format!(
                    "{}-conflict-{:.8}.md",
                    version.file.trim_end_matches(".md"),
                    version.digest.to_string()
                )
            }
        };
        wanted.entry(file).or_insert(name.clone());
    }
    wanted
}
