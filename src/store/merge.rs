//! The rules by which a copy of a session joins what we hold. Nothing here ever removes a message.

use super::messages::Held;
use super::{Prepared, SessionRow, Writer};
use crate::error::Result;
use crate::model::{Header, Message, MessageKey, SessionId, Timestamp};

/// Where a copy comes from, which decides how far it is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An agent's files. They carry no stamps, and may have been cut short or rewritten.
    Source,
    /// Our own originals, read by a better parser. Its reading replaces the old one.
    Reparse,
    /// Another archive, the trash, or this process. The latest stamp wins.
    Archive,
}

/// One copy of one session while it is being merged.
pub(super) struct Merge {
    pub id: SessionId,
    pub row: SessionRow,
    origin: Origin,
    is_first: bool,
    /// The time of the newest message in the copy.
    latest: Timestamp,
    last_added: Option<MessageKey>,
    /// Held messages that this copy gives another parent: key, old parent, new parent.
    moves: Vec<(MessageKey, Option<MessageKey>, MessageKey)>,
}

impl Writer {
    pub(super) fn open_merge(&mut self, header: &Header, origin: Origin) -> Result<Merge> {
        let (id, row) = (header.id, self.ensure_session(header)?);
        Ok(Merge {
            id,
            row,
            origin,
            is_first: true,
            latest: Timestamp::default(),
            last_added: None,
            moves: Vec::new(),
        })
    }

    pub(super) fn merge_message(
        &mut self,
        merge: &mut Merge,
        mut incoming: Prepared,
    ) -> Result<()> {
        let message = &mut incoming.message;
        let is_first = message.kind.is_in_tree() && std::mem::take(&mut merge.is_first);
        merge.latest = merge.latest.max(message.time);
        if let Some(held) = self.held(merge.row, message.key)? {
            if let Some(parent) = message
                .parent
                .filter(|parent| Some(*parent) != held.message.parent)
            {
                merge.moves.push((message.key, held.message.parent, parent));
            }
            return self.complete(merge, held, incoming);
        }
        // A source that begins with something new has lost its beginning, and goes on from what we hold.
        if is_first && message.parent.is_none() && merge.origin == Origin::Source {
            message.parent = self
                .head_of(merge)?
                .filter(|head| head.time <= message.time)
                .map(|head| head.key);
        }
        merge.last_added = Some(message.key);
        let number = self.count_message(merge.row, &incoming.message)?;
        self.tally.messages += u64::from(incoming.message.kind.is_counted());
        self.tally.changed.insert(merge.id);
        self.insert_message(merge.row, number, &mut incoming)
    }

    /// Adds what a copy knows about a held message. Text is replaced only by its completion.
    fn complete(&mut self, merge: &Merge, held: Held, mut incoming: Prepared) -> Result<()> {
        let (old, new) = (&held.message, &incoming.message);
        let is_reparse =
            merge.origin == Origin::Reparse && self.reparsed.insert((merge.row, new.key));
        let takes_text = held.hash != incoming.hash
            && (old.partial || !new.partial)
            && (is_reparse || (old.partial && !new.partial && !new.text.is_empty()) || {
                let text = self.text(held.text)?;
                new.kind == old.kind && new.text.len() > text.len() && new.text.starts_with(&text)
            });
        let mut merged = Message {
            usage: if is_reparse {
                new.usage
            } else {
                old.usage.highest(new.usage)
            },
            inherited: old.inherited || new.inherited,
            failed: old.failed || new.failed,
            partial: old.partial && (new.partial || (held.hash != incoming.hash && !takes_text)),
            tool: old.tool.clone().or_else(|| new.tool.clone()),
            model: old.model.clone().or_else(|| new.model.clone()),
            ..old.clone()
        };
        if is_reparse && (takes_text || held.hash == incoming.hash) {
            merged.kind = new.kind;
        }
        let has_new_details = self.insert_details(merge.row, new)?;
        if !takes_text && merged == *old && !has_new_details {
            return Ok(());
        }
        merged.echo = if takes_text { new.echo } else { old.echo };
        let text = if takes_text {
            self.intern(merge.row, &mut incoming)?
        } else {
            held.text
        };
        self.update_message(merge.row, &merged, text)?;
        self.release(held.text)?;
        self.tally.changed.insert(merge.id);
        self.mark_for_recount(merge.row)
    }

