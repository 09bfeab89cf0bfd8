//! Merging one message.

use super::aliases::Times;
use super::{Merge, Move, Origin};
use crate::error::Result;
use crate::model::{Message, Tokens};
use crate::store::messages::Held;
use crate::store::{Prepared, Writer};

impl Writer {
    pub(in crate::store) fn merge_message(
        &mut self,
        merge: &mut Merge,
        mut incoming: Prepared,
    ) -> Result<()> {
        let redactions = self.current_redactions()?;
        if !redactions.is_empty() {
            let times = Times::of(&incoming.message);
            incoming = incoming.redacted(&redactions);
            self.adopt_held_keys(merge, &mut incoming.message, times)?;
        }
        incoming.pack = merge.pack;
        let new = &incoming.message;
        let begins_copy = new.kind.is_in_tree() && !merge.has_had_tree_message;
        merge.has_had_tree_message |= new.kind.is_in_tree();
        merge.latest = merge.latest.max(new.time);
        let Some(held) = self.held(merge.row, new.key)? else {
            return if begins_copy {
                self.add_first(merge, incoming)
            } else {
                self.add(merge, incoming)
            };
        };

        if held.hash == incoming.hash && self.heal(held.text, &incoming)? {
            self.tally.changed.insert(merge.id);
        }
        let is_correction = self.corrects(merge, &held.message, new);
        let change = move_for(merge.origin, &held.message, new, is_correction);
        merge.moves.extend(change);
        if is_correction {
            self.replace(merge, held, incoming)
        } else {
            self.complete(merge, held, incoming)
        }
    }

    /// True when `new` is a better reading of the message than `old`.
    fn corrects(&mut self, merge: &Merge, old: &Message, new: &Message) -> bool {
        // A preview knows less of the tree and of the tokens, whichever reader gave it.
        if new.partial && !old.partial {
            return false;
        }
        match merge.origin {
            Origin::Source => false,
            Origin::Archive => new.reader > old.reader,
            Origin::Reparse => {
                new.reader >= old.reader && self.replaced.messages.insert((merge.row, new.key))
            }
        }
    }

    /// A source that begins with something new has lost its beginning, and goes on from our head.
    fn add_first(&mut self, merge: &mut Merge, mut incoming: Prepared) -> Result<()> {
        let message = &mut incoming.message;
        if message.parent.is_none() && merge.origin == Origin::Source {
            let head = self.head_of(merge.row)?;
            message.parent = head
                .filter(|head| head.time <= message.time)
                .map(|head| head.key);
        }
        self.add(merge, incoming)
    }

    fn add(&mut self, merge: &mut Merge, mut incoming: Prepared) -> Result<()> {
        let message = &incoming.message;
        merge.last_added = Some(message.key);
        if merge.origin == Origin::Reparse {
            self.replaced.messages.insert((merge.row, message.key));
        }
        let number = self.count_message(merge.row, message)?;
        self.tally.messages += u64::from(message.kind.is_counted());
        self.tally.changed.insert(merge.id);
        self.insert_message(merge.row, number, &mut incoming)
    }

    /// Takes the copy's reading of a held message.
    fn replace(&mut self, merge: &Merge, held: Held, incoming: Prepared) -> Result<()> {
        let old = &held.message;
        let new = &incoming.message;
        let ends_preview = old.partial && !new.partial;
        let merged = Message {
            time: if ends_preview { new.time } else { old.time },
            kind: new.kind,
            echo: new.echo,
            partial: new.partial,
            tool: new.tool.clone(),
            call_id: new.call_id.clone(),
            model: new.model.clone(),
            failed: new.failed,
            usage: new.usage,
            // Linking forks marks copies too, and no reader knows of that.
            inherited: old.inherited || new.inherited,
            ..old.clone()
        };
        let has_other_details = self.replace_details(merge.row, new)?;
        let takes_text = held.hash != incoming.hash;
        let is_changed = takes_text || has_other_details || merged != *old;
        let merged = Message {
            reader: new.reader,
            ..merged
        };
        if is_changed {
            self.store_changed(merge, &held, &merged, takes_text.then_some(incoming))
        } else if merged.reader != old.reader {
            self.update_message(merge.row, &merged, held.text)
        } else {
            Ok(())
        }
    }

