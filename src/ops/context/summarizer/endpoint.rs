//! A summarizer that is an OpenAI-compatible server.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::http::StatusCode;

use super::completion;
use super::model::{Failure, MAX_ANSWER_BYTES, MAX_COMPLAINT_CHARS, Overflow, Summarizer};
use crate::home::{Environment, SummarizerConfig};
use crate::http;
use crate::text::{Redactor, one_line, shorten};

const COMPLETIONS_PATH: &str = "/chat/completions";
/// Every server knows the first name for the cap on an answer, but OpenAI's reasoning models refuse
/// it and ask for the second, which Ollama ignores.
const USUAL_CAP: &str = "max_tokens";
const NEWER_CAP: &str = "max_completion_tokens";
/// The pause before each further attempt, where a busy server does not name one.
const PAUSE_SECONDS: [u64; 4] = [1, 2, 4, 8];

pub struct EndpointSummarizer {
    url: String,
    api_key: Option<String>,
    config: SummarizerConfig,
    /// It names the proxy.
    environment: Environment,
    wants_newer_cap: AtomicBool,
}

struct Response {
    status: StatusCode,
    retry_after: Option<Duration>,
    body: String,
}

impl Response {
    /// Whether the same request may succeed later. A used-up quota has the status of a rate limit.
    fn is_busy(&self) -> bool {
        matches!(self.status.as_u16(), 429 | 502 | 503 | 529)
            && !self.body.contains("insufficient_quota")
    }
}

impl EndpointSummarizer {
    /// `url` is the API's base, or the whole address of its completions.
    pub fn new(
        url: &str,
        api_key: Option<String>,
        config: &SummarizerConfig,
        environment: &Environment,
    ) -> Self {
        let base = url.trim_end_matches('/').trim_end_matches(COMPLETIONS_PATH);
        Self {
            url: format!("{base}{COMPLETIONS_PATH}"),
            api_key,
            config: config.clone(),
            environment: environment.clone(),
            wants_newer_cap: AtomicBool::new(false),
        }
    }

    /// Asks again while the server is busy. All attempts together keep within the timeout.
    fn post_patiently(&self, prompt: &str) -> Result<Response, ureq::Error> {
        let deadline = Instant::now() + self.config.timeout;
        let time_left = || deadline.saturating_duration_since(Instant::now());
        let mut pauses = PAUSE_SECONDS.into_iter().map(Duration::from_secs);
        loop {
            let response = self.post(prompt, time_left())?;
            if response.status == StatusCode::BAD_REQUEST
                && response.body.contains(NEWER_CAP)
                && !self.wants_newer_cap.swap(true, Ordering::Relaxed)
            {
                continue;
            }
            let pause = pauses.next().map(|own| response.retry_after.unwrap_or(own));
            match pause {
                Some(pause) if response.is_busy() && pause < time_left() => {
                    std::thread::sleep(pause);
                }
                _ => return Ok(response),
            }
        }
    }

    fn post(&self, prompt: &str, timeout: Duration) -> Result<Response, ureq::Error> {
        let cap = if self.wants_newer_cap.load(Ordering::Relaxed) {
            NEWER_CAP
        } else {
            USUAL_CAP
        };
        let body = json!({
            "model": self.config.model.as_deref().unwrap_or("default"),
            "messages": [{ "role": "user", "content": prompt }],
            cap: self.config.max_output_tokens,
        });
        let proxy = http::proxy_for(&self.url, |name| self.environment.text(name))?;
        let client = http::client_settings()
            .timeout_global(Some(timeout))
            .proxy(proxy)
            .build()
            .new_agent();
        let mut request = client.post(&self.url).content_type("application/json");
        if let Some(key) = &self.api_key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body.to_string())?;
        let retry_after = response
            .headers()
            .get("Retry-After")
            .and_then(|value| value.to_str().ok()?.parse().ok())
            .map(Duration::from_secs);
        let body = response
            .body_mut()
            .with_config()
            .limit(MAX_ANSWER_BYTES)
            .lossy_utf8(true)
            .read_to_string()?;
        Ok(Response {
            status: response.status(),
            retry_after,
            body,
        })
    }

    /// The address may hold a password.
    fn masked_url(&self) -> String {
        Redactor::masking().filter(&self.url).into_owned()
    }

    fn explain(&self, cause: ureq::Error) -> String {
        let url = self.masked_url();
        if matches!(cause, ureq::Error::Timeout(_)) {
            let timeout = humantime::format_duration(self.config.timeout);
            return format!("{url} timed out after {timeout}");
        }
        format!("{url}: {cause}")
    }
}

impl Summarizer for EndpointSummarizer {
    fn summarize(&self, instructions: &str, conversation: &str) -> Result<String, Failure> {
        if self.api_key.is_none()
            && let Some(variable) = &self.config.api_key_env
        {
            return Err(format!("{variable} is not set, and should hold the API key").into());
        }
        // Small models follow an instruction better when it comes after the text.
        let prompt = format!("<conversation>\n{conversation}</conversation>\n\n{instructions}");
        let Response { status, body, .. } = self
            .post_patiently(&prompt)
            .map_err(|cause| self.explain(cause))?;

        let answer: Value = serde_json::from_str(&body).unwrap_or_default();
        if status.is_success() && answer["choices"].is_array() {
            return completion::text(&answer, &prompt, self.config.max_output_tokens);
        }
        if completion::tells_of_overflow(&body) {
            return Err(Overflow { tokens_read: None }.into());
        }
        let complaint = answer["error"]["message"].as_str().unwrap_or(&body);
        let complaint = one_line(&Redactor::masking().filter(complaint));
        let complaint = shorten(&complaint, MAX_COMPLAINT_CHARS);
        let url = self.masked_url();
        Err(format!("{url} answered {status} without a completion: {complaint}").into())
    }
}
