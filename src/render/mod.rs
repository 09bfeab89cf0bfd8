//! Sessions as Markdown, text, HTML, JSON and model messages.
//!
//! The three formats for people are drawn from one [`Page`], whose text has already passed the
//! filter for secrets and terminal controls.

pub mod block;
mod builder;
#[cfg(feature = "cli")]
pub mod chat;
#[cfg(feature = "cli")]
mod chat_rules;
mod export;
#[cfg(feature = "cli")]
pub mod fix;
mod form;
#[cfg(feature = "cli")]
pub mod html;
#[cfg(feature = "cli")]
pub mod human;
#[cfg(feature = "cli")]
pub mod journal;
#[cfg(feature = "cli")]
pub mod json;
mod library;
mod markdown;
#[cfg(feature = "cli")]
pub mod money;
mod page;
mod prose;
#[cfg(feature = "cli")]
pub mod screen;
#[cfg(feature = "cli")]
pub mod stretch;
pub mod text;

pub use crate::agents::diff;
pub use block::Detail;
pub use export::{Export, Format};
pub use library::{ExportFormat, ExportOptions};
pub use page::Page;
