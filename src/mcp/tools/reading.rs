//! The `read` tool: a message with its neighbours, the outline of a session, or a memory.

use crate::archive::Archive;
use crate::archive::memories::ID_PREFIX;
use crate::error::Result;
use crate::mcp::answer::{Answer, Entry, MAX_PART_BYTES};
use crate::mcp::arguments::{Arguments, View, required};
use crate::model::Message;
use crate::text::{Redactor, one_line, shorten};

const DEFAULT_BEFORE: usize = 2;
const MAX_BEFORE: usize = 5;
const DEFAULT_AFTER: usize = 8;
const MAX_AFTER: usize = 50;
const MAX_NEIGHBOUR_BYTES: usize = 1200;
const MAX_OUTLINE_PROMPTS: usize = 100;
const MAX_OUTLINE_CHARS: usize = 160;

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

    let archive = archive.holder_anywhere(wanted)?;
    let (session, referenced) = archive.find_reference(wanted)?;
    let title = Entry::of_session(&session, redactor);
    answer.quote(&title.heading, &title.text);
    if arguments.view == Some(View::Outline) {
        let prompts = archive.prompts(session.id())?;
        let entries = prompts.iter().map(|prompt| outline_entry(prompt, redactor));
        answer.quote_page(
            entries,
            span.offset..span.offset.saturating_add(MAX_OUTLINE_PROMPTS),
        );
        return Ok(answer.finish());
    }
    // A search gives the number 0 to a hit in the title.
    let number = match arguments.message.or(referenced) {
        None | Some(0) => archive.first_message_number(session.id())?,
        given => given,
    };
    if let Some(number) = number {
        // One message more than is shown tells whether the session goes on.
        let after = span.after + 1;
        let messages = if arguments.view == Some(View::Dialogue) {
            archive.dialogue_around(session.id(), number, span.before, after)?
        } else {
            archive.messages_around(session.id(), number, span.before, after)?
        };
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

fn outline_entry(prompt: &Message, redactor: &Redactor) -> Entry {
    let text = one_line(&redactor.filter(&prompt.text));
    Entry {
        heading: format!("[{}] {}", prompt.number, prompt.time.on_screen()),
        text: shorten(&text, MAX_OUTLINE_CHARS).into(),
    }
}
