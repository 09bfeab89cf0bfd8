//! What the picker shows, and what each action does to it.

use std::sync::mpsc::Sender;

use unicode_segmentation::UnicodeSegmentation;

use super::Choice;
use super::finder::{Entry, News, Request};
use super::keys::Action;
use crate::archive::rewind::Scope;
use crate::error::{Error, Result};
use crate::home::{Environment, Home};
use crate::model::{Message, Session, SessionId};
use crate::ops::context::label;
use crate::ops::retention::remove::remove;
use crate::render::{Detail, Export, Format};
use crate::store::Removal;
use crate::text::Redactor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Fork,
    Rewind,
}

pub enum Mode {
    List,
    /// `top` is a message and a line within it.
    Reading {
        messages: Vec<Message>,
        top: (usize, isize),
    },
    Prompts {
        purpose: Purpose,
        prompts: Vec<Message>,
        cursor: usize,
    },
    Naming(String),
    Deleting,
}

pub enum Flow {
    Stay,
    Leave(Option<Box<Choice>>),
}

pub struct State<'a> {
    home: &'a Home,
    environment: &'a Environment,
    requests: Sender<Request>,
    pub request: Request,
    /// The request that `entries` answer.
    shown: Request,
    pub is_waiting: bool,
    /// Until the user chooses, a project without a match gives way to all projects.
    has_chosen_scope: bool,
    pub entries: Vec<Entry>,
    pub cursor: usize,
    pub mode: Mode,
    pub preview: Vec<Message>,
    previewed: Option<(SessionId, Option<u32>)>,
    pub status: String,
    /// In percent.
    pub importing: Option<u64>,
    /// The rows that a page key moves by.
    pub page: usize,
}

impl<'a> State<'a> {
    pub fn new(
        home: &'a Home,
        environment: &'a Environment,
        requests: Sender<Request>,
        query: &str,
    ) -> Self {
        let mut state = Self {
            home,
            environment,
            requests,
            request: Request {
                query: crate::text::one_line(query),
                ..Request::default()
            },
            shown: Request::default(),
            is_waiting: false,
            has_chosen_scope: false,
            entries: Vec::new(),
            cursor: 0,
            mode: Mode::List,
            preview: Vec::new(),
            previewed: None,
            status: String::new(),
            importing: None,
            page: 10,
        };
        state.ask();
        state
    }

    pub fn selected(&self) -> Option<&Entry> {
        self.entries.get(self.cursor)
    }

    fn ask(&mut self) {
        self.is_waiting = self.requests.send(self.request.clone()).is_ok();
    }

    fn refresh(&mut self) {
        self.request.revision += 1;
        self.ask();
    }

    pub fn receive(&mut self, news: News) {
        match news {
            News::Importing(percent) => self.importing = Some(percent),
            News::Imported(failure) => {
                self.importing = None;
                self.status.extend(failure.map(|error| error.with_hint()));
            }
            News::Found(request, entries) => return self.show(request, entries),
        }
        if matches!(self.mode, Mode::List) {
            self.refresh();
        }
    }

    fn show(&mut self, request: Request, entries: Result<Vec<Entry>>) {
        self.is_waiting = request != self.request;
        let entries = entries.unwrap_or_else(|error| {
            self.status = error.with_hint();
            Vec::new()
        });
        let is_same_list = (&request.query, request.is_everywhere)
            == (&self.shown.query, self.shown.is_everywhere);
        let held = self
            .selected()
            .filter(|_| is_same_list)
            .map(|entry| entry.session.id());
        let position = entries
            .iter()
            .position(|entry| Some(entry.session.id()) == held);
        self.cursor = position.unwrap_or(if is_same_list {
            self.cursor.min(entries.len().saturating_sub(1))
        } else {
            0
        });
        (self.entries, self.shown) = (entries, request);
        let is_settled = !self.is_waiting && self.importing.is_none();
        if is_settled
            && !self.request.is_everywhere
            && !std::mem::replace(&mut self.has_chosen_scope, true)
            && self.entries.is_empty()
        {
            self.request.is_everywhere = true;
            self.ask();
        }
    }

    /// The match with its neighbours, or else the first prompt with its reply.
    pub fn load_preview(&mut self) {
        let wanted = self.selected().map(|Entry { session, hit }| {
            (
                hit.as_ref()
                    .and_then(|hit| hit.subagent)
                    .unwrap_or(session.id()),
                hit.as_ref().map(|hit| hit.message),
            )
        });
        if std::mem::replace(&mut self.previewed, wanted) != wanted {
            let load = |(id, number): (SessionId, Option<u32>)| match number {
                Some(number) => self.home.store.read()?.around(id, number, 1, 2),
                None => self.home.store.read()?.opening(id),
            };
            // The session may be gone by now, and the next list will show that.
            self.preview = wanted
                .and_then(|wanted| load(wanted).ok())
                .unwrap_or_default();
        }
    }

