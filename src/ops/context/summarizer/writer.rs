//! All that goes around a summarizer: masking secrets, slicing long input, and refusing an empty
//! answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::command::CommandSummarizer;
use super::model::{Failure, Overflow, Summarizer};
use crate::error::{Error, Result};
use crate::home::{Environment, SummarizerConfig};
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
/// A model that cannot read this much at once cannot summarize.
const SMALLEST_REQUEST_TOKENS: usize = 300;
/// A summary is asked to have one word for this many tokens of its room. Names from code take
/// several each, and models overrun.
const TOKENS_PER_WORD: usize = 2;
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
    max_output_tokens: usize,
    masked: AtomicUsize,
}

impl SummaryWriter {
    /// With the embedding program's summarizer.
    pub fn own(model: Arc<dyn Summarizer>, config: &SummarizerConfig) -> Self {
        Self::new(Some(model), "program", config)
    }

    /// With the endpoint in the config, else its command, else the offline digest.
    pub fn configured(
        config: &SummarizerConfig,
        api_key: Option<String>,
        environment: &Environment,
    ) -> Self {
        if let Some(url) = &config.url {
            let author = config.model.as_deref().unwrap_or("endpoint");
            let endpoint = endpoint(url, api_key, config, environment);
            return Self::new(Some(endpoint), author, config);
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
            max_output_tokens: config.max_output_tokens,
            masked: AtomicUsize::new(0),
        }
    }

    /// How many secrets were kept from the model.
    pub fn masked(&self) -> usize {
        self.masked.load(Ordering::Relaxed)
    }

    /// A summary of at most `budget` tokens. Long history goes in slices, each with the summary so
    /// far. The slices get smaller if the model turns out not to read them whole.
    pub fn summary(&self, messages: &[Message], budget: usize) -> Result<String> {
        let Some(model) = self.model.as_deref() else {
            return Ok(digest::summary(messages, budget));
        };
        let transcript = self.transcript(messages);
        let mut rest = transcript.as_str();
        let mut so_far = String::new();
        let mut request_tokens = self.max_input_tokens;
        loop {
            let carried_tokens = request_tokens / EARLIER_SUMMARY_DIVISOR;
            let mut conversation = String::new();
            if !so_far.is_empty() {
                let earlier = tokens::cut(&so_far, carried_tokens);
                conversation = format!("Earlier summary: {earlier}\n\n");
            }
            let room = request_tokens.saturating_sub(tokens::count(&conversation));
            let slice = next_slice(rest, room);
            conversation += slice;
            let is_last = slice.len() == rest.len();
            let instructions = self.instructions(if is_last { budget } else { carried_tokens });
            match model.summarize(&instructions, &conversation) {
                Ok(answer) => so_far = answer_in(&answer)?,
                Err(cause) => {
                    request_tokens = smaller_request(tokens::count(&conversation), cause)?;
                    continue;
                }
            }
            if is_last {
                return Ok(tokens::cut(&so_far, budget));
            }
            rest = &rest[slice.len()..];
        }
    }

    /// Asks for a summary that fits `room` tokens. Half of an answer's cap is left for reasoning.
    fn instructions(&self, room: usize) -> String {
        let words = room.min(self.max_output_tokens / 2) / TOKENS_PER_WORD;
        format!("{SUMMARY_INSTRUCTIONS} Use at most {words} words.")
    }

    /// `None` where no model is set.
    pub fn name(&self, messages: &[Message]) -> Result<Option<String>> {
        let Some(model) = self.model.as_deref() else {
            return Ok(None);
        };
        let dialogue = messages.iter().filter(|message| message.kind.is_dialogue());
        let transcript = self.transcript(dialogue.take(NAME_SOURCE_MESSAGES));
        let mut request_tokens = self.max_input_tokens.min(NAME_SOURCE_TOKENS);
        let answer = loop {
            let opening = tokens::start_of(&transcript, request_tokens);
            match model.summarize(NAME_INSTRUCTIONS, opening) {
                Ok(answer) => break answer_in(&answer)?,
                Err(cause) => request_tokens = smaller_request(tokens::count(opening), cause)?,
            }
        };
        let title = title_in(&answer);
        if title.is_empty() {
            return Err(empty_answer());
        }
        Ok(Some(shorten(&title, NAME_CHARS).into()))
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
fn endpoint(
    url: &str,
    api_key: Option<String>,
    config: &SummarizerConfig,
    environment: &Environment,
) -> Arc<dyn Summarizer> {
    use super::endpoint::EndpointSummarizer;

    Arc::new(EndpointSummarizer::new(url, api_key, config, environment))
}

/// It fails only when asked, so that an archive whose config names an endpoint still opens.
#[cfg(not(feature = "http"))]
fn endpoint(
    _: &str,
    _: Option<String>,
    _: &SummarizerConfig,
    _: &Environment,
) -> Arc<dyn Summarizer> {
    fn refuse(_: &str, _: &str) -> Result<String, Failure> {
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

/// The start of `text` that fits `room` tokens. It ends with a line, if one ends in its last half.
fn next_slice(text: &str, room: usize) -> &str {
    let slice = tokens::start_of(text, room);
    match slice.rfind('\n') {
        Some(end) if slice.len() < text.len() && end > slice.len() / 2 => &slice[..=end],
        _ => slice,
    }
}

/// The size to try after a request of `sent` tokens failed, or the error if less would not help.
fn smaller_request(sent: usize, cause: Failure) -> Result<usize> {
    let smaller = cause.downcast_ref().map(|overflow: &Overflow| {
        // The instructions and the answer need room in the window too.
        let within_window = overflow.tokens_read.unwrap_or(sent) / 4 * 3;
        within_window.min(sent / 2)
    });
    smaller
        .filter(|tokens| *tokens >= SMALLEST_REQUEST_TOKENS)
        .ok_or_else(|| Error::Summarizer(cause.to_string()))
}

fn answer_in(text: &str) -> Result<String> {
    let answer = without_thinking(text).trim();
    if answer.is_empty() {
        return Err(empty_answer());
    }
    Ok(answer.into())
}

/// Reasoning models served by llama.cpp and Ollama think aloud before they answer. Where the chat
/// template opens the tag, only its end is in the answer, and that then ends a line or begins one.
fn without_thinking(answer: &str) -> &str {
    let is_opened = answer.trim_start().starts_with("<think>");
    let Some((before, after)) = answer.split_once("</think>") else {
        return if is_opened { "" } else { answer };
    };
    let stands_apart = before.is_empty() || before.ends_with('\n') || after.starts_with('\n');
    if is_opened || stands_apart {
        after
    } else {
        answer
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
