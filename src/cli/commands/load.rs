use crate::cli::app::App;
use crate::error::Result;
use crate::model::{Kind, Message, Session};
use crate::ops::context::{compact, record, window};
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
        app.caught_up_archive()?;
        let session = app.archive()?.find_loosely(&self.session)?;
        let messages = self.messages(app, &session)?;
        match self.format {
            Format::Openai => app.console.json([chat::openai(&messages)]),
            Format::Anthropic => app.console.json([chat::anthropic(&messages)]),
            Format::Text if app.globals.json => {
                app.console.json(messages.iter().map(json::message))
            }
            Format::Text => {
                let messages: Vec<_> = messages.iter().collect();
                let blocks = Page::excerpt(
                    &session,
                    &messages,
                    Detail::WithContext,
                    &Redactor::verbatim(),
                );
                app.console
                    .page(&text::blocks(&blocks, app.console.is_styled))
            }
        }
    }

    fn messages(&self, app: &App, session: &Session) -> Result<Vec<Message>> {
        let (home, budget) = (
            app.archive()?.home(),
            self.budget.map(|budget| budget as usize),
        );
        let is_recorded = record::is_recorded(session);
        let mut messages = if self.full {
            home.store
                .read()?
                .transcript(session.id())?
                .branch()
                .into_iter()
                .cloned()
                .collect()
        } else if is_recorded {
            let limit = budget.unwrap_or(home.config.max_context_tokens);
            return app.with_summary_writer(|summary_writer| {
                compact::context(home, summary_writer, session.id(), limit)
            });
        } else {
            window::view(&home.store.read()?, session.id())?.1
        };
        messages.retain(|message| message.kind != Kind::Context || is_recorded || self.injected);
        Ok(match budget {
            Some(budget) => window::fit(messages, budget),
            None => messages,
        })
    }
}
