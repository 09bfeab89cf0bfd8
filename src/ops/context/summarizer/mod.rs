//! Who writes summaries and names: an endpoint, a command, the embedding program, or else the
//! offline digest.

mod command;
#[cfg(feature = "http")]
mod completion;
#[cfg(feature = "http")]
mod endpoint;
mod model;
mod writer;

pub use model::Summarizer;
pub use writer::SummaryWriter;
