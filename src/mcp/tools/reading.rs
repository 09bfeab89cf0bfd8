//! The `read` tool: a message with its neighbours, or a memory.

use crate::archive::Archive;
use crate::archive::memories::ID_PREFIX;
use crate::error::Result;
use crate::mcp::answer::{Answer, Entry, MAX_PART_BYTES};
use crate::mcp::arguments::{Arguments, required};
use crate::model::Message;
use crate::text::Redactor;

const DEFAULT_BEFORE: usize = 2;
const MAX_BEFORE: usize = 5;
const DEFAULT_AFTER: usize = 8;
const MAX_AFTER: usize = 50;
const MAX_NEIGHBOUR_BYTES: usize = 1200;

/// How much to show around the message that is asked for.
struct Span {
    before: usize,
    after: usize,
    /// The byte at which the text starts.
    offset: usize,
}

impl Span {
    fn of(arguments: &Arguments) -> Self {
        match arguments.offset {
            // Whoever goes on within a long message has seen its neighbours.
            Some(offset) if offset > 0 => Self {
                before: 0,
                after: 0,
                offset,
            },
            _ => Self {
                before: arguments.before.unwrap_or(DEFAULT_BEFORE).min(MAX_BEFORE),
                after: arguments.after.unwrap_or(DEFAULT_AFTER).min(MAX_AFTER),
                offset: 0,
            },
        }
    }
}

pub fn read(archive: &Archive, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
    let wanted = required(&arguments.session, "session")?;
    let span = Span::of(arguments);
    let mut answer = Answer::new();
    if wanted.starts_with(ID_PREFIX) {
        let memory = archive.memory(wanted)?;
        let entry = Entry {
            heading: memory.id(),
            text: redactor.filter(&memory.text).into_owned(),
        };
        answer.quote_part(&entry, span.offset, MAX_PART_BYTES);
        return Ok(answer.finish());
    }

    let (session, referenced) = archive.find_reference(wanted)?;
    let title = Entry::of_session(&session, redactor);
    answer.quote(&title.heading, &title.text);
    // A search gives the number 0 to a hit in the title.
    let number = match arguments.message.or(referenced) {
        None | Some(0) => archive.first_message_number(session.id())?,
        given => given,
    };
    if let Some(number) = number {
        // One message more than is shown tells whether the session goes on.
        let messages =
            archive.messages_around(session.id(), number, span.before, span.after + 1)?;
        quote_messages(&mut answer, &messages, number, &span, redactor);
    }
    Ok(answer.finish())
}

fn quote_messages(
    answer: &mut Answer,
    messages: &[Message],
    wanted: u32,
    span: &Span,
    redactor: &Redactor,
) {
    let position = messages.iter().position(|message| message.number == wanted);
    let last_shown = position.unwrap_or(0) + span.after;
    for (index, message) in messages.iter().enumerate() {
        let max_bytes = if message.number == wanted {
            MAX_PART_BYTES
        } else {
            MAX_NEIGHBOUR_BYTES
        };
        let entry = entry_for_message(message, redactor);
        if index > last_shown || !answer.quote_part(&entry, span.offset, max_bytes) {
            answer.say(format!(
                "It goes on: call again with message={} and before=0.",
                message.number
            ));
            return;
        }
    }
}

fn entry_for_message(message: &Message, redactor: &Redactor) -> Entry {
    let tool = redactor.filter(message.tool.as_deref().unwrap_or_default());
    Entry {
        heading: format!("[{}] {} {tool}", message.number, message.kind),
        text: redactor.filter(&message.text).into_owned(),
    }
}
