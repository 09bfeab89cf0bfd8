//! Saves the words of lost tags and notes, which message 0 repeats for the index.

use super::{Loss, Rescue};
use crate::error::Result;
use crate::model::{Annotations, SessionId};
use crate::store::TextId;
use crate::store::headers::BEFORE_ANNOTATIONS;

impl Rescue {
    /// Each session's tags and notes as lines.
    fn indexed_annotations(&self) -> Result<Vec<(SessionId, String)>> {
        let mut indexed = Vec::new();
        if !self.is_damaged("tags") && !self.is_damaged("notes") {
            return Ok(indexed);
        }
        let sql = "SELECT id, text FROM sessions JOIN messages ON session = row AND number = 0";
        let labels: Vec<(SessionId, TextId)> =
            self.writer.all(sql, [], |row| Ok(row.try_into()?))?;
        for (session, text) in labels {
            let text = self.writer.text_if_sound(text)?.unwrap_or_default();
            if let Some((_, lines)) = text.split_once(BEFORE_ANNOTATIONS) {
                indexed.push((session, lines.to_owned()));
            }
        }
        Ok(indexed)
    }

    /// Nothing tells a tag from a note there, or which message a note was on. So the lines that a
    /// session no longer has are added to its own note. This must come before anything
    /// renews message 0.
    pub(super) fn restore_annotations(&mut self) -> Result<()> {
        for (session, indexed) in self.indexed_annotations()? {
            let held = self.writer.session(session)?.header.annotations;
            let texts = held.current_tags().chain(held.current_notes());
            let held_lines: Vec<_> = texts.flat_map(str::lines).collect();
            let lost: Vec<_> = indexed
                .lines()
                .filter(|line| !held_lines.contains(line))
                .collect();
            if lost.is_empty() {
                continue;
            }
            self.writer.edit(session, |header| {
                let notes = &mut header.annotations.notes;
                let note = notes.entry(Annotations::WHOLE_SESSION).or_default();
                let lines = note
                    .value
                    .as_deref()
                    .into_iter()
                    .chain(lost.iter().copied());
                note.value = Some(Vec::from_iter(lines).join("\n"));
                // As early as can be, so that any copy which knows better wins.
                note.at = note.at.next();
            })?;
            self.forget_sync_state(self.writer.row_of(session)?)?;
            self.losses.push(Loss::Annotations { session });
        }
        Ok(())
    }
}
