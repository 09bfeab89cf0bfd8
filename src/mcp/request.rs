//! Tells a well-formed message from a malformed one, and gives the latter its JSON-RPC error.

use std::fmt;

use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

/// The methods that we serve. A request for one that does not parse has the wrong params.
const METHODS: [&str; 5] = [
    "initialize",
    "server/discover",
    "ping",
    "tools/list",
    "tools/call",
];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What a line turned out to be.
pub enum Incoming {
    Message(Box<ClientJsonRpcMessage>),
    /// It is malformed, and this is the answer.
    Refused(Value),
    /// It asks for no answer, and is of no use.
    Ignored,
}

pub fn parse(line: &[u8]) -> Incoming {
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
    if line.trim_ascii().is_empty() {
        return Incoming::Ignored;
    }
    match serde_json::from_slice(line) {
        Ok(Value::Array(batch)) if !batch.is_empty() => refuse_batch(&batch),
        Ok(message) => parse_message(&message),
        Err(cause) => {
            let problem = format!("the request is not valid JSON ({cause})");
            refuse(&readable_id(line), ErrorCode::PARSE_ERROR, &problem)
        }
    }
}

/// For a line of which only the `start` was read.
pub fn too_long(start: &[u8]) -> Incoming {
    let problem = "the request is too long";
    refuse(&readable_id(start), ErrorCode::INVALID_REQUEST, problem)
}

fn parse_message(message: &Value) -> Incoming {
    // This server asks nothing, so it awaits no response.
    if is_response(message) {
        return Incoming::Ignored;
    }
    if is_notification(message) {
        return match ClientJsonRpcMessage::deserialize(message) {
            Ok(parsed @ ClientJsonRpcMessage::Notification(_)) => Incoming::Message(parsed.into()),
            _ => Incoming::Ignored,
        };
    }
    let id = &message["id"];
    let has_envelope = message["jsonrpc"] == "2.0" && (id.is_string() || id.is_i64());
    match message["method"].as_str() {
        Some(method) if has_envelope => parse_request(message, method),
        _ => {
            let problem = "a request needs \"jsonrpc\": \"2.0\", a method, \
                and an id that is a string or an integer";
            refuse(id, ErrorCode::INVALID_REQUEST, problem)
        }
    }
}

fn parse_request(message: &Value, method: &str) -> Incoming {
    // The library takes whatever fits none of the protocol's requests for a custom one.
    if let Ok(ClientJsonRpcMessage::Request(parsed)) = ClientJsonRpcMessage::deserialize(message)
        && !matches!(parsed.request, ClientRequest::CustomRequest(_))
    {
        return Incoming::Message(ClientJsonRpcMessage::Request(parsed).into());
    }
    let id = &message["id"];
    if METHODS.contains(&method) {
        let problem = format!("these are not the params of {method}");
        refuse(id, ErrorCode::INVALID_PARAMS, &problem)
    } else {
        let problem = format!("there is no method {method}");
        refuse(id, ErrorCode::METHOD_NOT_FOUND, &problem)
    }
}

/// MCP has no batches. Each request in one gets an error, so that no caller is left waiting.
fn refuse_batch(batch: &[Value]) -> Incoming {
    let problem = "batches are not served; send each request on a line of its own";
    let errors: Vec<_> = batch
        .iter()
        .filter(|message| !is_response(message) && !is_notification(message))
        .map(|message| error(&message["id"], ErrorCode::INVALID_REQUEST, problem))
        .collect();
    if errors.is_empty() {
        Incoming::Ignored
    } else {
        Incoming::Refused(errors.into())
    }
}

fn is_response(message: &Value) -> bool {
    let has = |field| message.get(field).is_some();
    !has("method") && (has("result") || has("error"))
}

fn is_notification(message: &Value) -> bool {
    message.get("id").is_none() && message["method"].is_string()
}

fn refuse(id: &Value, code: ErrorCode, problem: &str) -> Incoming {
    Incoming::Refused(error(id, code, problem))
}

fn error(id: &Value, code: ErrorCode, problem: &str) -> Value {
    let id = match id {
        Value::String(_) | Value::Number(_) => id,
        _ => &Value::Null,
    };
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": problem } })
}

/// The id of a request that does not parse, where it can be read all the same. Otherwise null.
fn readable_id(line: &[u8]) -> Value {
    let mut id = Value::Null;
    let text = String::from_utf8_lossy(line);
    // This is expected to fail, perhaps after it has passed the id.
    let _ = serde_json::Deserializer::from_str(&text).deserialize_map(IdFinder(&mut id));
    id
}

/// Notes an object's `id`, and skips its other fields without decoding them.
struct IdFinder<'a>(&'a mut Value);

impl<'de> Visitor<'de> for IdFinder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            if name == "id" {
                *self.0 = fields.next_value()?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
