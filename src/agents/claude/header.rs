//! Which session a transcript belongs to, and the facts about it that its lines give.

use super::record::Line;
use crate::agents::support::source::split_name;
use crate::model::{Agent, Header, Link, Relation, SessionId};

/// The session that a transcript is archived with.
pub struct Owner {
    pub header: Header,
    /// The transcript is that of a sub-agent that only warms the prompt cache, and the header is
    /// its parent's.
    pub is_warmup: bool,
}

/// Decides whose transcript this is, from its name and its first line.
pub fn owner(agent: Agent, name: &str, first_line: &Line) -> Owner {
    let stem = split_name(name).1.trim_end_matches(".jsonl");
    let stated_id = first_line.session_id.as_deref();
    let parent_id = match name.split_once("/subagents/") {
        Some((session_folder, _)) => Some(split_name(session_folder).1),
        None => stated_id,
    };
    let mut is_warmup = false;
    let header = match (stem.strip_prefix("agent-"), parent_id) {
        (Some(_), Some(parent_id)) if first_line.first_text() == Some("Warmup") => {
            is_warmup = true;
            Header::new(agent, parent_id)
        }
        (Some(id), Some(parent_id)) => subagent(agent, parent_id, id),
        _ if uuid::Uuid::try_parse(stem).is_ok() => Header::new(agent, stem),
        _ => Header::new(agent, stated_id.unwrap_or(stem)),
    };
    Owner { header, is_warmup }
}

/// Sub-agents' ids are short and recur, so the parent's id is part of the identity.
pub fn subagent(agent: Agent, parent_id: &str, id: &str) -> Header {
    Header {
        id: SessionId::derive(agent, &format!("{parent_id}/{id}")),
        parent: Some(Link {
            id: SessionId::derive(agent, parent_id),
            relation: Relation::Subagent,
        }),
        ..Header::new(agent, id)
    }
}

/// Keeps the first folder, the latest branch and model, and the session that this was forked from.
pub fn update(header: &mut Header, line: &Line) {
    if header.cwd.is_none() {
        header.cwd.clone_from(&line.cwd);
    }
    if let Some(branch) = &line.git_branch
        && !branch.is_empty()
    {
        header.branch = Some(branch.clone());
    }
    // A name such as `<synthetic>` marks a message that the client wrote itself.
    if let Some(model) = line.model()
        && !model.starts_with('<')
    {
        header.model = Some(model.to_owned());
    }
    let forked_from = line.forked_from["sessionId"].as_str();
    if header.supervisor().is_none()
        && let Some(source) = forked_from.or(line.first_session_id.as_deref())
    {
        header.link(Relation::Fork, source);
    }
}

/// The client has moved the session to another folder.
pub fn relocate(header: &mut Header, folder: &str) {
    if header.cwd.as_deref() != Some(folder) {
        header.folders.extend(header.cwd.replace(folder.into()));
        header.folders.insert(folder.into());
    }
}
