//! Merges the objects that this machine has not seen.

use std::io::Read;

use super::Outcome;
use super::name::Name;
use super::object::Objects;
use super::state::SessionState;
use crate::bundle::{self, Holdings, Merger, Record, Trust};
use crate::error::{Error, Result};
use crate::home::LockedHome;
use crate::model::SessionId;
use crate::ops::import::Progress;
use crate::store::{Change, Db, OpenChanges, Revival, Tombstone};

/// What became of one object.
enum Merged {
    /// It is in the archive, or belongs to a session that stays removed.
    Done,
    /// It does not match its name.
    Damaged,
    /// It builds on an object that has not arrived whole.
    MustWait,
    /// It has news of a pruned session, whose tombstone is under this id.
    Revives(SessionId),
}

pub fn all(
    home: &LockedHome,
    objects: &Objects,
    progress: Progress,
    outcome: &mut Outcome,
) -> Result<()> {
    let ids: Vec<SessionId> = objects
        .groups()
        .filter_map(|group| group.parse().ok())
        .collect();
    let mut merger = Merger::new(&home.store, Trust::AsStored)?;
    loop {
        let mut waiting = 0;
        for (done, id) in (1..).zip(&ids) {
            waiting += session(objects, &mut merger, *id)?;
            progress(done, ids.len() as u64);
        }
        merger.finish()?;
        // Another pass fetches the earlier objects of sessions whose tombstones this one lifted.
        if !std::mem::take(&mut merger.writer.tally.lifted) {
            outcome.received = merger.writer.tally.changed.len();
            outcome.waiting += waiting;
            return Ok(());
        }
    }
}

/// Returns how many of the session's objects must wait for another.
fn session(objects: &Objects, merger: &mut Merger, id: SessionId) -> Result<usize> {
    let mut state = SessionState::load(&merger.writer, objects, id)?;
    let listed = objects.of(&id.to_string()).iter();
    let mut unseen: Vec<&Name> = listed
        .filter(|name| !state.objects.contains(&name.to_string()))
        .collect();
    if unseen.is_empty() {
        return Ok(0);
    }
    loop {
        let mut waiting = Vec::new();
        let mut may_go_on = false;
        for name in unseen {
            // Nobody should wait to write while we wait for the network.
            if objects.is_slow() {
                merger.writer.commit()?;
            }
            match object(objects, merger, id, name, &mut state.holdings)? {
                Merged::Done => {
                    state.objects.insert(name.to_string());
                    // What an earlier object builds on may have been sent again in this one.
                    may_go_on |= !waiting.is_empty();
                }
                Merged::Damaged => {}
                Merged::MustWait => waiting.push(name),
                Merged::Revives(pruned) => {
                    merger
                        .writer
                        .apply(&mut OpenChanges::default(), Change::Lift(pruned))?;
                    return Ok(0);
                }
            }
        }
        if !may_go_on {
            state.save(&mut merger.writer, objects, id)?;
            return Ok(waiting.len());
        }
        unseen = waiting;
    }
}

fn object(
    objects: &Objects,
    merger: &mut Merger,
    id: SessionId,
    name: &Name,
    holdings: &mut Holdings,
) -> Result<Merged> {
    let Some(content) = objects.fetch(name)? else {
        return Ok(Merged::Damaged);
    };
    let incomplete_before = merger.incomplete;
    let mut tombstone = None;
    let mut revival = Revival::default();
    read(content, name, &mut |record| {
        holdings.note(&record);
        if let Record::Session(header) = &record {
            if header.id != id {
                return Err(Error::damaged_input(
                    format!("{name} holds another session"),
                    "",
                ));
            }
            tombstone = merger.writer.tombstone_covering(header)?;
        }
        match (&tombstone, record) {
            (None, record) => merger.take(record)?,
            (Some((_, Tombstone::Pruned(pruned))), Record::Message(message)) => {
                revival.observe(pruned, &message)
            }
            (Some(_), _) => {}
        }
        Ok(())
    })?;

    if let Some((removed, _)) = tombstone {
        if revival.needs_earlier_messages() {
            observe_all(objects, &merger.writer, removed, &mut revival)?;
        }
        if revival.has_gone_on() {
            return Ok(Merged::Revives(removed));
        }
    }
    Ok(if merger.incomplete > incomplete_before {
        Merged::MustWait
    } else {
        Merged::Done
    })
}

/// Shows `revival` every message that the remote has of a pruned session.
fn observe_all(objects: &Objects, db: &Db, id: SessionId, revival: &mut Revival) -> Result<()> {
    let Some(Tombstone::Pruned(pruned)) = db.tombstone(id)? else {
        return Ok(());
    };
    for name in objects.of(&id.to_string()) {
        let Some(content) = objects.fetch(name)? else {
            continue;
        };
        read(content, name, &mut |record| {
            if let Record::Message(message) = record {
                revival.observe(&pruned, &message);
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn read(content: impl Read, name: &Name, emit: bundle::Emit) -> Result<()> {
    bundle::read_from(content, name.to_string().as_ref(), emit)
}
