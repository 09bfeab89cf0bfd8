//! What the reader shows, and what each action does to it. Nothing here needs a terminal.

mod acting;
mod searching;
#[cfg(test)]
mod tests;
mod travelling;

use super::action::{Action, Ending, Mode, Question};
use super::document::{Document, Look};
use super::follower::{News, Watched};
use super::keys::HELP;
use super::pane::Pane;
use crate::archive::Archive;
use crate::error::Result;
use crate::model::{MessageRange, SessionId};
use crate::terminal::Movement;
use searching::Search;

/// The width and height of the text until the view has measured the screen.
const FIRST_SIZE: (usize, usize) = (77, 21);

/// Where the reader opens.
#[derive(Debug, PartialEq, Eq)]
pub struct Start {
    pub id: SessionId,
    /// One message is opened among all the others, whereas a longer range is shown alone.
    pub range: Option<MessageRange>,
    /// A text to mark, as if it had been searched for.
    pub sought: Option<String>,
}

/// What an action leaves for the terminal to do.
pub enum Effect {
    Copy(String),
    End(Ending),
}

pub struct Reader {
    archive: Archive,
    pub pane: Pane,
    /// The panes that were left by a turnoff, the latest last.
    pub trail: Vec<Pane>,
    pub mode: Mode,
    search: Option<Search>,
    pub is_following: bool,
    /// Whether messages have come since the cursor was last at the end.
    pub has_unseen: bool,
    pub status: String,
}

impl Reader {
    pub fn open(archive: &Archive, start: &Start) -> Result<Self> {
        let number = start.range.and_then(MessageRange::single);
        let document = match start.range {
            Some(range) if number.is_none() => {
                let (thread, range) = archive.thread_within(start.id, range)?;
                Document::new(archive, thread, Some(range))?
            }
            _ => Document::new(archive, archive.thread(start.id, number)?, None)?,
        };
        let (width, height) = FIRST_SIZE;
        let mut reader = Self {
            archive: archive.clone(),
            pane: Pane::new(document, width, height),
            trail: Vec::new(),
            mode: Mode::Reading,
            search: None,
            is_following: false,
            has_unseen: false,
            status: String::new(),
        };
        if let Some(text) = &start.sought {
            reader.mark(text)?;
        }
        if let Some(number) = number {
            reader.go_to_number(number)?;
        }
        Ok(reader)
    }

    pub fn id(&self) -> SessionId {
        self.pane.document.thread().session.id()
    }

    /// Carries out an action. A failure goes to the status line, and the reader stays open.
    pub fn handle(&mut self, action: Action) -> Option<Effect> {
        self.status.clear();
        let outcome = match (action, std::mem::replace(&mut self.mode, Mode::Reading)) {
            (Action::Quit, _) => return Some(Effect::End(Ending::Quit)),
            (action, Mode::Reading) => self.act(action),
            (Action::Edit(edit), Mode::Typing(question, mut text)) => {
                edit.apply(&mut text);
                self.mode = Mode::Typing(question, text);
                Ok(None)
            }
            (Action::Accept, Mode::Typing(question, text)) => {
                self.answer(question, &text).map(|()| None)
            }
            (Action::Accept, Mode::Confirming(_, how)) => Ok(Some(Effect::End(Ending::GoOn(how)))),
            (Action::Move(movement), Mode::Help(top)) => {
                self.mode = Mode::Help(movement.apply(top, HELP.len(), self.pane.height()));
                Ok(None)
            }
            _ => Ok(None),
        };
        self.has_unseen &= !self.pane.is_at_end();
        outcome.unwrap_or_else(|error| {
            self.status = error.with_hint();
            None
        })
    }

