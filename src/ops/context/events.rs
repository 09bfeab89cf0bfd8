//! The event log, and the snapshots that are stored as it grows.

use super::record::add_aside;
use super::snapshot::Snapshot;
use crate::error::{Error, Result};
use crate::model::{EventType, Kind, Message, SessionId, Timestamp};
use crate::store::{Store, Writer};

const EVENTS_PER_SNAPSHOT: u64 = 10;

pub fn log(store: &Store, id: SessionId, kind: EventType, text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::invalid(
            "the event has no text",
            "say in a line what happened",
        ));
    }
    store.write(|writer| {
        add_aside(
            writer,
            id,
            Message::event(kind, Timestamp::now(), text.trim()),
        )?;
        if writer.session(id)?.events % EVENTS_PER_SNAPSHOT == 0 {
            store_snapshot(writer, id)
        } else {
            Ok(())
        }
    })
}

pub fn store_snapshot(writer: &mut Writer, id: SessionId) -> Result<()> {
    let snapshot = Snapshot::of(writer, id)?;
    // Dated by what it describes, so that storing it is no activity.
    let time = writer.session(id)?.last_active();
    add_aside(
        writer,
        id,
        Message::new(Kind::Snapshot, time, snapshot.to_string()),
    )
    .map(drop)
}
