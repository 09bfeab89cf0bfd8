//! The arguments of a tool call, and what they stand for in the archive.

use std::ops::Range;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::catalog;
use crate::archive::Archive;
use crate::error::{Error, Result, choose_from};
use crate::model::{Agent, Filter, Moment, Session};

const DEFAULT_LIMIT: usize = 10;
const MAX_LIMIT: usize = 50;
const MAX_OFFSET: usize = 100_000;

/// The arguments of all tools: a name means the same in each.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    pub query: Option<String>,
    pub session: Option<String>,
    project: Option<PathBuf>,
    agent: Option<String>,
    since: Option<String>,
    limit: Option<usize>,
    pub offset: Option<usize>,
    pub message: Option<u32>,
    pub before: Option<usize>,
    pub after: Option<usize>,
    pub path: Option<PathBuf>,
    #[serde(alias = "type")]
    pub event_type: Option<String>,
    #[serde(alias = "summary")]
    pub text: Option<String>,
    pub name: Option<String>,
    pub global: Option<bool>,
}

impl Arguments {
    pub fn parse(arguments: Value) -> Result<Self> {
        serde_json::from_value(arguments).map_err(|cause| Error::invalid(cause.to_string(), ""))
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
            let moment: Moment = since
                .parse()
                .map_err(|cause| Error::invalid(format!("since: {cause}"), ""))?;
            filter.since = Some(moment.start);
        }
        Ok(filter)
    }

    /// An empty name counts as none, since models often send one for an optional argument.
    pub fn named_session(&self, archive: &Archive) -> Result<Option<Session>> {
        match self.session.as_deref() {
            None | Some("") => Ok(None),
            Some(wanted) => archive.find_loosely(wanted).map(Some),
        }
    }
}

fn find_agent(archive: &Archive, name: &str) -> Result<Agent> {
    archive.find_agent(name)?.ok_or_else(|| {
        Error::invalid(
            format!("there is no agent \"{name}\""),
            choose_from(&catalog::agents()),
        )
    })
}

pub fn required<'a, T>(value: &'a Option<T>, name: &str) -> Result<&'a T> {
    value
        .as_ref()
        .ok_or_else(|| Error::invalid(format!("the argument \"{name}\" is missing"), ""))
}
