//! `sessions append`: adds plain text or JSON messages to a recorded session.

use serde_json::{Deserializer, Value};

use crate::agents::message_list::{list_in, messages_of};
use crate::cli::app::App;
use crate::cli::console::{note, words_or_stdin};
use crate::error::{Error, Result};
use crate::model::{Kind, Message, Timestamp};
use crate::render::json::recording::AppendedJson;

const INPUT_HINT: &str = "give --role with plain text, or one {\"role\":…,\"content\":…} a line";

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
        let archive = app.writable_archive()?;
        let id = archive.find_loosely(&self.session)?.id();
        let numbers = archive.append_all(id, self.messages()?)?;
        if app.globals.json {
            for number in numbers {
                app.console.json([AppendedJson { id, number }])?;
            }
        }
        Ok(())
    }

    fn messages(&self) -> Result<Vec<Message>> {
        let input = words_or_stdin(&self.text)?;
        if input.trim().is_empty() {
            return Err(Error::invalid("there is nothing to append", INPUT_HINT));
        }
        let is_from_stdin = self.text.is_empty() || self.text == ["-"];
        let text = if is_from_stdin {
            input.trim_end_matches(['\r', '\n'])
        } else {
            &input
        };
        let message = match self.role {
            None if is_from_stdin => return parse_json_messages(text),
            None | Some(Role::User) => Message::prompt(text),
            Some(Role::Assistant) => Message::reply(text),
            Some(Role::System) => Message::of_kind(Kind::Context, text),
            Some(Role::Tool) => {
                note(
                    "This result names no call, so no model is sent it. \
                     Pipe in JSON with a tool_call_id for that.",
                );
                Message::of_kind(Kind::ToolResult, text)
            }
        };
        Ok(vec![message])
    }
}

/// Reads a series of JSON values, each of which is a message or holds a list of them.
fn parse_json_messages(text: &str) -> Result<Vec<Message>> {
    let mut messages = Vec::new();
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    while let Some(value) = values.next() {
        let value = value.map_err(|cause| refusal(&format!("stdin is not JSON ({cause})")))?;
        let items = match list_in(&value) {
            Some(list) => list.as_slice(),
            None => std::slice::from_ref(&value),
        };
        for item in items {
            let Some(parts) = messages_of(item, Timestamp::now(), false) else {
                let line = text[..values.byte_offset()].lines().count();
                return Err(refusal(&format!("line {line} is not a message")));
            };
            messages.extend(parts);
        }
    }
    Ok(messages)
}

fn refusal(reason: &str) -> Error {
    Error::invalid(format!("nothing was appended: {reason}"), INPUT_HINT)
}
