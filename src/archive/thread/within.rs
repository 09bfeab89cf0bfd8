//! The thread of a range of messages.

use foldhash::HashSet;

use super::{Step, Thread};
use crate::archive::Archive;
use crate::error::Result;
use crate::model::{Kind, Message, MessageRange, SessionId};

impl Archive {
    /// The branch that holds a range, and the range with its ends moved to the first and the last
    /// step that shows any of it. An open end stays open.
    pub(crate) fn thread_within(
        &self,
        id: SessionId,
        range: MessageRange,
    ) -> Result<(Thread, MessageRange)> {
        let skeleton = self.home.store.read()?.skeleton(id)?;
        let messages = range.select(&skeleton)?;
        let has_step = |one: &&&Message| one.kind != Kind::Context || one.label().is_some();
        let tip = messages.iter().rfind(has_step).or(messages.last());
        let thread = self.thread(id, tip.map(|message| message.number))?;

        // A result is shown with its call, which may stand before the range or its other calls.
        let numbers: HashSet<_> = messages.iter().map(|message| message.number).collect();
        let is_within = |step: &&Step| {
            numbers.contains(&step.number) || step.result.is_some_and(|it| numbers.contains(&it))
        };
        let first = thread.steps.iter().find(is_within);
        let last = thread.steps.iter().rfind(is_within);
        let shown = MessageRange {
            first: first.map_or(range.first, |step| step.number),
            last: range.last.and(last.map(|step| step.number)),
        };
        Ok((thread, shown))
    }
}
