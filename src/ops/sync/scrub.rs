//! Exchanges redactions, and rids the remote of the objects that hold a redacted secret.
//!
//! Every sync does this for the objects that it has not searched yet, because a machine that does
//! not know a redaction sends its copy again as soon as it finds that gone.

use std::collections::BTreeSet;
use std::io::Read;

use serde::{Deserialize, Serialize};

use super::archive_wide::{self, Kind};
use super::name::Name;
use super::object::Objects;
use super::state::{encode, load};
use super::{Outcome, memories, push};
use crate::bundle::{self, Holdings, Merger};
use crate::error::{At, Result};
use crate::home::LockedHome;
use crate::model::SessionId;
use crate::ops::redact::bundles::{Scratch, Search};
use crate::ops::redact::{self, redact_memories};
use crate::text::{Redaction, Redactions};

/// Under this name the sync state has a [`Searched`].
const SEARCHED: &str = "searched";

/// The objects in which none of these redactions' secrets was found.
#[derive(Default, Serialize, Deserialize)]
struct Searched {
    redactions: BTreeSet<Redaction>,
    objects: BTreeSet<String>,
}

impl Searched {
    /// Searches a group's new objects, oldest first, and returns those that hold a secret.
    fn exposed_in(
        &mut self,
        objects: &Objects,
        group: &str,
        mut holds_secret: impl FnMut(&mut dyn Read, &Name) -> Result<bool>,
    ) -> Result<Vec<Name>> {
        let mut exposed = Vec::new();
        for name in objects.of(group) {
            if self.objects.contains(&name.path()) {
                continue;
            }
            let Some(mut content) = objects.fetch(name)? else {
                continue;
            };
            if holds_secret(&mut content, name)? {
                exposed.push(name.clone());
            } else {
                self.objects.insert(name.path());
            }
        }
        Ok(exposed)
    }
}

/// Applies the remote's redactions here, and sends those that it lacks.
pub fn exchange_redactions(
    home: &LockedHome,
    objects: &mut Objects,
    outcome: &mut Outcome,
) -> Result<()> {
    let mut theirs = BTreeSet::new();
    for name in archive_wide::list(objects, Kind::Redactions) {
        let listed: Option<Vec<Redaction>> = archive_wide::fetch(objects, &name)?;
        theirs.extend(listed.into_iter().flatten());
    }
    let ours: BTreeSet<_> = home.store.connection()?.redactions()?.iter().collect();
    let new_here: Redactions = theirs.difference(&ours).copied().collect();
    if !new_here.is_empty() {
        home.store
            .write(|writer| writer.add_redactions(&new_here))?;
    }
    outcome.unredacted_copies = redact::finish(home)?;

    let new_there: Vec<_> = ours.difference(&theirs).collect();
    if !new_there.is_empty() {
        archive_wide::send(objects, Kind::Redactions, &new_there, outcome)?;
    }
    Ok(())
}

/// Comes before the pull, since a tail that builds on a secret fits no original here.
pub fn remote(home: &LockedHome, objects: &mut Objects, outcome: &mut Outcome) -> Result<()> {
    let db = home.store.connection()?;
    let redactions = db.redactions()?;
    if redactions.is_empty() {
        return Ok(());
    }
    Scratch::remove_leftovers(home)?;
    // A secret may have been pasted into a memory by hand, and must not be sent.
    redact_memories(home, &redactions)?;

    let mut searched: Searched = load(&db, objects, SEARCHED)?;
    let current = redactions.iter().collect();
    if searched.redactions != current {
        searched.redactions = current;
        searched.objects.clear();
    }
    let groups = objects.groups();
    let ids: Vec<SessionId> = groups.filter_map(|group| group.parse().ok()).collect();
    for id in ids {
        let mut search = Search::new(home, &redactions);
        let exposed = searched.exposed_in(objects, &id.to_string(), |content, name| {
            search.is_in_bundle(content, name.path().as_ref())
        })?;
        if !exposed.is_empty() {
            replace_session(home, objects, id, &redactions, &exposed)?;
            outcome.redacted += exposed.len();
        }
    }
    let exposed = searched.exposed_in(objects, memories::GROUP, |content, name| {
        redactions.is_in_file(content).at(name.path())
    })?;
    if !exposed.is_empty() {
        memories::replace_versions(objects, &exposed, &redactions)?;
        outcome.redacted += exposed.len();
    }

    let listed: BTreeSet<String> = objects.all().map(Name::path).collect();
    searched.objects.retain(|path| listed.contains(path));
    let state = encode(&searched);
    home.store
        .write(|writer| writer.save_sync_state(&objects.id, SEARCHED, &state))
}

/// Replaces a session's objects with one redacted copy of all that they hold. That is made from the
/// remote alone, which may have the only copy, and is uploaded before anything is deleted.
fn replace_session(
    home: &LockedHome,
    objects: &mut Objects,
    id: SessionId,
    redactions: &Redactions,
    exposed: &[Name],
) -> Result<()> {
    let scratch = Scratch::new(home)?;
    let group = id.to_string();
    let mut replaced = merge_group(objects, &group, &mut scratch.merger()?)?;
    // One that builds on a missing object must go too. Its sender then sends it again, whole.
    replaced.extend(exposed.iter().cloned());

    let db = scratch.redact(redactions)?;
    for (layout, file) in push::pack_news(&db, objects, id, &mut Holdings::default())? {
        let name = objects.upload_to(layout, &group, file, &mut Outcome::default())?;
        objects.enlist(name);
    }
    // Newest first, so that an interruption leaves no tail without what it builds on.
    for name in replaced.iter().rev() {
        objects.delete(name)?;
    }
    Ok(())
}

/// Returns the objects that were merged whole.
fn merge_group(objects: &Objects, group: &str, merger: &mut Merger) -> Result<BTreeSet<Name>> {
    let mut merged = BTreeSet::new();
    loop {
        let mut has_waiting = false;
        let mut may_go_on = false;
        for name in objects.of(group) {
            if merged.contains(name) {
                continue;
            }
            let Some(content) = objects.fetch(name)? else {
                continue;
            };
            let incomplete_before = merger.incomplete;
            let path = name.path();
            bundle::read_from(content, path.as_ref(), &mut |record| merger.take(record))?;
            if merger.incomplete == incomplete_before {
                merged.insert(name.clone());
                // What an earlier object builds on may have been sent again in this one.
                may_go_on |= has_waiting;
            } else {
                has_waiting = true;
            }
        }
        if !may_go_on {
            merger.finish()?;
            return Ok(merged);
        }
    }
}
