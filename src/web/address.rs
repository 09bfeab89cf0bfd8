//! The addresses of pages, and the parts of their queries that several pages share.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::model::{Filter, Moment, SessionId};

/// Reads a query or a form. Fields that `T` lacks are passed over, so that several types can
/// each take their part of one query.
pub fn parse<T: DeserializeOwned>(encoded: impl AsRef<[u8]>) -> Result<T> {
    serde_urlencoded::from_bytes(encoded.as_ref())
        .map_err(|cause| Error::invalid(format!("this address is not right: {cause}"), ""))
}

/// An address that is being put together.
pub struct Address(String);

impl Address {
    pub fn of(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    pub fn of_session(id: SessionId) -> Self {
        Self(format!("/session/{id}"))
    }

    pub fn of_message(id: SessionId, number: u32) -> Self {
        Self::of_session(id).and("at", number)
    }

    pub fn of_file(path: &str) -> Self {
        Self::of("/file").and("path", path)
    }

    pub fn and(self, name: &str, value: impl Serialize) -> Self {
        self.with(&[(name, value)])
    }

    /// Adds the fields that say anything.
    pub fn with(mut self, fields: &impl Serialize) -> Self {
        let encoded = serde_urlencoded::to_string(fields).unwrap_or_default();
        for field in encoded.split('&') {
            if !field.is_empty() && !field.ends_with('=') {
                self.0.push(if self.0.contains('?') { '&' } else { '?' });
                self.0.push_str(field);
            }
        }
        self
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

/// The filters of the command line, as they were typed into the form. An empty one is not set.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct TypedFilter {
    pub project: String,
    pub agent: String,
    pub since: String,
    pub until: String,
    pub tag: String,
    pub branch: String,
    pub model: String,
    pub machine: String,
    pub file: String,
    pub pinned: Option<bool>,
    pub team: Option<bool>,
    pub author: String,
}

impl TypedFilter {
    /// The archive, with the team if that is asked for.
    pub fn widen(&self, archive: &Archive) -> Result<Archive> {
        if self.team == Some(true) || given(&self.author).is_some() {
            return archive.with_team();
        }
        Ok(archive.clone())
    }

    pub fn resolve(&self, archive: &Archive) -> Result<Filter> {
        let mut filter = match given(&self.project) {
            Some(project) => archive.filter_for_project(Path::new(&project))?,
            None => Filter::default(),
        };
        for name in self.agent.split(',').filter_map(given) {
            let unknown = || Error::invalid(format!("no agent is called \"{name}\""), "");
            filter
                .agents
                .push(archive.find_agent(&name)?.ok_or_else(unknown)?);
        }
        filter.since = moment(&self.since)?.map(|moment| moment.start);
        filter.until = moment(&self.until)?.map(|moment| moment.end);
        filter.tags = self.tag.split(',').filter_map(given).collect();
        filter.branch = given(&self.branch);
        filter.model = given(&self.model);
        filter.machine = given(&self.machine);
        filter.author = given(&self.author).map(|name| archive.author_named(&name));
        filter.only_pinned = self.pinned == Some(true);
        if let Some(file) = given(&self.file) {
            filter.file = Some(archive.file_for_filter(Path::new(&file))?);
        }
        Ok(filter)
    }

    pub fn between(&self, since: impl ToString, until: impl ToString) -> Self {
        Self {
            since: since.to_string(),
            until: until.to_string(),
            ..self.clone()
        }
    }
}

fn given(typed: &str) -> Option<String> {
    Some(typed.trim().to_owned()).filter(|text| !text.is_empty())
}

fn moment(typed: &str) -> Result<Option<Moment>> {
    let parsed = given(typed).map(|text| text.parse()).transpose();
    parsed.map_err(|hint: String| Error::invalid(format!("\"{typed}\" is not a time"), hint))
}

/// Which page of a long list is shown.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Paging {
    page: Option<u16>,
}

impl Paging {
    /// From 1.
    pub fn number(self) -> usize {
        self.page.unwrap_or(1).max(1).into()
    }

    pub fn skipped(self, per_page: usize) -> usize {
        (self.number() - 1) * per_page
    }
}
