//! Merges archives through a remote that holds immutable objects.
//!
//! An object is a bundle with what one machine knew about one session that the remote did not. Merging is the same as
//! for any other copy, so the order of arrival does not matter. What a machine remembers about a remote only saves
//! work: it is dropped whenever it disagrees with the remote's listing.

mod bucket;
mod memories;
mod object;
mod remote;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use object::Key;
pub use remote::Remote;

use crate::bundle::{self, Holdings, Merger, Record, Trust};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::home::LockedHome;
use crate::model::SessionId;
use crate::store::{Change, Db, OpenChanges, Texts, Tombstone};
use object::{Name, Objects};

#[derive(Default)]
pub struct Outcome {
    /// Sessions and memories.
    pub received: usize,
    pub sent: usize,
    pub bytes_sent: u64,
    /// Objects that have not arrived whole, or that build on one that has not. The next sync tries them again.
    pub waiting: usize,
    /// Objects without encryption, which are ignored when there is a key.
    pub unencrypted: usize,
}

/// What the remote is known to hold of one session.
#[derive(Default, Serialize, Deserialize)]
struct State {
    objects: BTreeSet<String>,
    holdings: Holdings,
    /// The session's revision when the remote last had all of it.
    revision: Option<i64>,
}

fn load<T: serde::de::DeserializeOwned + Default>(
    db: &Db,
    objects: &Objects,
    name: &str,
) -> Result<T> {
    Ok(db
        .sync_state(&objects.id, name)?
        .and_then(|json| serde_json::from_slice(&json).ok())
        .unwrap_or_default())
}

fn encode(state: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(state).unwrap_or_default()
}

fn state_of(db: &Db, objects: &Objects, id: SessionId) -> Result<State> {
    let state: State = load(db, objects, &id.to_string())?;
    let listed: BTreeSet<_> = objects
        .of(&id.to_string())
        .iter()
        .map(Name::to_string)
        .collect();
    Ok(if state.objects.is_subset(&listed) {
        state
    } else {
        State::default()
    })
}

/// `progress` is told the sessions done, and how many there are.
pub fn sync(
    home: &LockedHome,
    remote: &Remote,
    key: Option<&Key>,
    progress: &dyn Fn(u64, u64),
) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    let objects = Objects::list(remote, key, home.folder(), &mut outcome)?;
    let mut merger = Merger::new(&home.store, Trust::AsStored)?;
    let mut waiting = BTreeMap::new();
    // A second pass fetches the earlier objects of sessions whose tombstones the first one lifted.
    loop {
        let ids: Vec<SessionId> = objects
            .groups()
            .filter_map(|group| group.parse().ok())
            .collect();
        for (done, id) in (1..).zip(&ids) {
            waiting.insert(*id, pull(&objects, &mut merger, *id)?);
            progress(done, ids.len() as u64);
        }
        merger.finish()?;
        if !std::mem::take(&mut merger.writer.tally.lifted) {
            break;
        }
    }
    (outcome.received, outcome.waiting) = (
        merger.writer.tally.changed.len(),
        outcome.waiting + waiting.values().sum::<usize>(),
    );

    let revisions = home.store.connection()?.revisions()?;
    for (done, (id, revision)) in (1..).zip(&revisions) {
        push(home, &objects, *id, *revision, &mut outcome)?;
        progress(done, revisions.len() as u64);
    }
    memories::sync(home, &objects, &mut outcome)?;
    Ok(outcome)
}

/// Returns how many of the session's objects must wait.
fn pull(objects: &Objects, merger: &mut Merger, id: SessionId) -> Result<usize> {
    let (mut state, mut waiting) = (state_of(&merger.writer, objects, id)?, 0);
    let unseen: Vec<_> = objects
        .of(&id.to_string())
        .iter()
        .filter(|name| !state.objects.contains(&name.to_string()))
        .collect();
    for name in &unseen {
        // Nobody should wait to write while we wait for the network.
        if objects.is_slow() {
            merger.writer.commit()?;
        }
        let Some(content) = objects.fetch(name)? else {
            waiting += 1;
            continue;
        };
        let (mut grave, mut lifts, incomplete) = (None, false, merger.incomplete);
        bundle::read_from(content, name.to_string().as_ref(), &mut |record| {
            state.holdings.note(&record);
            match (&record, &grave) {
                (Record::Session(header), _) if header.id != id => {
                    return Err(Error::damaged_input(
                        format!("{name} holds another session"),
                        "",
                    ));
                }
                (Record::Session(header), _) => grave = merger.writer.tombstone_covering(header)?,
                (Record::Message(message), Some((_, Tombstone::Pruned(keys)))) => {
                    lifts |= message.kind.is_counted() && !keys.contains(&message.key)
                }
                _ => {}
            }
            if grave.is_some() {
                Ok(())
            } else {
                merger.take(record)
            }
        })?;
        match grave {
            Some((grave, _)) if lifts => {
                return merger
                    .writer
                    .apply(&mut OpenChanges::default(), Change::Lift(grave))
                    .map(|()| 0);
            }
            _ if merger.incomplete > incomplete => waiting += 1,
            _ => drop(state.objects.insert(name.to_string())),
        }
    }
    if !unseen.is_empty() {
        merger
            .writer
            .save_sync_state(&objects.id, &id.to_string(), &encode(&state))?;
    }
    Ok(waiting)
}

fn push(
    home: &Home,
    objects: &Objects,
    id: SessionId,
    revision: i64,
    outcome: &mut Outcome,
) -> Result<()> {
    let db = home.store.read()?;
    let mut state = state_of(&db, objects, id)?;
    if state.revision == Some(revision) {
        return Ok(());
    }
    let (file, has_news) = objects.pack(|out, path| {
        bundle::write_to(out, path, |emit| {
            bundle::session(&db, id, Texts::Verified, Some(&mut state.holdings), emit)
        })
    })?;
    drop(db);
    if has_news {
        state
            .objects
            .insert(objects.upload(&id.to_string(), file, outcome)?.to_string());
    }
    state.revision = Some(revision);
    home.store
        .write(|writer| writer.save_sync_state(&objects.id, &id.to_string(), &encode(&state)))
}
