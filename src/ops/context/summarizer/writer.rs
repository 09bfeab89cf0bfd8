//! All that goes around a summarizer: masking secrets, slicing long input, and refusing an empty
//! answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::command::CommandSummarizer;
use super::model::Summarizer;
use crate::error::{Error, Result};
use crate::home::SummarizerConfig;
use crate::model::{Kind, Message, tool};
use crate::ops::context::{digest, tokens};
use crate::text::{Redactor, one_line, shorten};

const SUMMARY_INSTRUCTIONS: &str = "Summarize this conversation between a user and a coding \
    agent, so that the agent can go on from the summary alone. Keep the goal, decisions and their \
    reasons, file names, commands, errors, and what is left to do. If it begins with an earlier \
    summary, keep what still matters of that. Answer with the summary only.";
const NAME_INSTRUCTIONS: &str =
    "Give this conversation a title of at most six words. Answer with the title only.";
/// A tool's input or output says what it is about early on.
const TOOL_TEXT_CHARS: usize = 2000;
/// The summary so far may take a third of a request.
const EARLIER_SUMMARY_DIVISOR: usize = 3;
/// A name is made from the opening alone.
const NAME_SOURCE_MESSAGES: usize = 20;
const NAME_SOURCE_TOKENS: usize = 2000;
const NAME_CHARS: usize = 60;

/// Writes summaries and names with whichever summarizer is set.
pub struct SummaryWriter {
    /// `None` is the offline digest.
    model: Option<Arc<dyn Summarizer>>,
    /// Who a stored summary says that it is by.
    pub author: String,
    max_input_tokens: usize,
    masked: AtomicUsize,
}

impl SummaryWriter {
    /// With the embedding program's summarizer.
    pub fn own(model: Arc<dyn Summarizer>, config: &SummarizerConfig) -> Self {
        Self::new(Some(model), "program", config)
    }

    /// With the endpoint in the config, else its command, else the offline digest.
    pub fn configured(config: &SummarizerConfig, api_key: Option<String>) -> Self {
        if let Some(url) = &config.url {
            let author = config.model.as_deref().unwrap_or("endpoint");
            return Self::new(Some(endpoint(url, api_key, config)), author, config);
        }
        if let Some((program, arguments)) = config.command.split_first() {
            let command = CommandSummarizer {
                program: program.clone(),
                arguments: arguments.to_vec(),
                timeout: config.timeout,
            };
            return Self::new(Some(Arc::new(command)), tool::file_name(program), config);
        }
        Self::new(None, "offline digest", config)
    }

    fn new(model: Option<Arc<dyn Summarizer>>, author: &str, config: &SummarizerConfig) -> Self {
        Self {
            model,
            author: author.into(),
            max_input_tokens: config.max_input_tokens,
            masked: AtomicUsize::new(0),
        }
    }

    /// How many secrets were kept from the model.
    pub fn masked(&self) -> usize {
        self.masked.load(Ordering::Relaxed)
    }

    /// A summary of at most `budget` tokens. Long history goes in slices, each with the summary so
    /// far.
    pub fn summary(&self, messages: &[Message], budget: usize) -> Result<String> {
        let Some(model) = self.model.as_deref() else {
            return Ok(digest::summary(messages, budget));
        };
        let transcript = self.transcript(messages);
        let mut rest = transcript.as_str();
        let mut earlier = String::new();
        loop {
            let room = self
                .max_input_tokens
                .saturating_sub(tokens::count(&earlier));
            let slice = tokens::start_of(rest, room);
            let summary = ask(model, SUMMARY_INSTRUCTIONS, &format!("{earlier}{slice}"))?;
            rest = &rest[slice.len()..];
            if rest.is_empty() {
                return Ok(tokens::cut(&summary, budget));
            }
            let so_far = tokens::cut(&summary, self.max_input_tokens / EARLIER_SUMMARY_DIVISOR);
            earlier = format!("Earlier summary: {so_far}\n\n");
        }
    }

