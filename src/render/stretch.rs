//! Some steps of a thread as blocks, for the readers in the browser and the terminal.

use std::ops::Range;

use foldhash::HashMap;

use super::block::{Block, Detail};
use super::page::Page;
use crate::archive::Archive;
use crate::archive::thread::Thread;
use crate::error::Result;
use crate::model::{Kind, Message};
use crate::text::Redactor;

/// A step as it is read.
pub struct Shown {
    /// Its position in the thread.
    pub position: usize,
    pub block: Block,
    /// For a summary, the positions of the steps that it took from the model's view.
    pub hidden: Range<usize>,
}

/// The steps at these positions, but for those that have nothing to show at this detail.
pub fn stretch(
    archive: &Archive,
    thread: &Thread,
    positions: impl IntoIterator<Item = usize>,
    detail: Detail,
    redactor: &Redactor,
) -> Result<Vec<Shown>> {
    let session = &thread.session;
    let positions = Vec::from_iter(positions);
    let mut steps = thread.needed_to_read(&positions);
    let mut position_by_number = HashMap::default();
    for position in positions {
        if let Some(step) = thread.steps.get(position) {
            steps.push(step);
            position_by_number.insert(step.number, position);
            position_by_number.extend(step.result.map(|result| (result, position)));
        }
    }
    let messages = archive.messages_of(session.id(), steps)?;

    // A thread holds injected context only where that very message was asked for.
    let is_injected =
        |message: &&Message| message.kind == Kind::Context && message.label().is_none();
    let (injected, ordinary): (Vec<_>, Vec<_>) = messages.iter().partition(is_injected);
    let mut blocks = Page::excerpt(session, &ordinary, detail, redactor);
    blocks.extend(Page::excerpt(
        session,
        &injected,
        Detail::WithContext,
        redactor,
    ));

    let mut shown = Vec::new();
    for block in blocks {
        let Some(&position) = position_by_number.get(&block.number) else {
            continue;
        };
        let summary = messages
            .iter()
            .find(|message| message.number == block.number && message.kind == Kind::Summary);
        shown.push(Shown {
            position,
            hidden: summary.map_or(0..0, |summary| thread.hidden_by(summary)),
            block,
        });
    }
    shown.sort_by_key(|one| one.position);
    Ok(shown)
}
