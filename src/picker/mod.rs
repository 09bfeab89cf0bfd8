//! The full-screen picker. Keys become actions, actions change the state, and the view draws that.

mod action;
mod finder;
mod keys;
mod mode;
mod preview;
mod query;
mod state;
mod view;

use std::sync::mpsc::{self, Receiver};

use crate::archive::Archive;
use crate::error::Result;
use crate::reader::Ending;
use crate::terminal::{Colours, Screen};
pub use action::Choice;
use finder::{Finder, Update};
use state::{Flow, State};

pub struct Options<'a> {
    pub query: &'a str,
    pub colours: Colours,
}

/// Runs the picker until the user chooses something, or leaves it with nothing.
pub fn pick(archive: &Archive, options: Options) -> Result<Option<Choice>> {
    let (update_sender, updates) = mpsc::channel();
    let (request_sender, requests) = mpsc::channel();
    std::thread::scope(|threads| {
        // The finder ends when the state, which sends the requests, is dropped.
        let mut state = State::new(archive, request_sender, options.query);
        if archive.imports_by_itself() {
            finder::catch_up_in_background(archive.clone(), update_sender.clone());
            state.importing = Some(0);
        }
        threads.spawn(move || Finder::new(archive).serve(requests, update_sender));
        run(archive, &mut state, &updates, options.colours)
    })
}

fn run(
    archive: &Archive,
    state: &mut State,
    updates: &Receiver<Update>,
    colours: Colours,
) -> Result<Option<Choice>> {
    let mut screen = Screen::enter(colours)?;
    while !screen.is_signalled() {
        for update in updates.try_iter() {
            state.receive(update);
            screen.invalidate();
        }
        let event = screen.next_event(|frame| {
            state.load_preview();
            view::draw(frame, state);
        })?;
        let Some(action) = event.and_then(|event| keys::action(&event, &state.mode)) else {
            continue;
        };
        match state.handle(action, updates) {
            Flow::Stay => {}
            Flow::Leave(choice) => return Ok(choice.map(|choice| *choice)),
            Flow::Read(reader) => match reader.run(archive, &mut screen)? {
                Ending::Closed => state.back_to_list(),
                Ending::Quit => return Ok(None),
                Ending::GoOn(how) => return Ok(Some(Choice::GoOn(*how))),
            },
        }
    }
    Ok(None)
}
