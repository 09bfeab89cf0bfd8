//! Sends what the remote lacks.

use std::fs::File;

use super::Outcome;
use super::name::Layout;
use super::object::Objects;
use super::state::SessionState;
use crate::bundle::{self, Holdings};
use crate::error::Result;
use crate::home::LockedHome;
use crate::model::SessionId;
use crate::ops::import::Progress;
use crate::store::{Db, Texts};

pub fn all(
    home: &LockedHome,
    objects: &Objects,
    progress: Progress,
    outcome: &mut Outcome,
) -> Result<()> {
    let revisions = home.store.connection()?.revisions()?;
    for (done, &(id, revision)) in (1..).zip(&revisions) {
        session(home, objects, id, revision, outcome)?;
        progress(done, revisions.len() as u64);
    }
    Ok(())
}

fn session(
    home: &LockedHome,
    objects: &Objects,
    id: SessionId,
    revision: i64,
    outcome: &mut Outcome,
) -> Result<()> {
    let db = home.store.read()?;
    let mut state = SessionState::load(&db, objects, id)?;
    if state.revision == Some(revision) {
        return Ok(());
    }
    let lost = std::mem::take(&mut state.lost);
    if !lost.is_empty() {
        state.holdings.forget_originals();
    }
    let packed = pack_news(&db, objects, id, &mut state.holdings)?;
    // No transaction stays open while we wait for the network.
    drop(db);
    for (layout, file) in packed {
        let name = objects.upload_to(layout, &id.to_string(), file, outcome)?;
        state.objects.insert(name.to_string());
    }
    objects.discard_damaged(&lost)?;
    state.revision = Some(revision);
    home.store.write(|writer| state.save(writer, objects, id))
}

/// Packs what a session has beyond `held`, as an object for each layout that it needs.
pub fn pack_news(
    db: &Db,
    objects: &Objects,
    id: SessionId,
    held: &mut Holdings,
) -> Result<Vec<(Layout, File)>> {
    let header = db.session(id)?.header;
    let mut packed = Vec::new();

    let (file, has_news) = objects.pack(|out, path| {
        bundle::write_to(out, path, |emit| {
            bundle::session(db, id, Texts::Verified, Some(held), emit)
        })
    })?;
    if has_news {
        let is_for_all = bundle::is_known_to_release_1(header.agent);
        packed.push((if is_for_all { Layout::V1 } else { Layout::V2 }, file));
    }

    if !header.annotations.is_empty() || !db.unknown_records(id)?.is_empty() {
        let (file, has_news) = objects.pack(|out, path| {
            bundle::write_to(out, path, |emit| bundle::additions(db, id, held, emit))
        })?;
        if has_news {
            packed.push((Layout::V2, file));
        }
    }

    Ok(packed)
}
