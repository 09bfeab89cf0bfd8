//! Takes over the terminal, and gives it back on every way out: a return, an error, a panic or a
//! signal.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use base64::Engine;
use ratatui::Frame;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::execute;
use ratatui::style::Color;

use super::signals;
use crate::error::{At, Result};

const TERMINAL: &str = "the terminal";
/// How long to wait for a key before looking at the work in the background again.
const POLL_INTERVAL: Duration = Duration::from_millis(15);

/// Only the terminal's own colours are ever used, so a screen suits light and dark alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colours {
    Shown,
    Omitted,
}

pub struct Screen {
    terminal: ratatui::DefaultTerminal,
    colours: Colours,
    needs_drawing: bool,
    is_signalled: Arc<AtomicBool>,
}

impl Screen {
    pub fn enter(colours: Colours) -> Result<Self> {
        Self::take_over(colours).at(TERMINAL)
    }

    fn take_over(colours: Colours) -> std::io::Result<Self> {
        let is_signalled = Arc::new(AtomicBool::new(false));
        signals::raise_flag_once(&is_signalled)?;
        let screen = Self {
            terminal: ratatui::try_init()?,
            colours,
            needs_drawing: true,
            is_signalled,
        };
        execute!(std::io::stdout(), EnableBracketedPaste)?;
        Ok(screen)
    }

    /// Whether a signal has asked the process to end.
    pub fn is_signalled(&self) -> bool {
        self.is_signalled.load(Ordering::Relaxed)
    }

    /// Says that something other than a key has changed what is to be shown.
    pub fn invalidate(&mut self) {
        self.needs_drawing = true;
    }

    /// Returns the next event, if one comes soon. Keys that are already waiting come before any
    /// drawing, so fast typing never lags.
    pub fn next_event(&mut self, draw: impl FnOnce(&mut Frame)) -> Result<Option<Event>> {
        let patience = if self.needs_drawing {
            Duration::ZERO
        } else {
            POLL_INTERVAL
        };
        if event::poll(patience).at(TERMINAL)? {
            self.needs_drawing = true;
            return event::read().map(Some).at(TERMINAL);
        }
        if self.needs_drawing {
            self.draw(draw)?;
        }
        Ok(None)
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> Result<()> {
        self.needs_drawing = false;
        let drawn = self.terminal.draw(|frame| {
            draw(frame);
            if self.colours == Colours::Omitted {
                for cell in &mut frame.buffer_mut().content {
                    cell.fg = Color::Reset;
                }
            }
        });
        drawn.map(drop).at(TERMINAL)
    }

    /// Asks the terminal to put text on the clipboard, by OSC 52, which also works through SSH.
    pub fn copy(&mut self, text: &str) -> Result<()> {
        let encoded = base64::engine::general_purpose::STANDARD.encode(text);
        let mut out = std::io::stdout();
        write!(out, "\x1b]52;c;{encoded}\x07").at(TERMINAL)?;
        out.flush().at(TERMINAL)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // From here on, signals end the process as usual.
        self.is_signalled.store(true, Ordering::Relaxed);
        // These fail only if the terminal is gone.
        let _ = execute!(std::io::stdout(), DisableBracketedPaste);
        let _ = self.terminal.show_cursor();
        let _ = ratatui::try_restore();
    }
}
