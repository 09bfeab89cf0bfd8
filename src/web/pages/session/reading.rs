//! Where in a session a request stands, and which steps its view shows.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::archive::Archive;
use crate::archive::thread::Thread;
use crate::error::Result;
use crate::model::SessionId;
use crate::render::Detail;
use crate::web::address::Address;
use crate::web::site::Site;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    /// The message that the address points to. It is marked, unfolded and not shortened.
    pub at: Option<u32>,
    /// The message to show, if not that one: where the reader was before going back or on.
    pub near: Option<u32>,
    /// Starts at the last message.
    pub end: bool,
    pub view: Option<View>,
    pub expand: bool,
    pub find: String,
    /// Shows the secrets of the one step that is asked for.
    pub reveal: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Dialogue,
}

pub struct Reading<'a> {
    pub archive: &'a Archive,
    pub query: &'a Query,
    pub thread: Arc<Thread>,
    /// The position of the step that the request is about.
    pub here: usize,
}

impl<'a> Reading<'a> {
    pub fn of(site: &'a Site, id: SessionId, query: &'a Query) -> Result<Self> {
        let number = query.near.or(query.at);
        let thread = site.thread(id, number)?;
        let here = match number {
            Some(number) => thread.position_of(number).unwrap_or_default(),
            None if query.end => thread.steps.len().saturating_sub(1),
            None => 0,
        };
        Ok(Self {
            archive: &site.archive,
            query,
            thread,
            here,
        })
    }

    pub fn id(&self) -> SessionId {
        self.thread.session.id()
    }

    pub fn detail(&self) -> Detail {
        match self.query.view {
            Some(View::Dialogue) => Detail::Dialogue,
            None => Detail::Full,
        }
    }

    pub fn is_shown(&self, position: usize) -> bool {
        let step = self.thread.steps.get(position);
        step.is_some_and(|step| self.query.view.is_none() || step.is_dialogue)
    }

    /// The positions before [`Self::here`] that the view shows, the nearest first.
    pub fn before(&self) -> impl Iterator<Item = usize> {
        (0..self.here).rev().filter(|at| self.is_shown(*at))
    }

    /// The positions from [`Self::here`] on that the view shows.
    pub fn onwards(&self) -> impl Iterator<Item = usize> {
        (self.here..self.thread.steps.len()).filter(|at| self.is_shown(*at))
    }

    /// A link to one of this session's messages that keeps the view.
    pub fn address_of(&self, number: u32) -> Address {
        Address::of_message(self.id(), number)
            .and("view", self.query.view)
            .and("expand", self.query.expand.then_some(true))
    }

    /// The numbers of the shown steps that hold what is looked for.
    pub fn hits(&self) -> Result<Vec<u32>> {
        let mut positions = self.archive.find_in(&self.thread, &self.query.find)?;
        positions.retain(|position| self.is_shown(*position));
        let steps = positions.iter().filter_map(|at| self.thread.steps.get(*at));
        Ok(steps.map(|step| step.number).collect())
    }
}
