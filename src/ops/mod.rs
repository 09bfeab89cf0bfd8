//! The use cases behind the service layer. Front ends reach them only through `archive`.

#[cfg(feature = "cli")]
pub mod blame;
pub mod context;
#[cfg(feature = "cli")]
pub mod git;
pub mod import;
#[cfg(feature = "cli")]
pub mod journal;
#[cfg(feature = "cli")]
pub mod models;
#[cfg(feature = "cli")]
pub mod redact;
#[cfg(feature = "cli")]
pub mod resume;
#[cfg(feature = "cli")]
pub mod retention;
#[cfg(feature = "cli")]
pub mod setup;
pub mod shell;
#[cfg(feature = "cli")]
pub mod sync;
#[cfg(feature = "cli")]
pub mod team;
pub mod unrecorded;
pub mod usage;
