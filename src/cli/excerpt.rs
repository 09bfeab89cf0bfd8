//! One message with its neighbours, as `show` and `search --context` print it.

use super::app::App;
use crate::error::Result;
use crate::model::SessionId;
use crate::render::{Detail, Page, text};
use crate::text::Redactor;

pub fn excerpt(app: &App, id: SessionId, number: u32, radius: usize) -> Result<String> {
    let archive = app.archive()?.holder_of(id)?;
    let session = archive.session_by_id(id)?;
    let messages = archive.messages_around(id, number, radius, radius)?;
    let messages: Vec<_> = messages.iter().collect();
    let redactor = Redactor::verbatim();
    let blocks = Page::excerpt(&session, &messages, Detail::WithContext, &redactor);
    Ok(text::blocks(&blocks, app.console.is_styled))
}
