//! The full-screen picker. Keys become actions, actions change the state, and the view draws that.

mod action;
mod finder;
mod keys;
mod mode;
mod screen;
mod state;
mod view;

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use ratatui::crossterm::event;

use crate::archive::Archive;
use crate::error::{At, Result};
pub use action::Choice;
use finder::{Finder, Update};
use screen::Screen;
use state::{Flow, State};

const TERMINAL: &str = "the terminal";

/// How long to wait for a key before looking for updates again.
const POLL_INTERVAL: Duration = Duration::from_millis(15);

pub struct Options<'a> {
    pub query: &'a str,
    pub is_styled: bool,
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
        run(&mut state, &updates, &options)
    })
}

fn run(state: &mut State, updates: &Receiver<Update>, options: &Options) -> Result<Option<Choice>> {
    let mut screen = Screen::enter().at(TERMINAL)?;
    let mut needs_drawing = true;
    while !screen.is_signalled() {
        for update in updates.try_iter() {
            state.receive(update);
            needs_drawing = true;
        }
        // Keys that are already waiting come before any drawing, so fast typing never lags.
        let patience = if needs_drawing {
            Duration::ZERO
        } else {
            POLL_INTERVAL
        };
        if event::poll(patience).at(TERMINAL)? {
            needs_drawing = true;
            let event = event::read().at(TERMINAL)?;
            if let Some(action) = keys::action(&event, &state.mode)
                && let Flow::Leave(choice) = state.handle(action, updates)
            {
                return Ok(choice.map(|choice| *choice));
            }
        } else if needs_drawing {
            needs_drawing = false;
            state.load_preview();
            screen
                .terminal
                .draw(|frame| view::draw(frame, state, options.is_styled))
                .at(TERMINAL)?;
        }
    }
    Ok(None)
}
