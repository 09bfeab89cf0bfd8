//! One of the client's messages, as the JSON that its log holds.

use serde_json::Value;

use crate::agents::support::json::{Lenient, text_of};

/// What a message says, without reasoning and calls.
pub fn said(message: &Value) -> String {
    let Some(parts) = message["content"].as_array() else {
        return text_of(&message["content"]);
    };
    let visible = parts.iter().filter(|part| part["thought"] != true);
    text_of(&visible.cloned().collect())
}

pub fn is_blank(message: &Value) -> bool {
    said(message).trim().is_empty()
}

pub fn is_summary(message: &Value) -> bool {
    message["type"] == "user" && said(message).trim_start().starts_with("<state_snapshot>")
}

pub fn says_the_same(a: &Value, b: &Value) -> bool {
    a["type"] == b["type"] && said(a).trim() == said(b).trim()
}

/// Takes a later form of a message, but never lets it blank what was said or returned.
pub fn merge(message: &mut Value, update: &Value) {
    for (field, value) in update.as_object().into_iter().flatten() {
        match field.as_str() {
            "id" | "timestamp" => {}
            "content" if !said(update).starts_with(&said(message)) => {}
            "toolCalls" => message[field] = merged_calls(&message[field], value),
            _ if value.is_null() => {}
            _ => message[field] = value.clone(),
        }
    }
}

/// Adds new calls, and updates those that have no result yet.
fn merged_calls(held: &Value, updates: &Value) -> Value {
    let mut calls = held.items().to_vec();
    for update in updates.items() {
        let Some(call) = calls.iter_mut().find(|call| call["id"] == update["id"]) else {
            calls.push(update.clone());
            continue;
        };
        if call["result"].is_null()
            && let Some(fields) = call.as_object_mut()
            && let Some(new_fields) = update.as_object()
        {
            fields.extend(new_fields.clone());
        }
    }
    Value::Array(calls)
}
