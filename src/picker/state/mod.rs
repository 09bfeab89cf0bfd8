//! What the picker shows, and what each action does to it. Nothing here needs a terminal.

mod selected;
#[cfg(test)]
mod tests;

use std::sync::mpsc::{Receiver, Sender};

use super::action::{Action, Choice};
use super::finder::{Projects, Request, Update};
use super::mode::Mode;
use super::preview::Preview;
use crate::archive::Archive;
use crate::archive::search::Suggestion;
use crate::error::Result;
use crate::model::SessionId;
use crate::reader::Reader;
use crate::terminal::{Edit, Movement};
use crate::text::one_line;

/// The height of a page until the view has measured the screen.
const FIRST_PAGE_ROWS: usize = 10;

/// Whether the picker stays open after an action.
pub enum Flow {
    Stay,
    /// The reader has the screen until it is closed.
    Read(Box<Reader>),
    Leave(Option<Box<Choice>>),
}

pub struct State<'a> {
    archive: &'a Archive,
    requests: Sender<Request>,
    /// What the user wants listed now.
    pub request: Request,
    /// The request that `entries` answer.
    answered: Request,
    /// Whether an answer to `request` is still to come.
    pub is_waiting: bool,
    /// Until the first full answer or the user's own choice, a project without a match gives way
    /// to all projects.
    may_widen: bool,
    pub entries: Vec<Suggestion>,
    pub cursor: usize,
    pub mode: Mode,
    pub preview: Preview,
    /// The session in the preview, and the revision of the list that it was loaded for.
    previewed: Option<(SessionId, u64)>,
    pub status: String,
    /// In percent.
    pub importing: Option<u64>,
    /// The rows that a page key moves by.
    pub page: usize,
}

impl<'a> State<'a> {
    pub fn new(archive: &'a Archive, requests: Sender<Request>, query: &str) -> Self {
        let mut state = Self {
            archive,
            requests,
            request: Request {
                query: one_line(query),
                ..Request::default()
            },
            answered: Request::default(),
            is_waiting: false,
            may_widen: true,
            entries: Vec::new(),
            cursor: 0,
            mode: Mode::List,
            preview: Preview::default(),
            previewed: None,
            status: String::new(),
            importing: None,
            page: FIRST_PAGE_ROWS,
        };
        state.send_request();
        state
    }

    pub fn selected(&self) -> Option<&Suggestion> {
        self.entries.get(self.cursor)
    }

    /// Whether the list is all that there is: no answer and no import is still to come.
    pub fn is_complete(&self) -> bool {
        !self.is_waiting && self.importing.is_none()
    }

    fn send_request(&mut self) {
        self.is_waiting = self.requests.send(self.request.clone()).is_ok();
    }

    /// Asks for the list again, because the archive may have changed.
    fn refresh(&mut self) {
        self.request.revision += 1;
        self.send_request();
    }

    pub fn receive(&mut self, update: Update) {
        match update {
            Update::Found(request, entries) => return self.show(request, entries),
            Update::Importing(percent) => self.importing = Some(percent),
            Update::Imported(failure) => {
                self.importing = None;
                if let Some(error) = failure {
                    self.status += &error.with_hint();
                }
            }
        }
        // In the other modes, the selected session must not change under the user's hands.
        if matches!(self.mode, Mode::List) {
            self.refresh();
        }
    }

    fn show(&mut self, request: Request, entries: Result<Vec<Suggestion>>) {
        self.is_waiting = request != self.request;
        let entries = entries.unwrap_or_else(|error| {
            self.status = error.with_hint();
            Vec::new()
        });
        let is_refresh =
            request.query == self.answered.query && request.projects == self.answered.projects;
        self.cursor = if is_refresh {
            self.cursor_among(&entries)
        } else {
            0
        };
        self.entries = entries;
        self.answered = request;

        if self.may_widen && self.is_complete() {
            self.may_widen = false;
            if self.entries.is_empty() {
                self.request.projects = Projects::All;
                self.send_request();
            }
        }
    }

    /// The cursor stays on its session, or if that is gone, on its row.
    fn cursor_among(&self, entries: &[Suggestion]) -> usize {
        let selected = self.selected().map(|entry| entry.session.id());
        let last_row = entries.len().saturating_sub(1);
        entries
            .iter()
            .position(|entry| Some(entry.session.id()) == selected)
            .unwrap_or(self.cursor.min(last_row))
    }

    pub fn load_preview(&mut self) {
        let id = self.selected().map(|entry| entry.session.id());
        let wanted = id.map(|id| (id, self.answered.revision));
        if wanted == self.previewed {
            return;
        }
        self.previewed = wanted;
        // The session may be gone by now, and the next list will show that.
        let preview = id.and_then(|id| Preview::load(self.archive, id).ok());
        self.preview = preview.unwrap_or_default();
    }

    /// Carries out an action. A failure goes to the status line, and the picker stays open.
    pub fn handle(&mut self, action: Action, updates: &Receiver<Update>) -> Flow {
        // A key acts on the list for what was typed, not on an earlier one.
        while self.is_waiting && action.needs_list() {
            let Ok(update) = updates.recv() else { break };
            self.receive(update);
        }
        self.status.clear();
        match action {
            Action::Quit => return Flow::Leave(None),
            Action::Back if matches!(self.mode, Mode::List) => return Flow::Leave(None),
            Action::Back => self.back_to_list(),
            Action::Edit(edit) => self.edit(&edit),
            Action::Move(movement) => self.move_cursor(movement),
            Action::ToggleProjects => self.toggle_projects(),
            Action::Read => match self.reader() {
                Ok(Some(reader)) => return Flow::Read(Box::new(reader)),
                Ok(None) => {}
                Err(error) => self.status = error.with_hint(),
            },
            action => match self.act_on_selected(action) {
                Ok(Some(choice)) => return Flow::Leave(Some(Box::new(choice))),
                Ok(None) => {}
                Err(error) => self.status = error.with_hint(),
            },
        }
        Flow::Stay
    }

    pub fn back_to_list(&mut self) {
        self.mode = Mode::List;
        self.refresh();
    }

    fn toggle_projects(&mut self) {
        self.request.projects = match self.request.projects {
            Projects::This => Projects::All,
            Projects::All => Projects::This,
        };
        self.may_widen = false;
        self.send_request();
    }

    fn edit(&mut self, edit: &Edit) {
        match &mut self.mode {
            Mode::Naming(name) => edit.apply(name),
            Mode::List => {
                edit.apply(&mut self.request.query);
                self.send_request();
            }
            Mode::Prompts(_) | Mode::Deleting => {}
        }
    }

    fn move_cursor(&mut self, movement: Movement) {
        match &mut self.mode {
            Mode::List => self.cursor = movement.apply(self.cursor, self.entries.len(), self.page),
            Mode::Prompts(list) => {
                list.cursor = movement.apply(list.cursor, list.prompts.len(), self.page);
            }
            Mode::Naming(_) | Mode::Deleting => {}
        }
    }
}
