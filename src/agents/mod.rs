//! One module for each agent: what it is called, where its files are, and how to read them.
//!
//! To add an agent, write a module with a [`Descriptor`] and a [`Reader`], name it in the two lists
//! below, and put a sample under `samples/home` or `tests/data/agents`. A [`Restorer`] and an
//! `Installer` are optional. Nothing outside the agent's module needs its name.

mod aider;
mod amp;
mod antigravity;
mod chatgpt;
mod claude;
mod claude_ai;
mod cline;
mod codex;
mod continue_dev;
mod contxt;
mod copilot;
mod crush;
mod cursor;
mod droid;
mod gemini;
mod kimi;
mod kiro;
pub mod message_list;
mod opencode;
mod pi;
mod qwen;
mod state_db;
mod vscode;

/// The agents, in the order in which they are listed to the user. No macro makes this and the `mod`
/// lines from one list, because rustfmt does not find the files of modules that a macro declares.
static REGISTRY: &[&Descriptor] = &[
    &claude::CLAUDE_CODE,
    &codex::CODEX,
    &gemini::GEMINI_CLI,
    &opencode::OPENCODE,
    &cursor::CURSOR,
    &copilot::COPILOT_CLI,
    &vscode::VS_CODE,
    &cline::CLINE,
    &cline::ROO,
    &pi::PI,
    &qwen::QWEN_CODE,
    &aider::AIDER,
    &kimi::KIMI_CODE,
    &droid::DROID,
    &continue_dev::CONTINUE,
    &crush::CRUSH,
    &amp::AMP,
    &antigravity::ANTIGRAVITY,
    &kiro::KIRO,
    &claude::CRABCODE,
    &state_db::EDGECRAB,
    &state_db::HERMES,
    &contxt::CONTXT,
    &chatgpt::CHATGPT,
    &claude_ai::CLAUDE_AI,
    &message_list::MESSAGE_LIST,
];

mod descriptor;
mod diff;
mod editors;
mod hooks;
#[cfg(feature = "cli")]
pub mod installer;
mod patch;
mod place;
mod reader;
mod registry;
mod restorer;
mod retention;
mod support;
#[cfg(test)]
mod tests;
pub mod todo;
pub mod tools;

pub use descriptor::{Descriptor, Recognition};
pub use diff::diff;
pub use hooks::{HOOK_MARK, HookEvent, Hooks};
pub use place::Place;
pub use reader::{Continuation, Evidence, Files, Reader, Sink};
pub use registry::{
    all, descriptor, export_format, formats, hook_event, hook_source_name_part, in_projects, place,
    reader, reader_version, recognise, restorer, writable,
};
#[cfg(feature = "cli")]
pub use registry::{installable, installer};
pub use restorer::{Client, Draft, Restorer, Rows, Written, is_safe_id};
pub use retention::{Loss, Retention};
pub use support::calls::Calls;
pub use support::database::Dump;
pub use support::decisions::is_declined;
pub use support::export::{ExportFormat, Exported, may_be_export, split_export};
pub use support::lines::open as open_transcript;
pub use support::probe::{Probe, flaw, probe};
pub use support::repeats::{is_rows, repeats_rows};
pub use support::shell::{is_still_running, never_ran};
pub use support::source::{Source, SourceFile};
pub use support::walk::{Links, Walk};
