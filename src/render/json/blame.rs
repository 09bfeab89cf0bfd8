//! What `blame` prints.

use serde::Serialize;

use super::SessionJson;
use crate::archive::blame::Cause;
use crate::model::{ChangeKind, Timestamp};

/// A session, with one of its prompts and what that did to the file.
#[derive(Serialize)]
pub struct CauseJson {
    #[serde(flatten)]
    session: SessionJson,
    message: u32,
    time: Timestamp,
    prompt: String,
    path: String,
    change: ChangeKind,
    /// Null unless it was asked for.
    diff: Option<String>,
}

impl CauseJson {
    pub fn new(cause: &Cause, diff: Option<String>) -> Self {
        Self {
            session: SessionJson::of(&cause.session),
            message: cause.message,
            time: cause.time,
            prompt: cause.prompt.clone(),
            path: cause.path.clone(),
            change: cause.change,
            diff,
        }
    }
}
