//! Who writes summaries and names: an endpoint, a command, the embedding program, or else the offline digest.

use std::io::{Read, Seek, Write};
use std::process::Command;
use std::sync::Arc;

use wait_timeout::ChildExt;

use super::{digest, tokens};
use crate::error::{Error, Result};
use crate::home::SummarizerConfig;
use crate::model::{Kind, Message, tool};
use crate::text::{Redactor, one_line, shorten};

const SUMMARIZE: &str = "Summarize this conversation between a user and a coding agent, so that the agent can go on from \
    the summary alone. Keep the goal, decisions and their reasons, file names, commands, errors, and what is left to \
    do. If it begins with an earlier summary, keep what still matters of that. Answer with the summary only.";
const NAME: &str =
    "Give this conversation a title of at most six words. Answer with the title only.";
/// A tool's output says what it is about early on.
const PAYLOAD_CHARS: usize = 2000;
const LONGEST_ANSWER: u64 = 4 << 20;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Writes summaries with a model of your choice. A closure with the same arguments is one too.
pub trait Summarizer: Send + Sync {
    /// Follows `instructions` on `conversation`, whose secrets are already masked.
    fn summarize(&self, instructions: &str, conversation: &str) -> Result<String, Failure>;
}

impl<F: Fn(&str, &str) -> Result<String, Failure> + Send + Sync> Summarizer for F {
    fn summarize(&self, instructions: &str, conversation: &str) -> Result<String, Failure> {
        self(instructions, conversation)
    }
}

/// A summarizer with all that goes around it: masking, slicing long input, and refusing an empty answer.
pub struct SummaryWriter {
    /// `None` is the offline digest.
    model: Option<Arc<dyn Summarizer>>,
    pub author: String,
    max_input_tokens: usize,
    masked: std::sync::atomic::AtomicUsize,
}

impl SummaryWriter {
    pub fn own(model: Arc<dyn Summarizer>, config: &SummarizerConfig) -> Self {
        Self {
            model: Some(model),
            author: "program".into(),
            max_input_tokens: config.max_input_tokens,
            masked: 0.into(),
        }
    }

    pub fn configured(config: &SummarizerConfig, api_key: Option<String>) -> Self {
        let settings = config.clone();
        let (model, author): (Option<Arc<dyn Summarizer>>, _) =
            match (&config.url, config.command.first()) {
                (Some(_), _) => {
                    let ask = move |instructions: &str, text: &str| {
                        ask_endpoint(&settings, api_key.as_deref(), instructions, text)
                    };
                    (
                        Some(Arc::new(ask)),
                        config.model.as_deref().unwrap_or("endpoint"),
                    )
                }
                (_, Some(program)) => (
                    Some(Arc::new(move |instructions: &str, text: &str| {
                        run_command(&settings, instructions, text)
                    })),
                    tool::file_name(program),
                ),
                _ => (None, "offline digest"),
            };
        Self {
            model,
            author: author.into(),
            max_input_tokens: config.max_input_tokens,
            masked: 0.into(),
        }
    }

    /// How many secrets were kept from the model.
    pub fn masked(&self) -> usize {
        self.masked.load(std::sync::atomic::Ordering::Relaxed)
    }

    /// A summary of at most `budget` tokens. Long history goes in slices, each with the summary so far.
    pub fn summary(&self, messages: &[Message], budget: usize) -> Result<String> {
        let Some(model) = &self.model else {
            return Ok(digest::summary(messages, budget));
        };
        let (text, mut summary) = (self.transcript(messages), String::new());
        let mut rest = text.as_str();
        while !rest.is_empty() || summary.is_empty() {
            let earlier = if summary.is_empty() {
                summary
            } else {
                format!(
                    "Earlier summary: {}\n\n",
                    tokens::cut(&summary, self.max_input_tokens / 3)
                )
            };
            let slice = tokens::start_of(rest, self.max_input_tokens - tokens::count(&earlier));
            summary = ask(&**model, SUMMARIZE, &(earlier + slice))?;
            rest = &rest[slice.len()..];
        }
        Ok(tokens::cut(&summary, budget))
    }

    pub fn name(&self, messages: &[Message]) -> Result<String> {
        let Some(model) = &self.model else {
            return Ok(digest::name(messages));
        };
        let spoken: Vec<_> = messages
            .iter()
            .filter(|message| message.kind.is_dialogue())
            .take(20)
            .cloned()
            .collect();
        let answer = ask(
            &**model,
            NAME,
            tokens::start_of(&self.transcript(&spoken), self.max_input_tokens.min(2000)),
        )?;
        let title = answer
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("Title:");
        let title =
            one_line(title.trim_matches(|c: char| c.is_whitespace() || "\"'*#`.".contains(c)));
        if title.is_empty() {
            Err(Error::Summarizer("it returned nothing".into()))
        } else {
            Ok(shorten(&title, 60).into())
        }
    }

