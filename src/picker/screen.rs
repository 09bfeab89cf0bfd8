//! Takes over the terminal, and gives it back on every way out: a return, an error, a panic or a
//! signal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::execute;
use signal_hook::consts::TERM_SIGNALS;

pub struct Screen {
    pub terminal: ratatui::DefaultTerminal,
    is_signalled: Arc<AtomicBool>,
}

impl Screen {
    pub fn enter() -> std::io::Result<Self> {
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

    /// Whether a signal has asked the process to end.
    pub fn is_signalled(&self) -> bool {
        self.is_signalled.load(Ordering::Relaxed)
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
