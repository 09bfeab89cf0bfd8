//! Teammates' sessions are read in an archive that keeps nothing, by the code that reads our own.

use crate::bundle::{Merger, Record, Trust};
use crate::error::Result;
use crate::model::{Message, Session};
use crate::store::Store;

/// Messages get their numbers in the order given, from 1. That is how the server numbers them.
pub fn copy_into(
    store: &Store,
    sessions: impl IntoIterator<Item = Result<(Session, Vec<Message>)>>,
) -> Result<()> {
    let mut merger = Merger::new(store, Trust::AsStored)?;
    for each in sessions {
        let (session, messages) = each?;
        merger.take(Record::Session(Box::new(session.header)))?;
        for message in messages {
            merger.take(Record::Message(Message {
                number: 0,
                ..message
            }))?;
        }
    }
    merger.finish()
}
