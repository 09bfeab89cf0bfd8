//! A message as version 1 exports it, which is the shape that we read.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredMessage {
    pub info: Value,
    pub parts: Vec<Value>,
}

/// An object without its null fields, which the client's schemas refuse.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
