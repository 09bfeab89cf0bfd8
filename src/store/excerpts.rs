//! A few messages of a session, without loading the texts of the others.

use std::collections::BTreeMap;

use super::Db;
use crate::error::Result;
use crate::model::{Kind, Message, SessionId};

impl Db {
    /// A message with its neighbours on its branch. Injected context is shown only when it is asked for itself.
    pub fn around(
        &self,
        id: SessionId,
        number: u32,
        before: usize,
        after: usize,
    ) -> Result<Vec<Message>> {
        let outline = self.outline(id)?;
        let message = outline.numbered(number)?;
        let mut branch = outline.branch_through(message);
        branch.retain(|other| other.kind != Kind::Context || other.number == number);
        match branch.iter().position(|other| other.number == number) {
            Some(at) => self.fill(
                id,
                &branch[at.saturating_sub(before)..=at.saturating_add(after).min(branch.len() - 1)],
            ),
            None => self.fill(id, &[message]),
        }
    }

    /// Those on the active branch.
    pub fn prompts(&self, id: SessionId) -> Result<Vec<Message>> {
        let outline = self.outline(id)?;
        self.fill(
            id,
            &outline
                .branch()
                .into_iter()
                .filter(|message| message.kind == Kind::Prompt)
                .collect::<Vec<_>>(),
        )
    }

    /// The first prompt and the first reply.
    pub fn opening(&self, id: SessionId) -> Result<Vec<Message>> {
        let outline = self.outline(id)?;
        let branch = outline.branch();
        let first = |kind| {
            branch
                .iter()
                .copied()
                .find(|message| message.kind == kind && message.label().is_none())
        };
        self.fill(
            id,
            &[Kind::Prompt, Kind::Reply]
                .into_iter()
                .filter_map(first)
                .collect::<Vec<_>>(),
        )
    }

    /// Each with the number of the last message that changed it.
    pub fn changed_files(&self, id: SessionId) -> Result<BTreeMap<String, u32>> {
        let sql = "SELECT c.path, max(m.number) FROM file_changes c
            JOIN messages m ON m.session = c.session AND m.key = c.message WHERE c.session = ? AND NOT m.inherited
            GROUP BY c.path";
        Ok(self
            .all(sql, [self.row_of(id)?], |row| Ok(row.try_into()?))?
            .into_iter()
            .collect())
    }
}
