//! Carries out `delete --permanent --everywhere`, on the remote and on the machines that use it.
//!
//! An erasure is an archive-wide object that lists session ids. It is no record of a bundle, so
//! nothing that is imported can be one. It stays on the remote for good: a machine with release 1
//! does not see it and sends its copy again, which the next sync of any other removes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};

use serde::{Deserialize, Serialize};

use super::archive_wide::{self, Kind};
use super::name::{Layout, Name};
use super::object::Objects;
use super::state::{encode, load};
use super::{Outcome, Remote};
use crate::bundle::Record;
use crate::error::Result;
use crate::files;
use crate::home::{Home, LockedHome};
use crate::model::{Header, SessionId};
use crate::ops::retention::remove::erase;
use crate::store::Reach;

type Ids = BTreeSet<SessionId>;

/// What this machine has read on a remote, by the names of objects, so that it fetches each once.
#[derive(Default, Serialize, Deserialize)]
struct Seen {
    /// The sessions that each erasure lists.
    erasures: BTreeMap<String, Ids>,
    /// The session that an object's session worked for, if any.
    supervisors: BTreeMap<String, Option<SessionId>>,
}

/// Must come before the sessions are exchanged, so that an erased one is neither taken nor sent.
pub fn exchange(
    home: &LockedHome,
    remote: &Remote,
    objects: &mut Objects,
    outcome: &mut Outcome,
) -> Result<()> {
    let group = Kind::Erasures.group();
    let before: Seen = load(&home.store.connection()?, objects, group)?;
    let mut seen = Seen {
        erasures: fetch_erasures(objects, &before)?,
        ..Seen::default()
    };
    let listed: Ids = seen.erasures.values().flatten().copied().collect();
    if listed.is_empty() && erased_here(home)?.is_empty() {
        return Ok(());
    }
    erase_locally(home, &listed, outcome)?;
    let sub_agents = absent_sub_agents(home, objects, &before, &mut seen)?;
    erase_sub_agents(home, &sub_agents, outcome)?;

    let wanted = erased_here(home)?;
    // The erasure goes first: without it, a machine that finds the objects gone sends them again.
    let news = &wanted - &listed;
    if !news.is_empty() {
        let name = archive_wide::send(objects, Kind::Erasures, &news, outcome)?;
        seen.erasures.insert(name.to_string(), news);
    }
    objects.discard_damaged(&before.erasures.into_keys().collect())?;
    remove_objects(remote, objects, &wanted, outcome)?;
    home.store
        .write(|writer| writer.save_sync_state(&objects.id, group, &encode(&seen)))
}

fn fetch_erasures(objects: &Objects, before: &Seen) -> Result<BTreeMap<String, Ids>> {
    let mut erasures = BTreeMap::new();
    for name in archive_wide::list(objects, Kind::Erasures) {
        let ids = match before.erasures.get(&name.to_string()) {
            Some(ids) => Some(ids.clone()),
            None => archive_wide::fetch(objects, &name)?,
        };
        if let Some(ids) = ids {
            erasures.insert(name.to_string(), ids);
        }
    }
    Ok(erasures)
}

/// The sessions that this archive has erased, and wants erased everywhere.
fn erased_here(home: &Home) -> Result<Ids> {
    let db = home.store.connection()?;
    Ok(Ids::from_iter(db.erased_sessions(Reach::Everywhere)?))
}

fn erase_locally(home: &LockedHome, ids: &Ids, outcome: &mut Outcome) -> Result<()> {
    let pending = Vec::from_iter(ids - &erased_here(home)?);
    if pending.is_empty() {
        return Ok(());
    }
    for &id in &pending {
        if home.store.connection()?.find_session(id)?.is_some() {
            outcome.erased += 1;
        }
    }
    let removed = erase(home, &pending, Reach::Everywhere)?;
    outcome.erased_copies.extend(removed.survivors);
    Ok(())
}

/// Other machines may have sent sub-agents of an erased session that this one never had.
fn erase_sub_agents(
    home: &LockedHome,
    supervisors: &BTreeMap<SessionId, SessionId>,
    outcome: &mut Outcome,
) -> Result<()> {
    loop {
        let erased = erased_here(home)?;
        let mut found = Ids::new();
        for (id, supervisor) in supervisors {
            if erased.contains(supervisor) && !erased.contains(id) {
                found.insert(*id);
            }
        }
        if found.is_empty() {
            return Ok(());
        }
        erase_locally(home, &found, outcome)?;
    }
}

/// The sub-agents that the remote has and this archive has not, each with its supervisor.
fn absent_sub_agents(
    home: &Home,
    objects: &Objects,
    before: &Seen,
    seen: &mut Seen,
) -> Result<BTreeMap<SessionId, SessionId>> {
    let erased = erased_here(home)?;
    let db = home.store.connection()?;
    let mut sub_agents = BTreeMap::new();
    for group in objects.groups() {
        let (Ok(id), Some(newest)) = (group.parse(), objects.of(group).last()) else {
            continue;
        };
        if erased.contains(&id) || db.find_session(id)?.is_some() {
            continue;
        }
        let supervisor = match before.supervisors.get(&newest.to_string()) {
            Some(supervisor) => *supervisor,
            None => match fetch_header(objects, newest)? {
                Some(header) if header.id == id => header.supervisor(),
                _ => continue,
            },
        };
        seen.supervisors.insert(newest.to_string(), supervisor);
        if let Some(supervisor) = supervisor {
            sub_agents.insert(id, supervisor);
        }
    }
    Ok(sub_agents)
}

/// It follows the first line of every object of a session. `None` for one that is damaged.
fn fetch_header(objects: &Objects, name: &Name) -> Result<Option<Box<Header>>> {
    let Some(content) = objects.fetch(name)? else {
        return Ok(None);
    };
    let Some(Ok(line)) = BufReader::new(content).split(b'\n').nth(1) else {
        return Ok(None);
    };
    match serde_json::from_slice(&line) {
        Ok(Record::Session(header)) => Ok(Some(header)),
        _ => Ok(None),
    }
}

fn remove_objects(
    remote: &Remote,
    objects: &mut Objects,
    ids: &Ids,
    outcome: &Outcome,
) -> Result<()> {
    let is_erased = |name: &Name| name.group.parse().is_ok_and(|id| ids.contains(&id));
    let mut names = objects.damaged();
    names.extend(objects.all().cloned());
    // The listing leaves these out, but they are the ones that anyone can read.
    if outcome.unencrypted > 0 {
        for layout in Layout::ALL {
            for (path, _) in remote.list(layout.folder())? {
                names.extend(Name::parse(layout, &path));
            }
        }
    }
    for name in names.into_iter().filter(is_erased) {
        objects.delete(&name)?;
    }
    // A session's folder may also hold what a killed upload or a copying program has left.
    if let Remote::Folder(folder) = remote {
        for layout in Layout::ALL {
            for id in ids {
                files::remove(&folder.join(layout.folder()).join(id.to_string()))?;
            }
        }
    }
    Ok(())
}
