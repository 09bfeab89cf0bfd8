//! Sessions, and the facts about them that merge between copies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::ellipsis::cut_at_word;
use super::{
    Agent, Annotations, Cost, Latest, MessageKey, ReaderVersion, SessionId, Timestamp, Tokens,
};

/// How a session came from its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Relation {
    Fork,
    Subagent,
}

super::serde_as_text!(Relation);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Link {
    pub id: SessionId,
    pub relation: Relation,
}

/// Records of a source that gave no message. They stay in the original.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Skipped {
    /// Lines that are not JSON objects, or not shaped as their type says.
    pub invalid: u64,
    /// Records of a type that we do not know, by type.
    pub unknown: BTreeMap<String, u64>,
}

impl std::fmt::Display for Skipped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut parts = Vec::new();
        if self.invalid > 0 {
            parts.push(format!("{} invalid", self.invalid));
        }
        for (kind, count) in &self.unknown {
            parts.push(format!("{count} of unknown type {kind}"));
        }
        f.write_str(&parts.join(", "))
    }
}

impl Skipped {
    const MOST_TYPES: usize = 32;

    pub fn note_unknown(&mut self, kind: &str) {
        self.count(
            if kind.is_empty() {
                "(no type)".into()
            } else {
                kind.chars().take(60).collect()
            },
            1,
        );
    }

    fn count(&mut self, kind: String, times: u64) {
        let has_room = self.unknown.len() < Self::MOST_TYPES || self.unknown.contains_key(&kind);
        let count = self
            .unknown
            .entry(if has_room { kind } else { "(others)".into() })
            .or_default();
        *count = count.saturating_add(times);
    }

