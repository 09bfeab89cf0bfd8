//! The free text in headers and messages.

use super::Redactions;
use crate::model::{Header, Message};

impl Redactions {
    /// Returns whether there was anything to replace.
    pub fn redact_header(&self, header: &mut Header) -> bool {
        if self.is_empty() {
            return false;
        }
        let before = header.clone();
        let texts = [
            &mut header.title.value,
            &mut header.name.value,
            &mut header.cwd,
            &mut header.project,
            &mut header.remote,
            &mut header.branch,
            &mut header.model,
            &mut header.root,
        ];
        for text in texts.into_iter().flatten() {
            self.redact_text(text);
        }
        for mut folder in std::mem::take(&mut header.folders) {
            self.redact_text(&mut folder);
            header.folders.insert(folder);
        }
        for (mut kind, count) in std::mem::take(&mut header.skipped.unknown) {
            self.redact_text(&mut kind);
            header.skipped.unknown.insert(kind, count);
        }
        header.annotations.edit_tags(|tag| {
            self.redact_text(tag);
        });
        let notes = header.annotations.notes.values_mut();
        for text in notes.filter_map(|note| note.value.as_mut()) {
            self.redact_text(text);
        }
        *header != before
    }

    /// Returns whether there was anything to replace.
    pub fn redact_message(&self, message: &mut Message) -> bool {
        let mut has_redacted = self.redact_text(&mut message.text);
        let labels = [&mut message.tool, &mut message.call_id, &mut message.model];
        let paths = message.changes.iter_mut().map(|change| &mut change.path);
        let models = message.requests.iter_mut().flat_map(|each| &mut each.model);
        for text in labels.into_iter().flatten().chain(paths).chain(models) {
            has_redacted |= self.redact_text(text);
        }
        has_redacted
    }
}
