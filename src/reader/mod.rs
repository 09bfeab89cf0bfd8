//! The full-screen reader. Keys become actions, actions change the state, and the view draws that.
//!
//! Only the order of a session's steps is read at once. A step's text is loaded and laid out when
//! it comes onto the screen.

mod action;
mod document;
mod follower;
mod keys;
mod layout;
mod pane;
mod state;
mod view;

use crate::archive::Archive;
use crate::error::Result;
use crate::terminal::{Movement, Screen};
pub use action::{Ending, GoOn};
use follower::Follower;
pub use layout::markdown_rows;
use state::Effect;
pub use state::{Reader, Start};

impl Reader {
    /// Keeps up with the session from now on. Unless a message was asked for, it starts at the end.
    pub fn follow(&mut self, start: &Start) {
        self.is_following = true;
        if start.range.is_none() {
            self.pane.apply(Movement::End);
        }
    }

    /// Takes the screen until the user leaves.
    pub fn run(mut self, archive: &Archive, screen: &mut Screen) -> Result<Ending> {
        let mut follower = Follower::new();
        // Keys that were typed ahead need the screen's size.
        screen.draw(|frame| view::draw(frame, &mut self))?;
        while !screen.is_signalled() {
            if self.is_following
                && let Some(news) = follower.poll(archive, self.watched())
                && self.receive(news)
            {
                screen.invalidate();
            }
            let event = screen.next_event(|frame| view::draw(frame, &mut self))?;
            let action = event.and_then(|event| keys::action(&event, &self.mode));
            match action.and_then(|action| self.handle(action)) {
                Some(Effect::Copy(text)) => screen.copy(&text)?,
                Some(Effect::End(ending)) => return Ok(ending),
                None => {}
            }
        }
        Ok(Ending::Quit)
    }
}