    pub fn add(&mut self, other: &Self) {
        self.invalid = self.invalid.saturating_add(other.invalid);
        for (kind, times) in &other.unknown {
            self.count(kind.clone(), *times);
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Everything about a session that its messages do not tell. Its JSON form is part of the export format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Header {
    pub id: SessionId,
    pub agent: Agent,
    pub native_id: String,
    pub parent: Option<Link>,
    pub cwd: Option<String>,
    /// Once it has moved, every folder that it has run in. Its messages name files by the folder of their time.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub folders: BTreeSet<String>,
    pub project: Option<String>,
    pub remote: Option<String>,
    pub branch: Option<String>,
    pub model: Option<String>,
    /// The agent's folder that it was read from.
    pub root: Option<String>,
    /// The machine that it was first archived on. The first release did not note it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// The login of the teammate who shared it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    pub started: Option<Timestamp>,
    /// As the clocks gave it, so perhaps in the future. See [`Session::last_active`].
    pub last_active: Option<Timestamp>,
    pub head: Latest<Option<MessageKey>>,
    /// The agent's title.
    pub title: Latest<Option<String>>,
    /// The user's name for it.
    pub name: Latest<Option<String>>,
    pub pinned: Latest<bool>,
    pub ended: Latest<bool>,
    /// They are a field, since the first release passes over that but refuses a new type of record.
    #[serde(default, skip_serializing_if = "Annotations::is_empty")]
    pub annotations: Annotations,
    /// Tokens that the agent reports for the session as a whole, and not for its messages.
    pub reported: Tokens,
    /// True for a thread that the agent ran for its own ends, such as a review of an approval.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub is_helper: bool,
    pub skipped: Skipped,
    /// The oldest reader that any part of it has come from.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub reader: ReaderVersion,
    /// True for a header that this process made, and did not take from an archive or a bundle.
    #[serde(skip)]
    pub is_first_hand: bool,
}

impl Header {
    pub fn new(agent: Agent, native_id: &str) -> Self {
        Self {
            id: SessionId::derive(agent, native_id),
            agent,
            native_id: native_id.into(),
            parent: None,
            cwd: None,
            folders: BTreeSet::new(),
            project: None,
            remote: None,
            branch: None,
            model: None,
            root: None,
            machine: None,
            author: None,
            started: None,
            last_active: None,
            head: Latest::default(),
            title: Latest::default(),
            name: Latest::default(),
            pinned: Latest::default(),
            ended: Latest::default(),
            annotations: Annotations::default(),
            reported: Tokens::default(),
            is_helper: false,
            skipped: Skipped::default(),
            reader: ReaderVersion::default(),
            is_first_hand: true,
        }
    }

    pub fn link(&mut self, relation: Relation, native_id: &str) {
        if native_id != self.native_id {
            self.parent = Some(Link {
                id: SessionId::derive(self.agent, native_id),
                relation,
            });
        }
    }

    /// Moves the session and its link among the foreign ids, or back among the user's own.
    pub fn set_foreign(&mut self, foreign: bool) {
        self.id = self.id.with_foreign(foreign);
        self.author.take_if(|_| !foreign);
        if let Some(parent) = &mut self.parent {
            parent.id = parent.id.with_foreign(foreign);
        }
    }

    /// An absolute path takes in all below it, and a name takes in projects by that name.
    pub fn is_in_any(&self, projects: &[PathBuf]) -> bool {
        let folders = || self.cwd.iter().chain(&self.project).map(Path::new);
        let covers = |project: &PathBuf, folder: &Path| {
            if project.has_root() {
                folder.starts_with(project)
            } else {
                folder.ends_with(project)
            }
        };
        projects.iter().any(|project| {
            !project.as_os_str().is_empty() && folders().any(|folder| covers(project, folder))
        })
    }

    /// The session that this one is a sub-agent of.
    pub fn supervisor(&self) -> Option<SessionId> {
        self.parent
            .filter(|link| link.relation == Relation::Subagent)
            .map(|link| link.id)
    }

    pub fn span(&mut self, time: Timestamp) {
        self.started = Some(self.started.map_or(time, |started| started.min(time)));
        self.last_active = self.last_active.max(Some(time));
    }
}

/// One conversation in the archive.
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub(crate) header: Header,
    /// What its first prompts say it is about. Longer than a title, so that a secret in it can be
    /// masked before the cut.
    pub(crate) opening: Option<String>,
    pub(crate) messages: u64,
    pub(crate) compactions: u64,
    pub(crate) events: u64,
    pub(crate) snapshots: u64,
    pub(crate) usage: Tokens,
    /// With its sub-agents. Empty until `Archive::add_costs` has worked it out.
    pub(crate) cost: Cost,
    /// The top-level session that a sub-agent worked for.
    pub(crate) owner: Option<SessionId>,
    /// Its last activity that is not dated in the future, by which sessions are ordered.
    pub(crate) credible_activity: Option<Timestamp>,
}

impl Session {
    /// About a line of a wide terminal. A narrower place cuts it further.
    pub(crate) const TITLE_CHARS: usize = 120;
    const LIVE_FOR: std::time::Duration = std::time::Duration::from_secs(3 * 60);

    /// Its id, the same on every machine.
    pub fn id(&self) -> SessionId {
        self.header.id
    }

    /// The id that its agent knows it by.
    pub fn native_id(&self) -> &str {
        &self.header.native_id
    }

    /// The program that held it.
    pub fn agent(&self) -> Agent {
        self.header.agent
    }

    /// The user's name for it, else the agent's title, else what its first prompts say it is about.
    pub fn title(&self) -> Option<String> {
        let given = self
            .header
            .name
            .value
            .as_ref()
            .or(self.header.title.value.as_ref());
        match given {
            Some(title) => Some(title.clone()),
            None => Some(cut_at_word(self.opening.as_ref()?, Self::TITLE_CHARS)),
        }
    }

    /// The git repository that it ran in, else the folder.
    pub fn project(&self) -> Option<&str> {
        self.header.project.as_deref()
    }

    /// The time of its first message.
    pub fn started(&self) -> Timestamp {
        self.header.started.unwrap_or_default()
    }

    /// The time of its last message, or of a sub-agent's. Times in the future come from a wrong
    /// clock, and count only where it has no other.
    pub fn last_active(&self) -> Timestamp {
        self.credible_activity
            .or(self.header.last_active)
            .unwrap_or_default()
    }

    pub(crate) fn duration(&self) -> std::time::Duration {
        self.last_active().since(self.started())
    }

    /// How many messages it holds on all branches, injected context aside.
    pub fn message_count(&self) -> u64 {
        self.messages
    }

    /// The tokens of its own requests: what it inherited is counted in its parent.
    pub fn tokens(&self) -> Tokens {
        self.usage.plus(self.header.reported)
    }

    /// True from [`Archive::end`](crate::Archive::end) until the next append.
    pub fn is_ended(&self) -> bool {
        self.header.ended.value
    }

    /// Agents do not say when they stop, so a session counts as running for some minutes after its
    /// last message.
    pub(crate) fn is_live(&self) -> bool {
        let silence = Timestamp::now().since(self.last_active());
        silence < Self::LIVE_FOR && !self.last_active().is_in_future() && !self.is_ended()
    }

    pub(crate) fn tags(&self) -> impl Iterator<Item = &str> {
        self.header.annotations.current_tags()
    }

    pub(crate) fn is_foreign(&self) -> bool {
        self.id().is_foreign()
    }

    pub(crate) fn is_from_team(&self) -> bool {
        self.is_foreign() && self.header.author.is_some()
    }

    /// False for what lists leave out: a sub-agent's work for another session, and an agent's empty
    /// and helper threads, unless the user has marked them. `Depth::Conversations` is the same rule.
    pub(crate) fn is_conversation(&self) -> bool {
        let header = &self.header;
        let is_marked = header.name.value.is_some() || header.pinned.value;
        let has_content = self.messages + self.events > 0 || header.agent == Agent::Sessions;
        self.owner.is_none() && (is_marked || (has_content && !header.is_helper))
    }

    /// A title for display, which every session has.
    pub(crate) fn caption(&self) -> String {
        self.title().unwrap_or_else(|| {
            if self.messages == 0 {
                "(no conversation)"
            } else {
                "(untitled)"
            }
            .into()
        })
    }

    /// A copy with its titles and tags passed through a filter, which must come before any cut.
    pub(crate) fn filtered(&self, filter: impl Fn(&str) -> String) -> Self {
        let mut copy = self.clone();
        let header = &mut copy.header;
        // Only the title that is shown passes the filter, which counts the secrets that it masks.
        let shown_title = header
            .name
            .value
            .as_mut()
            .or(header.title.value.as_mut())
            .or(copy.opening.as_mut());
        let texts = [
            shown_title,
            header.cwd.as_mut(),
            header.project.as_mut(),
            header.branch.as_mut(),
            header.model.as_mut(),
            header.machine.as_mut(),
            header.author.as_mut(),
            Some(&mut header.native_id),
        ];
        for text in texts.into_iter().flatten() {
            *text = filter(text);
        }
        header.annotations.tags.retain(|_, is_set| is_set.value);
        header.annotations.edit_tags(|tag| *tag = filter(tag));
        copy
    }

    pub(crate) fn project_name(&self) -> &str {
        self.project().map_or("-", super::tool::file_name)
    }
}
