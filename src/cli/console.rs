//! The terminal or pipe: results to stdout, everything else to stderr.

use std::cell::OnceCell;
use std::fmt::Display;
use std::io::{self, BufRead, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressStyle};

use super::pager::Pager;
use crate::archive::Environment;
use crate::error::{At, Result};
use crate::render::json;
use crate::terminal::Colours;
use crate::text::clean;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ID: Style = AnsiColor::Cyan.on_default();
pub const MATCH: Style = AnsiColor::Red.on_default().bold();

/// Columns and rows, where the terminal does not say or there is none.
const USUAL_SIZE: (u16, u16) = (80, 24);
/// Output is laid out for at least this many columns.
const NARROWEST: usize = 40;

pub struct Console {
    /// Whether stdout is a terminal.
    pub is_terminal: bool,
    pub is_styled: bool,
    pub width: usize,
    height: usize,
    /// `None` where nothing is paged.
    pager: Option<Pager>,
}

impl Console {
    pub fn new(color: ColorChoice, environment: &Environment) -> Self {
        let is_terminal = io::stdout().is_terminal();
        let is_capable = is_terminal && environment.text("TERM").as_deref() != Some("dumb");
        let is_styled = match color {
            ColorChoice::Auto => is_capable && environment.variable("NO_COLOR").is_none(),
            ColorChoice::Always => true,
            ColorChoice::Never => false,
        };
        let (width, height) = terminal_size().unwrap_or(USUAL_SIZE);
        let pager = Pager::of(environment).filter(|_| is_capable);
        Self {
            is_terminal,
            is_styled,
            width: usize::from(width).max(NARROWEST),
            height: height.into(),
            pager,
        }
    }

    pub fn colours(&self) -> Colours {
        if self.is_styled {
            Colours::Shown
        } else {
            Colours::Omitted
        }
    }

    pub fn paint(&self, style: Style, text: impl Display) -> String {
        if self.is_styled {
            format!("{style}{text}{style:#}")
        } else {
            text.to_string()
        }
    }

    /// Writes text whose users' parts were cleaned already.
    pub fn print(&self, text: &str) -> Result<()> {
        let choice = if self.is_styled {
            anstream::ColorChoice::Always
        } else {
            anstream::ColorChoice::AlwaysAnsi
        };
        let mut out = anstream::AutoStream::new(io::stdout().lock(), choice);
        out.write_all(text.as_bytes())
            .and_then(|()| out.flush())
            .at("stdout")
    }

    pub fn line(&self, text: impl Display) -> Result<()> {
        self.print(&format!("{}\n", clean(&text.to_string())))
    }

    /// Prints each value on a line of its own.
    pub fn json(&self, values: impl IntoIterator<Item = impl serde::Serialize>) -> Result<()> {
        let mut lines = String::new();
        for value in values {
            lines += &json::line(&value).at("stdout")?;
            lines.push('\n');
        }
        self.print(&lines)
    }

    /// Like [`Self::print`], but through the pager if it is more than a screen.
    pub fn page(&self, text: &str) -> Result<()> {
        // The shell's next prompt takes a line, and one more keeps the command in view.
        let room = self.height.saturating_sub(2);
        if let Some(pager) = &self.pager
            && text.lines().nth(room).is_some()
            && pager.show(text)?
        {
            return Ok(());
        }
        self.print(text)
    }

    pub fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    pub fn can_pick(&self) -> bool {
        self.is_terminal && io::stdin().is_terminal()
    }

    pub fn ask(&self, question: &str) -> Result<String> {
        write!(io::stderr(), "{} ", clean(question)).at("stderr")?;
        let mut answer = String::new();
        io::stdin().lock().read_line(&mut answer).at("stdin")?;
        Ok(answer.trim().into())
    }
}

fn terminal_size() -> Option<(u16, u16)> {
    if !io::stdout().is_terminal() {
        return None;
    }
    let size = ratatui::crossterm::terminal::size().ok();
    size.filter(|(width, _)| *width > 0)
}

/// A line on stderr. If that is closed there is nobody left to tell.
pub fn note(text: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", clean(&text.to_string())).as_bytes());
}

pub fn warn(text: impl Display) {
    note(format!("sessions: warning: {text}"));
}

/// The words given, or else all of stdin.
pub fn words_or_stdin(words: &[String]) -> Result<String> {
    match words {
        [] if !io::stdin().is_terminal() => crate::files::text_of(io::stdin()).at("stdin"),
        [dash] if dash == "-" => crate::files::text_of(io::stdin()).at("stdin"),
        _ => Ok(words.join(" ")),
    }
}

/// A progress bar that appears only once the work has proved slow.
pub struct Meter {
    template: String,
    started: Instant,
    bar: OnceCell<ProgressBar>,
}

impl Meter {
    const QUIET: Duration = Duration::from_millis(250);

    pub fn of_bytes(label: &str) -> Self {
        Self::new(format!(
            "{label} {{wide_bar}} {{decimal_bytes}} of {{decimal_total_bytes}}, {{eta}} left"
        ))
    }

    pub fn of_items(label: &str) -> Self {
        Self::new(format!("{label} {{wide_bar}} {{pos}} of {{len}}"))
    }

    fn new(template: String) -> Self {
        Self {
            template,
            started: Instant::now(),
            bar: OnceCell::new(),
        }
    }

    /// A function to call with how much is done, and how much there is in all.
    pub fn report(&self) -> impl Fn(u64, u64) {
        |done, total| {
            if self.started.elapsed() > Self::QUIET {
                let bar = self.bar.get_or_init(|| self.new_bar(total));
                bar.set_length(total);
                bar.set_position(done);
            }
        }
    }

    fn new_bar(&self, total: u64) -> ProgressBar {
        let style = ProgressStyle::with_template(&self.template)
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        ProgressBar::new(total).with_style(style)
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}