    pub fn name(&self, messages: &[Message]) -> Result<String> {
        let Some(model) = self.model.as_deref() else {
            return Ok(digest::name(messages));
        };
        let dialogue = messages.iter().filter(|message| message.kind.is_dialogue());
        let transcript = self.transcript(dialogue.take(NAME_SOURCE_MESSAGES));
        let opening = tokens::start_of(&transcript, self.max_input_tokens.min(NAME_SOURCE_TOKENS));
        let title = title_in(&ask(model, NAME_INSTRUCTIONS, opening)?);
        if title.is_empty() {
            return Err(empty_answer());
        }
        Ok(shorten(&title, NAME_CHARS).into())
    }

    /// The conversation as the model reads it, with its secrets masked.
    fn transcript<'a>(&self, messages: impl IntoIterator<Item = &'a Message>) -> String {
        let redactor = Redactor::masking();
        let mut transcript = String::new();
        for message in messages {
            let Some(speaker) = speaker(message) else {
                continue;
            };
            let max_chars = match message.kind {
                Kind::ToolCall | Kind::ToolResult => TOOL_TEXT_CHARS,
                _ => usize::MAX,
            };
            let text = redactor.filter(&message.text);
            transcript += &format!("{speaker}: {}\n\n", shorten(&text, max_chars));
        }
        self.masked.fetch_add(redactor.masked(), Ordering::Relaxed);
        transcript
    }
}

#[cfg(feature = "http")]
fn endpoint(url: &str, api_key: Option<String>, config: &SummarizerConfig) -> Arc<dyn Summarizer> {
    use super::endpoint::EndpointSummarizer;

    Arc::new(EndpointSummarizer::new(url, api_key, config))
}

/// It fails only when asked, so that an archive whose config names an endpoint still opens.
#[cfg(not(feature = "http"))]
fn endpoint(_: &str, _: Option<String>, _: &SummarizerConfig) -> Arc<dyn Summarizer> {
    fn refuse(_: &str, _: &str) -> Result<String, super::model::Failure> {
        Err("an endpoint needs the `http` feature of the sessiondb crate".into())
    }
    Arc::new(refuse)
}

/// `None` for a message that the model is not shown.
fn speaker(message: &Message) -> Option<String> {
    match message.kind {
        Kind::Prompt => Some("User".into()),
        Kind::Reply => Some("Agent".into()),
        Kind::Summary => Some("Earlier summary".into()),
        Kind::ToolCall => Some(format!("Agent calls {}", message.tool_name())),
        Kind::ToolResult if message.failed => Some("Tool error".into()),
        Kind::ToolResult => Some("Tool result".into()),
        _ => None,
    }
}

fn ask(model: &dyn Summarizer, instructions: &str, conversation: &str) -> Result<String> {
    let answer = model
        .summarize(instructions, conversation)
        .map_err(|cause| Error::Summarizer(cause.to_string()))?;
    let answer = without_thinking(&answer).trim();
    if answer.is_empty() {
        return Err(empty_answer());
    }
    Ok(answer.into())
}

/// Reasoning models served by llama.cpp and Ollama think aloud before they answer.
fn without_thinking(answer: &str) -> &str {
    let Some(thinking) = answer.trim_start().strip_prefix("<think>") else {
        return answer;
    };
    match thinking.split_once("</think>") {
        Some((_, after)) => after,
        None => "",
    }
}

/// The first line, without the label, quotes and Markdown that models put around a title.
fn title_in(answer: &str) -> String {
    let first_line = answer.lines().next().unwrap_or_default();
    let title = first_line
        .trim_start_matches("Title:")
        .trim_matches(|c: char| c.is_whitespace() || "\"'*#`.".contains(c));
    one_line(title)
}

fn empty_answer() -> Error {
    Error::Summarizer("it returned nothing".into())
}