    pub fn act(&mut self, action: Action) -> Result<Flow> {
        self.status.clear();
        match action {
            Action::Quit => return Ok(Flow::Leave(None)),
            Action::Back if matches!(self.mode, Mode::List) => return Ok(Flow::Leave(None)),
            Action::Back => self.back_to_list(),
            Action::Type(more) => self.edit(|text| text.push_str(&more)),
            Action::EraseAll => self.edit(String::clear),
            Action::EraseLetter => self.edit(|text| {
                text.truncate(
                    text.grapheme_indices(true)
                        .next_back()
                        .map_or(0, |(at, _)| at),
                )
            }),
            Action::EraseWord => {
                self.edit(|text| text.truncate(text.trim_end().rfind(' ').map_or(0, |at| at + 1)))
            }
            Action::Move(rows) => self.move_by(rows),
            Action::MovePage(pages) => self.move_by(pages * self.page as isize),
            Action::ToggleProjects => {
                (self.request.is_everywhere, self.has_chosen_scope) =
                    (!self.request.is_everywhere, true);
                self.ask();
            }
            action => {
                let Some(session) = self.selected().map(|entry| entry.session.clone()) else {
                    return Ok(Flow::Stay);
                };
                return Ok(self
                    .act_on(session, action)?
                    .map_or(Flow::Stay, |choice| Flow::Leave(Some(choice.into()))));
            }
        }
        Ok(Flow::Stay)
    }

    fn act_on(&mut self, session: Session, action: Action) -> Result<Option<Choice>> {
        let (store, id) = (&self.home.store, session.id());
        match (action, &self.mode) {
            (Action::Accept, Mode::List | Mode::Reading { .. }) => {
                return Ok(Some(Choice::Resume(session)));
            }
            (
                action,
                Mode::Prompts {
                    purpose,
                    prompts,
                    cursor,
                },
            ) => {
                return Ok(prompts.get(*cursor).map(|prompt| match (purpose, action) {
                    (Purpose::Fork, _) => Choice::Fork(session, prompt.number),
                    (_, Action::RewindWith(scope)) => Choice::Rewind(session, prompt.number, scope),
                    _ => Choice::Rewind(session, prompt.number, Scope::Conversation),
                }));
            }
            (Action::Accept, Mode::Naming(name)) => {
                label::rename(store, id, name)?;
                self.back_to_list();
            }
            (Action::Accept, Mode::Deleting) => {
                let _lock = self
                    .home
                    .try_lock()?
                    .ok_or_else(|| Error::busy("an import is running", "try again in a moment"))?;
                remove(self.home, &[session], Removal::Delete, false)?;
                self.back_to_list();
                self.status = "Moved to the trash. `sessions undo` brings it back.".into();
            }
            (Action::Read, _) => {
                let transcript = store.read()?.transcript(id)?;
                let messages: Vec<_> = transcript
                    .branch()
                    .into_iter()
                    .filter(|m| m.kind.is_counted())
                    .cloned()
                    .collect();
                let hit = self
                    .selected()
                    .and_then(|entry| entry.hit.as_ref())
                    .filter(|hit| hit.subagent.is_none());
                let start = messages
                    .iter()
                    .position(|message| hit.is_some_and(|hit| hit.message == message.number));
                self.mode = Mode::Reading {
                    messages,
                    top: (start.unwrap_or(0), 0),
                };
            }
            (Action::ChoosePrompt(purpose), _) => {
                let prompts = store.read()?.prompts(id)?;
                self.mode = Mode::Prompts {
                    purpose,
                    cursor: prompts.len().saturating_sub(1),
                    prompts,
                };
            }
            (Action::Rename, _) => {
                self.mode = Mode::Naming(session.header.name.value.unwrap_or_default())
            }
            (Action::Delete, _) => self.mode = Mode::Deleting,
            (Action::Pin, _) => {
                label::pin(store, id, !session.header.pinned.value)?;
                self.refresh();
            }
            (Action::Export, _) => {
                let export = Export {
                    format: Format::Markdown,
                    detail: Detail::Full,
                    redactor: &Redactor::masking(),
                };
                self.status = format!(
                    "Wrote {}",
                    export.write_into(&store.read()?, &session, &self.environment.cwd)?
                );
            }
            _ => {}
        }
        Ok(None)
    }

    fn back_to_list(&mut self) {
        self.mode = Mode::List;
        self.refresh();
    }

    fn edit(&mut self, change: impl FnOnce(&mut String)) {
        match &mut self.mode {
            Mode::Naming(name) => change(name),
            Mode::List => {
                change(&mut self.request.query);
                self.ask();
            }
            _ => {}
        }
    }

    fn move_by(&mut self, rows: isize) {
        let moved = |cursor: usize, count: usize| {
            cursor
                .saturating_add_signed(rows)
                .min(count.saturating_sub(1))
        };
        match &mut self.mode {
            Mode::List => self.cursor = moved(self.cursor, self.entries.len()),
            Mode::Prompts {
                prompts, cursor, ..
            } => *cursor = moved(*cursor, prompts.len()),
            Mode::Reading { messages, top } if matches!(rows, isize::MIN | isize::MAX) => {
                *top = (moved(top.0, messages.len()), 0)
            }
            // The view, which knows how lines wrap, carries this over into other messages.
            Mode::Reading { top, .. } => top.1 += rows,
            Mode::Naming(_) | Mode::Deleting => {}
        }
    }
}
