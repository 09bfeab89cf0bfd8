//! What agents ran in a shell, and what fixed an error.

use super::Archive;
use crate::agents::tools::ToolGroup;
use crate::error::{Error, Result};
use crate::model::Filter;
pub(crate) use crate::ops::shell::fix::{Deed, Fix, FixStep};
pub(crate) use crate::ops::shell::history::{HistoryRequest, PastRun};
use crate::ops::shell::{fix, history};
use crate::ops::unrecorded::agents_without;

impl Archive {
    /// The commands that agents ran, newest first.
    pub(crate) fn shell_history(&self, request: &HistoryRequest) -> Result<Vec<PastRun>> {
        history::history(&self.home.store.read()?, request)
    }

    /// Where an error came up before, best first. `error` may be all that a command printed.
    pub(crate) fn fixes(&self, error: &str, filter: &Filter, limit: usize) -> Result<Vec<Fix>> {
        if error.trim().is_empty() {
            return Err(Error::invalid(
                "no error was given",
                "give its words, or pipe it in: `cargo test 2>&1 | sessions fix`",
            ));
        }
        fix::fixes(&self.home.store.read()?, error, filter, limit)
    }

    /// A sentence that names the agents within the filter whose commands cannot be known.
    pub(crate) fn shell_caveat(&self, filter: &Filter) -> Result<Option<String>> {
        let agents = agents_without(&self.home.store.read()?, filter, ToolGroup::Shell)?;
        let names = agents.join(", ");
        Ok((!agents.is_empty()).then(|| format!("No shell commands are recorded by: {names}.")))
    }
}
