//! A team's PostgreSQL: how it is reached, and the only SQL on it.
//!
//! The server knows who is asking, so no statement here has to be trusted with that. It also derives
//! each session's id from its author, so that nobody can pass a session off as another's.

mod address;
mod excerpts;
mod index;
mod password_file;
mod publishing;
mod reading;
mod rows;
mod schema;
mod server;
mod terms;
mod tls;

pub use address::Address;
pub use excerpts::Sought;
pub use index::{Posting, SessionNode};
pub use publishing::{HeldMessage, OwnSession, Reason, Withdrawal};
pub use reading::Selection;
pub use rows::{ChangeRow, MessageRow, RequestRow, TermRow};
pub use server::{Patience, Server};
pub use terms::vectors_of;
