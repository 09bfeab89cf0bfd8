//! Runs a sentence embedding model in this process: text in, [`Vector`] out.
//!
//! A model is a folder laid out as on its hub ([`layout`]), with a tokenizer and a network in the
//! ONNX format. Nothing here knows of an archive.

#[cfg(not(feature = "meaning"))]
mod absent;
pub mod layout;
#[cfg(feature = "meaning")]
mod model;
#[cfg(feature = "meaning")]
mod network;
#[cfg(test)]
#[cfg(feature = "meaning")]
mod reference_tests;
#[cfg(test)]
#[path = "../../tests/it/support/tiny_model.rs"]
pub mod tiny_model;
#[cfg(feature = "meaning")]
mod tokenizer;
mod vector;

#[cfg(not(feature = "meaning"))]
pub use absent::Model;
#[cfg(feature = "meaning")]
pub use model::Model;
pub use vector::Vector;
