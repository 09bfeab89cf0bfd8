//! Finds what a file was called when an agent wrote it, if it was renamed before git saw it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::matching::{TELLING, weight_of};
use super::places::Places;
use crate::agents::tools::{Call, ToolGroup};
use crate::error::Result;
use crate::model::{Kind, Message, tool};
use crate::ops::git::FileDiff;
use crate::search::Term;
use crate::store::{Db, Holder};

/// For how many files of one change this is tried.
pub const MOST_SEARCHES: usize = 8;
const LINES_SEARCHED: usize = 3;
/// A line that more texts hold than this is not particular to the file.
const MOST_TEXTS: usize = 200;

/// The files that are not here, and to which an edit wrote one of this file's longest lines.
pub fn former_names(db: &Db, places: &mut Places, file: &FileDiff) -> Result<BTreeSet<String>> {
    let mut lines: Vec<_> = file.after.iter().map(|line| line.text.trim()).collect();
    lines.retain(|line| weight_of(line) >= TELLING);
    lines.sort_by_key(|line| Reverse(line.len()));
    let phrases = lines.into_iter().filter_map(Term::parse_quoted);

    let mut names = BTreeSet::new();
    for phrase in phrases.take(LINES_SEARCHED) {
        let texts = db.matches(&phrase.expression())?;
        if texts.len() > MOST_TEXTS {
            continue;
        }
        for text in texts {
            let Some(holder) = db.holders(text)?.into_iter().find(is_edit) else {
                continue;
            };
            let session = places.session(holder.session)?;
            let tool_name = holder.tool.unwrap_or_default();
            let call = Message::call(holder.time, &tool_name, "", db.text(text)?);
            for edit in Call::of(&call).edits() {
                let path = tool::absolute(&edit.path, session.folder());
                names.extend(session.header.names_in_repository(&path).into_iter().next());
            }
        }
    }
    names.retain(|name| !places.top.join(name).exists());
    Ok(names)
}

/// Some agents apply their patches through the shell.
fn is_edit(holder: &Holder) -> bool {
    let group = holder.tool.as_deref().and_then(ToolGroup::of_tool);
    holder.kind == Kind::ToolCall && matches!(group, Some(ToolGroup::Edit | ToolGroup::Shell))
}
