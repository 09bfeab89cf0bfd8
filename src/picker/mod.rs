//! The full-screen picker. Keys become actions, actions change the state, and the view draws that.

mod finder;
mod keys;
mod state;
mod view;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::execute;
use signal_hook::consts::TERM_SIGNALS;

use crate::archive::rewind::Scope;
use crate::error::{At, Result};
use crate::home::{Environment, Home};
use crate::model::Session;
use state::{Flow, State};

const TERMINAL: &str = "the terminal";

pub struct Options<'a> {
    pub query: &'a str,
    pub catches_up: bool,
    pub is_styled: bool,
}

/// What needs the terminal back. The numbers are those of prompts.
pub enum Choice {
    Resume(Session),
    Fork(Session, u32),
    Rewind(Session, u32, Scope),
}

pub fn pick(home: &Home, environment: &Environment, options: Options) -> Result<Option<Choice>> {
    let (sender, news) = mpsc::channel();
    let requests = finder::start(home, environment, sender.clone());
    let mut state = State::new(home, environment, requests, options.query);
    if options.catches_up {
        finder::catch_up(home, environment, sender);
        state.importing = Some(0);
    }
    let mut screen = Screen::enter().at(TERMINAL)?;
    let mut is_stale = true;
    while !screen.is_signalled.load(Ordering::Relaxed) {
        for item in news.try_iter() {
            state.receive(item);
            is_stale = true;
        }
        // Keys that are already waiting come before any drawing, so fast typing never lags.
        if !event::poll(Duration::from_millis(if is_stale { 0 } else { 15 })).at(TERMINAL)? {
            if std::mem::take(&mut is_stale) {
                state.load_preview();
                screen
                    .terminal
                    .draw(|frame| view::draw(frame, &mut state, options.is_styled))
                    .at(TERMINAL)?;
            }
            continue;
        }
        is_stale = true;
        let Some(action) = keys::action(&event::read().at(TERMINAL)?, &state.mode) else {
            continue;
        };
        // A key acts on the list for what was typed, not on an earlier one.
        while state.is_waiting && action.needs_selection() {
            let Ok(item) = news.recv() else { break };
            state.receive(item);
        }
        match state.act(action) {
            Ok(Flow::Stay) => {}
            Ok(Flow::Leave(choice)) => return Ok(choice.map(|choice| *choice)),
            Err(error) => state.status = error.with_hint(),
        }
    }
    Ok(None)
}

/// Gives the terminal back on every way out: a return, an error, a panic or a signal.
struct Screen {
    terminal: ratatui::DefaultTerminal,
    is_signalled: Arc<AtomicBool>,
}

impl Screen {
    fn enter() -> std::io::Result<Self> {
        let is_signalled = Arc::new(AtomicBool::new(false));
        for signal in TERM_SIGNALS {
            // Once the flag is up, a signal has its usual effect again.
            signal_hook::flag::register_conditional_default(*signal, is_signalled.clone())?;
            signal_hook::flag::register(*signal, is_signalled.clone())?;
        }
        let screen = Self {
            terminal: ratatui::try_init()?,
            is_signalled,
        };
        execute!(std::io::stdout(), EnableBracketedPaste)?;
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.is_signalled.store(true, Ordering::Relaxed);
        // These fail only if the terminal is gone.
        let _ = execute!(std::io::stdout(), DisableBracketedPaste);
        let _ = (self.terminal.show_cursor(), ratatui::try_restore());
    }
}