    /// Adds what a copy knows about a held message. Text is replaced only by its completion.
    fn complete(&mut self, merge: &Merge, held: Held, incoming: Prepared) -> Result<()> {
        let old = &held.message;
        let new = &incoming.message;
        // An older reader's details, or a longer text of its, may be just what was mended.
        let is_believed = new.reader >= old.reader;
        let text_differs = held.hash != incoming.hash;
        let ends_preview = old.partial && !new.partial && !new.text.is_empty();
        let takes_text =
            text_differs && (ends_preview || (is_believed && self.continues_text(&held, new)?));

        let mut merged = old.clone();
        let has_new_text = takes_text || !text_differs;
        merged.partial = old.partial && (new.partial || !has_new_text);
        if takes_text {
            merged.echo = new.echo;
        }
        let mut has_new_details = false;
        if is_believed {
            merged.usage = merged_usage(old, new);
            merged.inherited |= new.inherited;
            merged.failed |= new.failed;
            merged.tool = merged.tool.or_else(|| new.tool.clone());
            merged.model = merged.model.or_else(|| new.model.clone());
            has_new_details = if old.partial && !merged.partial {
                // A preview may have had to guess at these.
                merged.kind = new.kind;
                merged.time = new.time;
                merged.tool = new.tool.clone().or(merged.tool);
                merged.call_id = new.call_id.clone().or(merged.call_id);
                self.replace_details(merge.row, new)?
            } else if new.partial && !old.partial {
                false
            } else {
                self.add_changes_and_compaction(merge.row, new)?
            };
        }
        if !takes_text && !has_new_details && merged == *old {
            return Ok(());
        }
        if is_believed && merged.usage == new.usage {
            if merged.usage != old.usage || merged.model != old.model {
                merged.requests.clone_from(&new.requests);
                self.replace_requests(merge.row, &merged)?;
            }
        } else if merged.usage != old.usage {
            self.replace_requests(merge.row, &merged)?;
        }
        self.store_changed(merge, &held, &merged, takes_text.then_some(incoming))
    }

    /// True when `new` is the held text with more at its end.
    fn continues_text(&self, held: &Held, new: &Message) -> Result<bool> {
        let is_step_back = new.partial && !held.message.partial;
        if is_step_back || new.kind != held.message.kind {
            return Ok(false);
        }
        let Some(text) = self.text_if_sound(held.text)? else {
            // Any whole copy is better than a damaged text.
            return Ok(!new.partial && !new.text.is_empty());
        };
        Ok(new.text.len() > text.len() && new.text.starts_with(&text))
    }

    fn store_changed(
        &mut self,
        merge: &Merge,
        held: &Held,
        merged: &Message,
        new_text: Option<Prepared>,
    ) -> Result<()> {
        let text = match new_text {
            Some(mut prepared) => self.intern(merge.row, &mut prepared)?,
            None => held.text,
        };
        self.update_message(merge.row, merged, text)?;
        self.release(held.text)?;
        self.tally.changed.insert(merge.id);
        self.mark_for_recount(merge.row)
    }
}

/// The move that the copy `new` asks for, if its place in the tree may be believed.
fn move_for(origin: Origin, old: &Message, new: &Message, is_correction: bool) -> Option<Move> {
    let is_from_archive = origin == Origin::Archive;
    // A repair leaves previews whose place is a guess, and that must not spread to sound copies.
    let may_be_guess = is_from_archive && new.partial && !old.partial;
    if new.parent == old.parent || may_be_guess {
        return None;
    }
    let ends_preview = old.partial && !new.partial && new.reader >= old.reader;
    // In an agent's file, a missing parent may only mean that the beginning was cut off.
    let is_known_root = is_from_archive && ends_preview;
    (new.parent.is_some() || is_known_root).then_some(Move {
        key: new.key,
        old_parent: old.parent,
        new_parent: new.parent,
        is_correction: is_correction || ends_preview,
    })
}

/// Counts only grow, except that the whole message overrules a preview. A preview may have been
/// billed for a neighbour that its source left out.
fn merged_usage(old: &Message, new: &Message) -> Tokens {
    match (old.partial, new.partial) {
        (true, false) => new.usage,
        (false, true) => old.usage,
        _ => old.usage.highest(new.usage),
    }
}