    fn head_of(&self, merge: &Merge) -> Result<Option<Message>> {
        let head = self.value("SELECT head FROM sessions WHERE row = ?", [merge.row])?;
        Ok(head
            .map(|key| self.held(merge.row, key))
            .transpose()?
            .flatten()
            .map(|held| held.message))
    }

    pub(super) fn close_merge(&mut self, merge: Merge, mut copy: Header) -> Result<()> {
        // A message moves only to make room for ones that belong between it and its parent.
        for &(key, old, new) in &merge.moves {
            if self.descends(merge.row, new, old, Some(key))? {
                self.execute(
                    "UPDATE messages SET parent = ? WHERE session = ? AND key = ?",
                    (new, merge.row, key),
                )?;
                self.mark_for_recount(merge.row)?;
            }
        }
        let held = self.session(merge.id)?.header;
        let is_current = if merge.origin == Origin::Archive {
            copy.head >= held.head
        } else {
            self.stamp(&merge, &held, &mut copy)?
        };
        if self.edit(merge.id, |held| merge_headers(held, copy, is_current))? {
            self.tally.changed.insert(merge.id);
        }
        let sql = "UPDATE sessions SET listed = 1, linked = 0 WHERE row = ? AND NOT listed AND started NOT NULL";
        self.execute(sql, [merge.row]).map(drop)
    }

    /// Gives a source's head and title the stamps that let them win, if the source is at least as new as our copy.
    /// Returns whether it is.
    fn stamp(&self, merge: &Merge, held: &Header, copy: &mut Header) -> Result<bool> {
        let (head, title) = (copy.head.value, copy.title.value.take());
        (copy.head, copy.title) = (held.head.clone(), held.title.clone());
        let is_behind = match self.head_of(merge)? {
            None => false,
            Some(current) if head.is_none() || merge.latest < current.time => true,
            // The source was cut short.
            Some(current) => {
                head != merge.last_added
                    && head != Some(current.key)
                    && self.descends(merge.row, current.key, head, None)?
            }
        };
        if !is_behind {
            copy.head.set(head, merge.latest);
        } else {
            copy.skipped = held.skipped.clone();
        }
        if title.is_some() && (!is_behind || held.title.value.is_none()) {
            copy.title.set(title, merge.latest);
        }
        Ok(!is_behind)
    }
}

/// `is_current` says that the copy is at least as new as what we hold.
fn merge_headers(held: &mut Header, copy: Header, is_current: bool) {
    fn keep_first<T>(held: &mut Option<T>, copy: Option<T>) {
        *held = held.take().or(copy);
    }
    fn keep_latest<T: Ord + Default>(held: &mut T, copy: T) {
        *held = std::mem::take(held).max(copy);
    }
    copy.started
        .into_iter()
        .chain(copy.last_active)
        .for_each(|time| held.span(time));
    keep_first(&mut held.parent, copy.parent);
    keep_first(&mut held.cwd, copy.cwd);
    held.folders.extend(copy.folders);
    keep_first(&mut held.project, copy.project);
    keep_first(&mut held.remote, copy.remote);
    keep_first(&mut held.root, copy.root);
    for (held, copy) in [
        (&mut held.branch, copy.branch),
        (&mut held.model, copy.model),
    ] {
        if copy.is_some() && (is_current || held.is_none()) {
            *held = copy;
        }
    }
    keep_latest(&mut held.head, copy.head);
    keep_latest(&mut held.title, copy.title);
    keep_latest(&mut held.name, copy.name);
    keep_latest(&mut held.pinned, copy.pinned);
    keep_latest(&mut held.ended, copy.ended);
    held.reported = held.reported.highest(copy.reported);
    if is_current {
        held.skipped = copy.skipped;
    }
}
