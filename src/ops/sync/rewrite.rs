//! Replaces one of a session's objects by a copy with other records.

use super::name::Name;
use super::object::Objects;
use crate::bundle::{self, Emit, Record};
use crate::error::Result;

/// What a filter did with a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filtered {
    Unchanged,
    Changed,
}

/// What became of an object.
#[derive(Debug, PartialEq, Eq)]
pub enum Rewritten {
    Unchanged,
    Replaced(Name),
    /// It does not match its name, and was left as it is.
    Damaged,
}

/// Shows `filter` each record but the first line, and keeps what it emits: that record, others or
/// none. Release 1 reads an object in its layout, so the filter must add no new type of record.
///
/// The replacement has the old object's layout, place in the sequence and encryption. It is
/// uploaded before the old one is deleted, so an interruption leaves both.
pub fn rewrite(
    objects: &mut Objects,
    name: &Name,
    filter: &mut dyn FnMut(Record, Emit) -> Result<Filtered>,
) -> Result<Rewritten> {
    let Some(content) = objects.fetch(name)? else {
        return Ok(Rewritten::Damaged);
    };
    let mut has_changed = false;
    let (file, ()) = objects.pack(|out, path| {
        bundle::write_to(out, path, |emit| {
            bundle::read_from(content, name.path().as_ref(), &mut |record| {
                if !matches!(record, Record::Bundle { .. }) {
                    has_changed |= filter(record, emit)? == Filtered::Changed;
                }
                Ok(())
            })
        })
    })?;
    if !has_changed {
        return Ok(Rewritten::Unchanged);
    }
    let replacement = objects.put(name.layout, &name.group, name.sequence, file)?;
    if replacement == *name {
        return Ok(Rewritten::Unchanged);
    }
    objects.enlist(replacement.clone());
    objects.delete(name)?;
    Ok(Rewritten::Replaced(replacement))
}
