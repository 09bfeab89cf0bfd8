//! A summarizer that is an OpenAI-compatible server.

use serde_json::{Value, json};

use super::model::{Failure, MAX_ANSWER_BYTES, MAX_COMPLAINT_CHARS, Summarizer};
use crate::home::SummarizerConfig;
use crate::http;
use crate::text::{Redactor, one_line, shorten};

const COMPLETIONS_PATH: &str = "/chat/completions";

pub struct EndpointSummarizer {
    url: String,
    api_key: Option<String>,
    config: SummarizerConfig,
}

impl EndpointSummarizer {
    /// `url` is the API's base, or the whole address of its completions.
    pub fn new(url: &str, api_key: Option<String>, config: &SummarizerConfig) -> Self {
        let base = url.trim_end_matches('/').trim_end_matches(COMPLETIONS_PATH);
        Self {
            url: format!("{base}{COMPLETIONS_PATH}"),
            api_key,
            config: config.clone(),
        }
    }

    /// Returns the status and the body of the response.
    fn post(&self, body: &Value) -> Result<(ureq::http::StatusCode, String), ureq::Error> {
        let client = http::client_settings()
            .timeout_global(Some(self.config.timeout))
            .proxy(None)
            .build()
            .new_agent();
        let mut request = client.post(&self.url).content_type("application/json");
        if let Some(key) = &self.api_key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body.to_string())?;
        let text = response
            .body_mut()
            .with_config()
            .limit(MAX_ANSWER_BYTES)
            .lossy_utf8(true)
            .read_to_string()?;
        Ok((response.status(), text))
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
        let content = format!("<conversation>\n{conversation}</conversation>\n\n{instructions}");
        let request = json!({
            "model": self.config.model.as_deref().unwrap_or("default"),
            "messages": [{ "role": "user", "content": content }],
        });
        let (status, body) = self.post(&request).map_err(|cause| self.explain(cause))?;

        let answer: Value = serde_json::from_str(&body).unwrap_or_default();
        if status.is_success() && answer["choices"].is_array() {
            let completion = answer["choices"][0]["message"]["content"].as_str();
            return Ok(completion.unwrap_or_default().into());
        }
        let complaint = answer["error"]["message"].as_str().unwrap_or(&body);
        let complaint = one_line(&Redactor::masking().filter(complaint));
        let complaint = shorten(&complaint, MAX_COMPLAINT_CHARS);
        let url = self.masked_url();
        Err(format!("{url} answered {status} without a completion: {complaint}").into())
    }
}
