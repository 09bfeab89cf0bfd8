use serde_json::{Value, json};

use crate::agents::message_list::{list_in, messages_of};
use crate::cli::app::App;
use crate::cli::console::{note, words_or_stdin};
use crate::error::{Error, Result};
use crate::model::{Kind, Message, Timestamp};
use crate::ops::context::record;

const SHAPE: &str = "give --role with plain text, or one {\"role\":…,\"content\":…} a line";

/// Add messages to a recorded session
#[derive(clap::Args)]
#[command(
    after_help = "Without --role and text, it reads OpenAI- or Anthropic-style messages as JSON
lines from stdin. All are stored, or none.

Examples:
  sessions append last --role user 'Why does the pool leak?'
  echo '{\"role\":\"assistant\",\"content\":\"A guard is kept.\"}' | sessions append last"
)]
pub struct Append {
    /// An id, a name, part of a title, or `last`
    session: String,
    /// The message [default: stdin]
    text: Vec<String>,
    /// Who says it [default with text: user]
    #[arg(long, ignore_case = true)]
    role: Option<Role>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Role {
    User,
    Assistant,
    System,
    Tool,
}

impl Append {
    pub fn run(self, app: &App) -> Result<()> {
        let home = app.writable_archive()?.home();
        let (session, text) = (
            app.archive()?.find_loosely(&self.session)?,
            words_or_stdin(&self.text)?,
        );
        if text.trim().is_empty() {
            return Err(Error::invalid("there is nothing to append", SHAPE));
        }
        let is_from_stdin = self.text.is_empty() || self.text == ["-"];
        let text = if is_from_stdin {
            text.trim_end_matches(['\r', '\n'])
        } else {
            &text
        };
        let messages = match self.role {
            None if is_from_stdin => parse(text)?,
            None | Some(Role::User) => vec![Message::prompt(text)],
            Some(Role::Assistant) => vec![Message::reply(text)],
            Some(Role::System) => vec![Message::of_kind(Kind::Context, text)],
            Some(Role::Tool) => {
                note(
                    "This result names no call, so no model is sent it. Pipe in JSON with a tool_call_id for that.",
                );
                vec![Message::of_kind(Kind::ToolResult, text)]
            }
        };
        let numbers = record::append(&home.store, session.id(), messages)?;
        let objects = numbers
            .iter()
            .map(|number| json!({ "id": session.id(), "number": number }));
        if app.globals.json {
            app.console.json(objects)
        } else {
            Ok(())
        }
    }
}

fn parse(text: &str) -> Result<Vec<Message>> {
    let (mut messages, mut values) = (
        Vec::new(),
        serde_json::Deserializer::from_str(text).into_iter::<Value>(),
    );
    while let Some(value) = values.next() {
        let value = value.map_err(|cause| {
            Error::invalid(
                format!("nothing was appended: stdin is not JSON ({cause})"),
                SHAPE,
            )
        })?;
        for item in list_in(&value).map_or(std::slice::from_ref(&value), Vec::as_slice) {
            messages.extend(messages_of(item, Timestamp::now(), false).ok_or_else(|| {
                let line = text[..values.byte_offset()].lines().count();
                Error::invalid(
                    format!("nothing was appended: line {line} is not a message"),
                    SHAPE,
                )
            })?);
        }
    }
    Ok(messages)
}
