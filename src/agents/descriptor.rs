//! All that the rest of the program knows about an agent.

use super::support::decisions::Wording;
use super::support::export::ExportFormat;
use super::support::shell::ShellWording;
use super::tools::{Argument, ToolKind};
use super::{Hooks, Place, Reader, Restorer};
use crate::model::{Agent, ForkStyle};

/// Everything that is particular to one agent. Start from [`Descriptor::new`], and set what else
/// the agent has.
pub struct Descriptor {
    pub agent: Agent,
    /// The name as its makers write it.
    pub product: &'static str,
    /// The program that starts it, as it is found on the `PATH`.
    pub executable: Option<&'static str>,
    /// Where it keeps its history, if that is one folder for each user.
    pub place: Option<Place>,
    /// True if it keeps its history inside each project, whose folder is then its root.
    pub is_in_projects: bool,
    /// For a chat service, whose history comes as a data export. Its reader is given one
    /// conversation at a time.
    pub export: Option<ExportFormat>,
    /// The variable in which it names its session to the programs that it starts.
    pub session_variable: Option<&'static str>,
    /// The key of `_meta` under which it names its session in each call of an MCP tool.
    pub session_meta_key: Option<&'static str>,
    pub forks: ForkStyle,
    /// Its tools by name, in lower case. A name must be of one kind among all agents, because a
    /// session that moves to another agent keeps its calls.
    pub tools: &'static [(&'static str, ToolKind)],
    /// The arguments of its tools that other agents call by another name. Where a call differs
    /// in more than names, the reader gives it the common shape.
    pub arguments: &'static [(&'static str, Argument)],
    /// How it records what the person refused, and what they answered.
    pub decisions: Wording,
    /// How it says that a shell command did not start, or has not ended.
    pub shell: ShellWording,
    pub hooks: Hooks,
    pub recognition: Recognition,
    pub reader: &'static dyn Reader,
    /// Raise this when a mend changes what the reader gives. Archived sessions are then read again.
    pub reader_version: u32,
    /// `None` for an agent that is only read.
    pub restorer: Option<&'static dyn Restorer>,
    /// `None` for an agent that `setup` cannot wire this program into.
    #[cfg(feature = "cli")]
    pub installer: Option<&'static dyn super::installer::Installer>,
}

/// How sure [`Reader::recognise`] is of a file that it claims. The surest readers are asked first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recognition {
    /// It looks for something that only this agent writes.
    Exact,
    /// It looks for fields that other agents write too.
    Loose,
    /// It takes a general format that belongs to no agent.
    Generic,
}

impl Descriptor {
    /// An agent that is only read, from files that the user names.
    pub const fn new(agent: Agent, product: &'static str, reader: &'static dyn Reader) -> Self {
        Self {
            agent,
            product,
            executable: None,
            place: None,
            is_in_projects: false,
            export: None,
            session_variable: None,
            session_meta_key: None,
            forks: ForkStyle::NamesParent,
            tools: &[],
            arguments: &[],
            decisions: Wording::NONE,
            shell: ShellWording::NONE,
            hooks: Hooks::NONE,
            recognition: Recognition::Exact,
            reader,
            reader_version: 0,
            restorer: None,
            #[cfg(feature = "cli")]
            installer: None,
        }
    }
}
