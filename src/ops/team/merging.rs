//! Which facts of a session stay, where a member's machines send different ones.

use crate::model::{Latest, Session};
use crate::text::marker;

/// `is_complete` says that ours has every message that the server has.
pub fn merged(ours: Session, held: Session, is_complete: bool) -> Session {
    let (mut ahead, behind) = if is_complete || ours.last_active() > held.last_active() {
        (ours, held)
    } else {
        (held, ours)
    };
    if markers_in(&behind.opening) > markers_in(&ahead.opening) {
        ahead.opening = behind.opening;
    }
    keep_later(&mut ahead.header.name, behind.header.name);
    keep_later(&mut ahead.header.title, behind.header.title);
    ahead
}

/// A redaction leaves a value's time as it was, so it decides between equals.
fn keep_later(value: &mut Latest<Option<String>>, other: Latest<Option<String>>) {
    if (other.at, markers_in(&other.value)) > (value.at, markers_in(&value.value)) {
        *value = other;
    }
}

fn markers_in(text: &Option<String>) -> usize {
    text.as_deref().map_or(0, marker::count_in)
}
