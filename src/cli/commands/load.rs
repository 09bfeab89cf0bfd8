//! `sessions load`: prints a conversation for a person or a model to continue from.

use crate::archive::recording::{Extent, LoadRequest};
use crate::cli::app::App;
use crate::error::Result;
use crate::model::{Message, Session};
use crate::render::{Detail, Page, chat, json, text};
use crate::text::Redactor;

/// Print the conversation to continue from
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessions load last
  sessions load auth-refactor --budget 8000 --format openai")]
pub struct Load {
    /// An id, a name, part of a title, or `last`
    session: String,
    /// The whole active branch, with nothing replaced by a summary
    #[arg(long)]
    full: bool,
    /// Keep the summary and as many recent messages as fit
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(20..))]
    budget: Option<u32>,
    /// Text for people, or messages for a model's API
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    /// Include what the agent injected, such as instructions and reminders
    #[arg(long)]
    injected: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Openai,
    Anthropic,
}

impl Load {
    pub fn run(self, app: &App) -> Result<()> {
        let session = app.caught_up_archive()?.find_loosely(&self.session)?;
        let request = self.request();
        let messages = app.summarizing(|archive| archive.load(&session, &request))?;
        match self.format {
            Format::Openai => app.console.json([chat::openai(&session, &messages)]),
            Format::Anthropic => app.console.json([chat::anthropic(&session, &messages)]),
            Format::Text if app.globals.json => {
                app.console.json(messages.iter().map(json::message))
            }
            Format::Text => print_text(app, &session, &messages),
        }
    }

    fn request(&self) -> LoadRequest {
        let extent = if self.full {
            Extent::Full
        } else {
            Extent::Compacted
        };
        LoadRequest {
            extent,
            budget: self.budget.map(|budget| budget as usize),
            includes_injected: self.injected,
        }
    }
}

fn print_text(app: &App, session: &Session, messages: &[Message]) -> Result<()> {
    let messages: Vec<_> = messages.iter().collect();
    let redactor = Redactor::verbatim();
    let blocks = Page::excerpt(session, &messages, Detail::WithContext, &redactor);
    app.console
        .page(&text::blocks(&blocks, app.console.is_styled))
}
