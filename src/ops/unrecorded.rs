//! Finds the agents that an answer cannot cover, because they do not record what it needs.

use crate::agents::tools::ToolGroup;
use crate::error::Result;
use crate::model::{Filter, Kind, Session};
use crate::store::{Db, Depth};

/// How many of an agent's latest sessions are looked at for a call.
const SESSIONS_SAMPLED: usize = 20;

/// The names of the agents that have sessions within the filter, but record no tool of this kind.
pub fn agents_without(db: &Db, filter: &Filter, kind: ToolGroup) -> Result<Vec<&'static str>> {
    let mut products = Vec::new();
    for descriptor in crate::agents::all() {
        let has_tool = descriptor
            .tools
            .iter()
            .any(|(name, _)| ToolGroup::of_tool(name) == Some(kind));
        if has_tool || !(filter.agents.is_empty() || filter.agents.contains(&descriptor.agent)) {
            continue;
        }
        let its_own = Filter {
            agents: vec![descriptor.agent],
            ..filter.clone()
        };
        let sessions = db.sessions(&its_own, Depth::TopLevel, Some(SESSIONS_SAMPLED))?;
        if !sessions.is_empty() && !any_calls(db, &sessions, kind)? {
            products.push(descriptor.product);
        }
    }
    Ok(products)
}

/// An agent without such a tool of its own may still call one by another agent's name.
fn any_calls(db: &Db, sessions: &[Session], kind: ToolGroup) -> Result<bool> {
    for session in sessions {
        let outline = db.outline(session.id())?;
        let mut calls = outline.of_kind(Kind::ToolCall);
        if calls.any(|call| ToolGroup::of_tool(call.tool_name()) == Some(kind)) {
            return Ok(true);
        }
    }
    Ok(false)
}
