//! The pages, each as the HTML that goes into the frame. All text from the archive passes a
//! redactor, and `maud` escapes it.

mod chart;
pub mod file;
mod filter_form;
pub mod find;
pub mod journal;
pub mod notes;
mod pieces;
pub mod session;
pub mod usage;
