//! The user's tags and notes on a session.
//!
//! Each merges on its own, as a name does. One that is removed stays as an empty value with its
//! time, or any older copy would bring it back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Latest, MessageKey, Timestamp};

/// Its JSON form is part of the export format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Annotations {
    /// Whether each tag is set.
    pub tags: BTreeMap<String, Latest<bool>>,
    /// By the key of the message that each is on, or [`Self::WHOLE_SESSION`].
    pub notes: BTreeMap<MessageKey, Latest<Option<String>>>,
}

impl Annotations {
    pub const WHOLE_SESSION: MessageKey = MessageKey(0);

    /// Keeps a session from a team, with all that comes from it.
    pub const PRIVATE_TAG: &str = "private";

    /// Whether the tag for that is set, and since when. `None` if it never was.
    pub fn privacy(&self) -> Option<Latest<bool>> {
        let tags = self.tags.iter();
        let states = tags.filter(|(tag, _)| tag.eq_ignore_ascii_case(Self::PRIVATE_TAG));
        states
            .map(|(_, state)| state.clone())
            .max_by_key(|state| (state.value, state.at))
    }

    /// True when nothing was ever set.
    pub fn is_empty(&self) -> bool {
        self.tags.is_empty() && self.notes.is_empty()
    }

    /// The tags that are set, in order.
    pub fn current_tags(&self) -> impl Iterator<Item = &str> {
        let set = self.tags.iter().filter(|(_, is_set)| is_set.value);
        set.map(|(tag, _)| tag.as_str())
    }

    /// The texts of the notes that have not been removed.
    pub fn current_notes(&self) -> impl Iterator<Item = &str> {
        self.notes.values().filter_map(|note| note.value.as_deref())
    }

    /// A tag keeps the case in which it was typed, but is found in any.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.current_tags()
            .any(|held| held.eq_ignore_ascii_case(tag))
    }

    pub fn add_tag(&mut self, tag: &str, at: Timestamp) {
        if !self.has_tag(tag) {
            self.tags.entry(tag.into()).or_default().set(true, at);
        }
    }

    pub fn remove_tag(&mut self, tag: &str, at: Timestamp) {
        for (held, is_set) in &mut self.tags {
            if held.eq_ignore_ascii_case(tag) {
                is_set.set(false, at);
            }
        }
    }

    /// `None` removes the note. Returns the text that was there.
    pub fn set_note(
        &mut self,
        on: MessageKey,
        text: Option<String>,
        at: Timestamp,
    ) -> Option<String> {
        let earlier = self.notes.get(&on).and_then(|note| note.value.clone());
        if text != earlier {
            self.notes.entry(on).or_default().set(text, at);
        }
        earlier
    }

    pub fn merge(&mut self, copy: Self) {
        for (tag, is_set) in copy.tags {
            self.tags.entry(tag).or_default().merge(is_set);
        }
        for (on, note) in copy.notes {
            self.notes.entry(on).or_default().merge(note);
        }
    }

    /// Lets `edit` change each tag. Those that become the same are merged.
    pub fn edit_tags(&mut self, edit: impl Fn(&mut String)) {
        for (mut tag, is_set) in std::mem::take(&mut self.tags) {
            edit(&mut tag);
            self.tags.entry(tag).or_default().merge(is_set);
        }
    }
}

/// A note as it is listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct UserNote {
    /// The number of the message that it marks. `None` for a note on the whole session, and for
    /// one whose message has not arrived here.
    pub message: Option<u32>,
    pub text: String,
    pub time: Timestamp,
}