    fn transcript(&self, messages: &[Message]) -> String {
        let (redactor, mut out) = (Redactor::masking(), String::new());
        for message in messages {
            let (speaker, limit) = match message.kind {
                Kind::Prompt => ("User".into(), usize::MAX),
                Kind::Reply => ("Agent".into(), usize::MAX),
                Kind::Summary => ("Earlier summary".into(), usize::MAX),
                Kind::ToolCall => (
                    format!("Agent calls {}", message.tool_name()),
                    PAYLOAD_CHARS,
                ),
                Kind::ToolResult => (
                    if message.failed {
                        "Tool error"
                    } else {
                        "Tool result"
                    }
                    .into(),
                    PAYLOAD_CHARS,
                ),
                _ => continue,
            };
            out += &format!(
                "{speaker}: {}\n\n",
                shorten(&redactor.filter(&message.text), limit)
            );
        }
        self.masked
            .fetch_add(redactor.masked(), std::sync::atomic::Ordering::Relaxed);
        out
    }
}

fn ask(model: &dyn Summarizer, instructions: &str, text: &str) -> Result<String> {
    let answer = model
        .summarize(instructions, text)
        .map_err(|cause| Error::Summarizer(cause.to_string()))?;
    // Reasoning models served by llama.cpp and Ollama think aloud first.
    let answer = answer
        .trim_start()
        .strip_prefix("<think>")
        .map_or(&*answer, |rest| {
            rest.split_once("</think>").map_or("", |(_, after)| after)
        });
    if answer.trim().is_empty() {
        Err(Error::Summarizer("it returned nothing".into()))
    } else {
        Ok(answer.trim().into())
    }
}

/// Its input and output are nameless files, so a command that reads nothing or leaves a child behind cannot block us.
fn run_command(
    config: &SummarizerConfig,
    instructions: &str,
    text: &str,
) -> Result<String, Failure> {
    let (program, arguments) = config.command.split_first().ok_or("no command is set")?;
    let (mut input, output, errors) = (
        tempfile::tempfile()?,
        tempfile::tempfile()?,
        tempfile::tempfile()?,
    );
    write!(input, "{instructions}\n\n{text}")?;
    input.rewind()?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?);
    let mut child = command
        .spawn()
        .map_err(|cause| format!("{program} cannot be started: {cause}"))?;
    let read = |mut file: std::fs::File| {
        file.rewind()
            .and_then(|()| crate::files::text_of(file.take(LONGEST_ANSWER)))
    };
    match child.wait_timeout(config.timeout)? {
        Some(status) if status.success() => Ok(read(output)?),
        Some(status) => Err(format!(
            "{program} ended with {status} {}",
            shorten(&one_line(&read(errors)?), 300)
        )
        .trim_end()
        .into()),
        None => {
            child.kill().and_then(|()| child.wait())?;
            Err(format!(
                "{program} timed out after {}",
                humantime::format_duration(config.timeout)
            )
            .into())
        }
    }
}

#[cfg(feature = "http")]
fn ask_endpoint(
    config: &SummarizerConfig,
    key: Option<&str>,
    instructions: &str,
    text: &str,
) -> Result<String, Failure> {
    let base = config
        .url
        .as_deref()
        .unwrap_or_default()
        .trim_end_matches('/')
        .trim_end_matches("/chat/completions");
    let url = format!("{base}/chat/completions");
    let shown = Redactor::masking().filter(&url).into_owned();
    let settings = crate::http::client_settings()
        .timeout_global(Some(config.timeout))
        .proxy(None);
    let mut request = settings
        .build()
        .new_agent()
        .post(&url)
        .content_type("application/json");
    match (key, &config.api_key_env) {
        (Some(key), _) => request = request.header("Authorization", format!("Bearer {key}")),
        (None, Some(variable)) => {
            return Err(format!("{variable} is not set, and should hold the API key").into());
        }
        (None, None) => {}
    }
    // Small models follow an instruction better when it comes after the text.
    let content = format!("<conversation>\n{text}</conversation>\n\n{instructions}");
    let body = serde_json::json!({ "model": config.model.as_deref().unwrap_or("default"), "messages": [{ "role": "user", "content": content }] });
    let explain = |cause| match cause {
        ureq::Error::Timeout(_) => format!(
            "{shown} timed out after {}",
            humantime::format_duration(config.timeout)
        ),
        cause => format!("{shown}: {cause}"),
    };
    let mut response = request.send(body.to_string()).map_err(explain)?;
    let answer = response
        .body_mut()
        .with_config()
        .limit(LONGEST_ANSWER)
        .lossy_utf8(true)
        .read_to_string()
        .map_err(explain)?;
    let json: serde_json::Value = serde_json::from_str(&answer).unwrap_or_default();
    if response.status().is_success() && json["choices"].is_array() {
        return Ok(json["choices"][0]["message"]["content"]
            .as_str()
            .unwrap_or_default()
            .into());
    }
    let said =
        one_line(&Redactor::masking().filter(json["error"]["message"].as_str().unwrap_or(&answer)));
    Err(format!(
        "{shown} answered {} without a completion: {}",
        response.status(),
        shorten(&said, 300)
    )
    .into())
}

#[cfg(not(feature = "http"))]
fn ask_endpoint(
    _: &SummarizerConfig,
    _: Option<&str>,
    _: &str,
    _: &str,
) -> Result<String, Failure> {
    Err("an endpoint needs the `http` feature of the sessiondb crate".into())
}