    fn act(&mut self, action: Action) -> Result<Option<Effect>> {
        match action {
            Action::Move(movement) => self.pane.apply(movement),
            Action::HalfPage(direction) => self.pane.scroll(direction, self.pane.height() / 2),
            Action::Seek(landmark, direction) => self.seek(landmark, direction),
            Action::NextMatch(direction) => self.next_match(direction)?,
            Action::Accept => self.open_or_close()?,
            Action::Back => return Ok(self.back()),
            Action::GoToParent => self.go_to_parent()?,
            Action::ToggleDialogue => self.pane.change_look(|look| look.is_dialogue_only ^= true),
            Action::ToggleAllOpen => {
                self.pane.go_to_top_of_item();
                self.pane.change_look(toggle_all_open);
            }
            Action::ToggleFollowing if self.is_following => self.is_following = false,
            Action::ToggleFollowing => {
                self.is_following = true;
                self.pane.apply(Movement::End);
            }
            Action::Ask(Question::Bookmark) => self.ask_for_bookmark(),
            Action::Ask(question) => self.mode = Mode::Typing(question, String::new()),
            Action::RemoveBookmark => self.remove_bookmark()?,
            Action::Copy(what) => return Ok(self.text_to_copy(what)?.map(Effect::Copy)),
            Action::Resume => self.offer_to_resume(),
            Action::Fork => self.offer_to_fork(),
            Action::Help => self.mode = Mode::Help(0),
            Action::Close => return Ok(Some(Effect::End(Ending::Closed))),
            Action::Edit(_) | Action::Quit => {}
        }
        Ok(None)
    }

    fn answer(&mut self, question: Question, text: &str) -> Result<()> {
        match question {
            Question::Search => self.search_for(text),
            Question::Bookmark => self.set_bookmark(text),
            Question::Number => match text.trim().parse() {
                Ok(number) => self.go_to_number(number),
                Err(_) => {
                    self.status = "A message goes by its number, such as 42.".into();
                    Ok(())
                }
            },
        }
    }

    /// Leaves a turnoff, else drops the search, else closes the reader.
    fn back(&mut self) -> Option<Effect> {
        if let Some(earlier) = self.trail.pop() {
            self.show(earlier);
        } else if self.search.take().is_some() {
            self.pane.change_look(|look| look.sought = None);
        } else {
            return Some(Effect::End(Ending::Closed));
        }
        None
    }

    /// What a follower should look for. If the agent rewinds, a reader at the end goes along, and
    /// any other keeps the branch that is being read.
    pub fn watched(&mut self) -> Watched {
        let is_at_end = self.pane.is_at_end();
        let thread = self.pane.document.thread();
        let last = thread.steps.iter().rfind(|step| step.kind.is_in_tree());
        let through = match last {
            Some(last) if !thread.is_active => Some(last.number),
            _ if is_at_end && self.pane.document.range.is_none() => None,
            _ => self.pane.number(),
        };
        Watched {
            id: thread.session.id(),
            revision: thread.revision,
            through,
        }
    }

    /// Returns whether the screen has changed.
    pub fn receive(&mut self, news: News) -> bool {
        let now = self.watched();
        let is_stale = (news.watched.id, news.watched.revision) != (now.id, now.revision);
        // A note must go on the message that it was begun on, so the news waits for a later look.
        if is_stale || matches!(self.mode, Mode::Typing(Question::Bookmark, _)) {
            return false;
        }
        let thread = match news.thread {
            Ok(Some(thread)) => thread,
            Ok(None) => return false,
            Err(error) => {
                self.status = error.with_hint();
                return true;
            }
        };
        // The cursor may have moved to another branch meanwhile, and the next look will see that.
        let is_lost = |number| thread.position_of(number).is_none();
        if now.through.is_some_and(is_lost) {
            return false;
        }
        let items_before = self.pane.document.items().len();
        self.pane.replace_thread(thread);
        self.has_unseen |= self.pane.document.items().len() > items_before;
        self.has_unseen &= !self.pane.is_at_end();
        self.forget_hits();
        true
    }
}

fn toggle_all_open(look: &mut Look) {
    look.is_all_open ^= true;
    look.folds.clear();
}
