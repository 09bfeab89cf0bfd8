//! Splits one item of a session's history into our messages.

use serde_json::Value;

use crate::agents::support::json::{Lenient, attachment, text_of};
use crate::model::{Kind, Message, Timestamp, Tokens};

pub struct Part {
    /// Its place in the item. Its key is made from this, so the names are stored format.
    pub name: String,
    pub message: Message,
}

fn part(name: impl Into<String>, message: Message) -> Part {
    Part {
        name: name.into(),
        message,
    }
}

/// `None` for an item whose role is not known.
pub fn parts_of(item: &Value, time: Timestamp, with_data: bool) -> Option<Vec<Part>> {
    let message = &item["message"];
    let text = text_of(&message["content"]);
    let summary = item["conversationSummary"].filled();
    let said = |kind| part("said", Message::new(kind, time, text.as_str()));
    let mut parts = match message["role"].text() {
        // The CLI writes its summary as a reply too.
        "assistant" if summary.as_ref() == Some(&text) => Vec::new(),
        "assistant" => {
            let thinking = Message::new(Kind::Thinking, time, item["reasoning"]["text"].text());
            let mut parts = vec![part("thinking", thinking), said(Kind::Reply)];
            parts.extend(calls_and_results(item, time));
            parts
        }
        "user" => {
            let mut parts = vec![said(Kind::Prompt)];
            parts.extend(attached(item, time, with_data));
            parts
        }
        "thinking" => vec![said(Kind::Thinking)],
        "system" => vec![said(Kind::Context)],
        "tool" => {
            let id = message["toolCallId"].text();
            vec![part("said", Message::result(time, id, text, false))]
        }
        _ => return None,
    };
    if let Some(summary) = summary {
        parts.push(part("summary", Message::new(Kind::Summary, time, summary)));
    }
    Some(parts)
}

/// The files and images that came with a prompt.
fn attached(item: &Value, time: Timestamp, with_data: bool) -> Vec<Part> {
    let mut parts = Vec::new();
    for (index, context) in item["contextItems"].items().iter().enumerate() {
        let message = Message::new(Kind::Context, time, context["content"].text());
        parts.push(part(format!("context {index}"), message));
    }
    for (index, piece) in item["message"]["content"].items().iter().enumerate() {
        if let Some(url) = piece["imageUrl"]["url"].as_str() {
            let image = attachment(time, url, with_data);
            parts.push(part(format!("image {index}"), image));
        }
    }
    parts
}

/// Each call of an item with its state, which is null if the item keeps none.
pub fn calls(item: &Value) -> Vec<(&Value, &Value)> {
    let states = match item.get("toolCallState") {
        Some(single) if single.is_object() => std::slice::from_ref(single),
        _ => item["toolCallStates"].items(),
    };
    if states.is_empty() {
        let listed = item["message"]["toolCalls"].items().iter();
        return listed.map(|call| (call, &Value::Null)).collect();
    }
    let states = states.iter();
    states.map(|state| (&state["toolCall"], state)).collect()
}

fn calls_and_results(item: &Value, time: Timestamp) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut results = Vec::new();
    for (index, (call, state)) in calls(item).into_iter().enumerate() {
        let id = call["id"].text();
        let tool = call["function"]["name"].text();
        let request = Message::call(time, tool, id, call["function"]["arguments"].verbatim());
        parts.push(part(format!("call {index}"), request));

        let failed = match state["status"].text() {
            "done" => false,
            "errored" | "canceled" => true,
            _ => continue,
        };
        let output = state["output"].items().iter();
        let texts: Vec<_> = output.map(|piece| piece["content"].text()).collect();
        let result = Message::result(time, id, texts.join("\n"), failed);
        results.push(part(format!("result {index}"), result));
    }
    parts.extend(results);
    parts
}

/// A request's counts have OpenAI's names, and a session's totals the same in camel case.
pub fn tokens(usage: &Value) -> Tokens {
    let first_count = |object: &Value, names: &[&str]| {
        let mut counts = names.iter().map(|name| object[name].count());
        counts.find(|count| *count > 0).unwrap_or(0)
    };
    let details = usage
        .get("prompt_tokens_details")
        .unwrap_or(&usage["promptTokensDetails"]);
    let prompt = first_count(usage, &["prompt_tokens", "promptTokens"]);
    let output = first_count(usage, &["completion_tokens", "completionTokens"]);
    let cache_read = first_count(details, &["cached_tokens", "cachedTokens"]);
    let cache_write = first_count(details, &["cache_write_tokens", "cacheWriteTokens"]);
    // The provider's count is passed on as it is, and Anthropic's leaves the cache out.
    let input = prompt
        .checked_sub(cache_read.saturating_add(cache_write))
        .unwrap_or(prompt);
    Tokens::new(input, output, cache_read, cache_write)
}
