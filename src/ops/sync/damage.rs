//! Finds the objects that have rotted on the remote, so that they are sent again.
//!
//! Only a machine that has merged an object has its content, and that machine has no reason to
//! fetch it. So each sync reads a few objects, going round the remote, and a machine that meets a
//! rotten one leaves a report, which makes the others read that one at once.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Outcome;
use super::archive_wide::{self, Kind};
use super::name::Name;
use super::object::Objects;
use super::state::{encode, load};
use crate::error::Result;
use crate::home::Home;
use crate::model::Timestamp;

/// The name of [`LastRead`] in the sync state.
const LAST_READ: &str = "last-read";
const MOST_OBJECTS_READ: usize = 64;
/// No further object is read once this much has been.
const ENOUGH_BYTES_READ: u64 = 8 << 20;
/// Requests to a bucket cost time and money, so it is not read at every sync.
const PAUSE_IN_BUCKET: Duration = Duration::from_hours(24);

/// How far round the remote this machine has got.
#[derive(Default, Serialize, Deserialize)]
struct LastRead {
    path: String,
    time: Timestamp,
}

/// A report, and the path of the object that it calls rotten.
pub struct Report {
    name: Name,
    subject: String,
}

/// Sets the rotten objects that it finds aside, and returns the reports that the remote has.
pub fn find(home: &Home, objects: &mut Objects) -> Result<Vec<Report>> {
    let mut reports = Vec::new();
    for name in archive_wide::list(objects, Kind::Damage) {
        let subject = archive_wide::fetch(objects, &name)?.unwrap_or_default();
        reports.push(Report { name, subject });
    }
    let subjects: BTreeSet<_> = reports.iter().map(|report| &report.subject).collect();
    if !subjects.is_empty() {
        for name in objects.all() {
            if subjects.contains(&name.path()) {
                objects.download(name)?;
            }
        }
    }
    read_next_few(home, objects)?;
    objects.set_rotten_aside();
    Ok(reports)
}

fn read_next_few(home: &Home, objects: &Objects) -> Result<()> {
    let mut last_read: LastRead = load(&home.store.connection()?, objects, LAST_READ)?;
    let now = Timestamp::now();
    if objects.is_slow() && (now.before(PAUSE_IN_BUCKET)..=now).contains(&last_read.time) {
        return Ok(());
    }
    let mut names: Vec<&Name> = objects.all().collect();
    if let Some(index) = names.iter().position(|name| name.path() == last_read.path) {
        names.rotate_left(index + 1);
    }
    let mut bytes = 0;
    for name in names.into_iter().take(MOST_OBJECTS_READ) {
        objects.download(name)?;
        last_read.path = name.path();
        last_read.time = now;
        bytes += name.size;
        if bytes >= ENOUGH_BYTES_READ {
            break;
        }
    }
    let state = encode(&last_read);
    home.store
        .write(|writer| writer.save_sync_state(&objects.id, LAST_READ, &state))
}

/// Reports the objects that are still rotten, and withdraws the reports of all others.
pub fn report(objects: &mut Objects, reports: &[Report]) -> Result<()> {
    let mut unreported: BTreeSet<String> = objects
        .rotten()
        .iter()
        .filter(|name| name.group != Kind::Damage.group())
        .map(Name::path)
        .collect();
    for report in reports {
        if !unreported.remove(&report.subject) {
            archive_wide::delete(objects, &report.name)?;
        }
    }
    for subject in unreported {
        // A report is nothing of the user's, so it does not count as sent.
        archive_wide::send(objects, Kind::Damage, &subject, &mut Outcome::default())?;
    }
    Ok(())
}
