//! A shell in a tmux server of its own.

use super::{Ran, Sandbox, eventually};

pub struct Terminal<'a>(&'a Sandbox);

impl<'a> Terminal<'a> {
    /// Types `line` at the prompt of a screen of 80 by 24. `$S` is the binary.
    pub fn running(sandbox: &'a Sandbox, line: &str) -> Self {
        let terminal = Self(sandbox);
        let start = "-f /dev/null new-session -d -x 80 -y 24 /bin/sh";
        terminal.tmux(&start.split(' ').collect::<Vec<_>>());
        terminal.enter(line);
        terminal
    }

    fn command(&self, arguments: &[&str]) -> std::process::Command {
        let mut tmux = self.0.program("/usr/bin/tmux");
        tmux.env("S", env!("CARGO_BIN_EXE_sessions"))
            .env("LANG", "C.UTF-8");
        tmux.args(["-u", "-S", &self.0.path("tmux")])
            .args(arguments);
        tmux
    }

    pub fn tmux(&self, arguments: &[&str]) -> String {
        Ran::of(&mut self.command(arguments), b"").ok()
    }

    /// Text, or tmux's names for keys.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    pub fn enter(&self, line: &str) {
        self.press(&[line, "Enter"]);
    }

    /// Waits for a screen that has all of `present` and none of `absent`.
    #[track_caller]
    pub fn shows(&self, present: &[&str], absent: &[&str]) -> String {
        eventually(|| {
            let screen = self.tmux(&["capture-pane", "-p"]);
            let has = |part: &&str| screen.contains(part);
            if present.iter().all(has) && !absent.iter().any(has) {
                Ok(screen)
            } else {
                Err(screen)
            }
        })
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.command(&["kill-server"]).output();
    }
}
