//! Memories: Markdown files that people may also write, edit or remove by hand. No copy of them is
//! kept elsewhere, so the files are read for each request.
//!
//! A memory for one project begins with front matter: `project:` and the project's name, folder or
//! git remote.

mod add;
mod audience;
mod file;
mod search;

pub use add::add;
pub use audience::{Audience, briefing};
pub use file::{ID_PREFIX, Memory, find, list, paths};
pub use search::{MemoryHit, search};
