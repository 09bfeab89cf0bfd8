//! Sessions as Markdown, text, HTML, JSON and model messages.
//!
//! The three formats for people are drawn from one [`Page`], whose text has already passed the
//! filter for secrets and terminal controls.

pub mod chat;
mod export;
pub mod html;
pub mod json;
mod markdown;
mod page;
mod prose;
pub mod screen;
pub mod text;

pub use export::{Export, Format};
pub use page::{Detail, Page, diff};
