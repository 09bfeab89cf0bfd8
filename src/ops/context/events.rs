//! The event log, and the snapshots that are stored as it grows.

use super::record::add_aside;
use super::snapshot::Snapshot;
use crate::error::{Error, Result};
use crate::model::{EventType, Kind, Message, SessionId, Timestamp};
use crate::store::{Store, Writer};

const EVENTS_PER_SNAPSHOT: u64 = 10;

pub fn log(store: &Store, id: SessionId, kind: EventType, text: &str) -> Result<()> {
    let text = text.trim();
    if text.is_empty() {
        return Err(Error::invalid(
            "the event has no text",
            "say in a line what happened",
        ));
    }
    store.write(|writer| {
        add_aside(writer, id, Message::event(kind, Timestamp::now(), text))?;
        if writer.session(id)?.events % EVENTS_PER_SNAPSHOT == 0 {
            store_snapshot(writer, id)?;
        }
        Ok(())
    })
}

pub fn store_snapshot(writer: &mut Writer, id: SessionId) -> Result<()> {
    let text = Snapshot::of(writer, id)?.to_string();
    // It takes the time of what it describes, so that storing it does not count as activity.
    let time = writer.session(id)?.last_active();
    add_aside(writer, id, Message::new(Kind::Snapshot, time, text))?;
    Ok(())
}
