//! A team's archive: what a member shares with it, and how its sessions are searched and read.

mod blame;
mod borrowing;
mod choosing;
mod index;
mod merging;
mod outgoing;
mod push;
mod settings;
mod withholding;

pub use blame::causes;
pub use borrowing::copy_into;
pub use choosing::Choice;
pub use index::TeamIndex;
pub use outgoing::secrets_in;
pub use push::{Pushed, push};
pub use settings::{Settings, Share};
