//! What every kind of summarizer has in common.

pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// No more than this is read of a summarizer's answer.
pub(super) const MAX_ANSWER_BYTES: u64 = 4 << 20;
/// No more than this is shown of what a failing summarizer said.
pub(super) const MAX_COMPLAINT_CHARS: usize = 300;

/// The failure of a request that was too long for the model. A shorter one may succeed.
#[derive(Debug, thiserror::Error)]
#[error("the model's context window is too small for a request; make it larger")]
pub(super) struct Overflow {
    /// How much of it the model read, if it read any.
    pub tokens_read: Option<usize>,
}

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
