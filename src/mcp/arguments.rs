//! The arguments of a tool call, and what they stand for in the archive.

use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use strum::{Display, VariantArray};

use crate::agents;
use crate::archive::Archive;
use crate::archive::search::{SearchBasis, SearchMode, SearchOptions, ToolGroup};
use crate::error::{Error, Result, choose_from};
use crate::model::{Agent, Filter, Kind, Moment, Session};

const DEFAULT_LIMIT: usize = 10;
const MAX_LIMIT: usize = 50;
const MAX_OFFSET: usize = 100_000;

/// The arguments of all tools: a name means the same in each.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    pub query: Option<String>,
    pub error: Option<String>,
    pub failed: Option<bool>,
    pub session: Option<String>,
    project: Option<PathBuf>,
    agent: Option<String>,
    since: Option<String>,
    until: Option<String>,
    branch: Option<String>,
    model: Option<String>,
    machine: Option<String>,
    tag: Option<String>,
    pinned: Option<bool>,
    file: Option<String>,
    team: Option<bool>,
    author: Option<String>,
    #[serde(rename = "in")]
    kinds: Option<Vec<Kind>>,
    tool: Option<String>,
    tool_kind: Option<ToolGroup>,
    not: Option<Vec<String>>,
    sort: Option<Sort>,
    mode: Option<Mode>,
    pub view: Option<View>,
    limit: Option<usize>,
    pub offset: Option<usize>,
    pub message: Option<u32>,
    pub before: Option<usize>,
    pub after: Option<usize>,
    pub path: Option<PathBuf>,
    pub commit: Option<String>,
    #[serde(alias = "type")]
    pub event_type: Option<String>,
    #[serde(alias = "summary")]
    pub text: Option<String>,
    pub name: Option<String>,
    pub global: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Sort {
    Best,
    Recent,
}

/// How `search` reads its query.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    Exact,
    Literal,
    Regex,
    Words,
    Meaning,
}

/// What `read` shows of a session.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum View {
    All,
    Dialogue,
    Outline,
}

impl Arguments {
    /// An empty text counts as none, since models often send one for an optional argument.
    pub fn parse(mut arguments: Value) -> Result<Self> {
        if let Some(named) = arguments.as_object_mut() {
            named.retain(|_, value| *value != "");
        }
        serde_json::from_value(arguments).map_err(|cause| Error::invalid(cause.to_string(), ""))
    }

    pub fn wants_team(&self) -> bool {
        self.team == Some(true) || self.author.is_some()
    }

    /// The positions of the entries that are asked for.
    pub fn page(&self) -> Range<usize> {
        let start = self.offset.unwrap_or(0).min(MAX_OFFSET);
        let length = self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
        start..start + length
    }

    /// One entry more than the page needs shows whether there is a next page.
    pub fn entries_to_fetch(&self) -> usize {
        self.page().end + 1
    }

    pub fn filter(&self, archive: &Archive) -> Result<Filter> {
        let mut filter = match &self.project {
            Some(project) => archive.filter_for_project(project)?,
            None => Filter::default(),
        };
        if let Some(name) = &self.agent {
            filter.agents = vec![find_agent(archive, name)?];
        }
        if let Some(since) = &self.since {
            filter.since = Some(moment("since", since)?.start);
        }
        if let Some(until) = &self.until {
            filter.until = Some(moment("until", until)?.end);
        }
        if let Some(file) = &self.file {
            filter.file = Some(archive.file_for_filter(file.as_ref())?);
        }
        filter.branch = self.branch.clone();
        filter.model = self.model.clone();
        filter.machine = self.machine.clone();
        filter.author = self
            .author
            .as_deref()
            .map(|name| archive.author_named(name));
        filter.tags.extend(self.tag.clone());
        filter.only_pinned = self.pinned == Some(true);
        Ok(filter)
    }

    pub fn search_options(&self, archive: &Archive) -> Result<SearchOptions> {
        Ok(SearchOptions {
            filter: self.filter(archive)?,
            session: self.named_session(archive)?.map(|session| session.id()),
            limit: self.entries_to_fetch(),
            kinds: self.kinds.clone().unwrap_or_default(),
            mode: match self.mode {
                None | Some(Mode::Words | Mode::Meaning) => SearchMode::Smart,
                Some(Mode::Exact) => SearchMode::Exact,
                Some(Mode::Literal) => SearchMode::Literal,
                Some(Mode::Regex) => SearchMode::Regex,
            },
            basis: match self.mode {
                Some(Mode::Words) => SearchBasis::Words,
                Some(Mode::Meaning) => SearchBasis::Meaning,
                _ => SearchBasis::Auto,
            },
            tool: self.tool.clone(),
            tool_kind: self.tool_kind,
            without: self.not.clone().unwrap_or_default(),
            by_recency: self.sort == Some(Sort::Recent),
            ..SearchOptions::default()
        })
    }

    pub fn named_session(&self, archive: &Archive) -> Result<Option<Session>> {
        let wanted = self.session.as_deref();
        wanted
            .map(|wanted| archive.holder_named(wanted)?.find_loosely(wanted))
            .transpose()
    }
}

fn moment(argument: &str, text: &str) -> Result<Moment> {
    text.parse()
        .map_err(|cause| Error::invalid(format!("{argument}: {cause}"), ""))
}

/// The agents that the `agent` argument offers.
pub fn agents() -> Vec<Agent> {
    agents::all().map(|descriptor| descriptor.agent).collect()
}

fn find_agent(archive: &Archive, name: &str) -> Result<Agent> {
    archive.find_agent(name)?.ok_or_else(|| {
        Error::invalid(
            format!("there is no agent \"{name}\""),
            choose_from(&agents()),
        )
    })
}

pub fn required<'a, T>(value: &'a Option<T>, name: &str) -> Result<&'a T> {
    value
        .as_ref()
        .ok_or_else(|| Error::invalid(format!("the argument \"{name}\" is missing"), ""))
}
