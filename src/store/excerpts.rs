//! A few messages of a session, without loading the texts of the others.

use std::collections::BTreeMap;

use super::Db;
use crate::error::Result;
use crate::model::{Kind, Message, SessionId};

impl Db {
    /// A message with those of its neighbours on its branch that are wanted.
    pub fn around(
        &self,
        id: SessionId,
        number: u32,
        before: usize,
        after: usize,
        is_wanted: impl Fn(Kind) -> bool,
    ) -> Result<Vec<Message>> {
        let outline = self.outline(id)?;
        let message = outline.numbered(number)?;
        let mut branch = outline.branch_through(message);
        branch.retain(|other| is_wanted(other.kind) || other.number == number);
        let Some(position) = branch.iter().position(|other| other.number == number) else {
            // Events and snapshots are beside the tree, and have no neighbours.
            return self.fill(id, &[message]);
        };
        let first = position.saturating_sub(before);
        let last = position.saturating_add(after).min(branch.len() - 1);
        self.fill(id, &branch[first..=last])
    }

    /// The prompts that start the turns of the active branch.
    pub fn prompts(&self, id: SessionId) -> Result<Vec<Message>> {
        let outline = self.outline(id)?;
        let mut prompts = outline.branch();
        prompts.retain(|message| message.starts_turn());
        self.fill(id, &prompts)
    }

    /// The files that a session changed, each with the number of the last message that did.
    pub fn changed_files(&self, id: SessionId) -> Result<BTreeMap<String, u32>> {
        let sql = "SELECT c.path, max(m.number) FROM file_changes c
                   JOIN messages m ON m.session = c.session AND m.key = c.message
                   WHERE c.session = ? AND NOT m.inherited
                   GROUP BY c.path";
        let files = self.all(sql, [self.row_of(id)?], |row| Ok(row.try_into()?))?;
        Ok(BTreeMap::from_iter(files))
    }
}
