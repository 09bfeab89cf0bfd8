//! Rows of a fixed width, written a line at a time. All of a transcript's text comes through here,
//! where it is wrapped, its matches are marked and its terminal controls are dropped.

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::text::is_unsafe;

/// Nothing else on a sheet is reversed, so a match also shows without colours.
const MATCH: Style = Style::new()
    .fg(Color::Yellow)
    .add_modifier(Modifier::REVERSED)
    .remove_modifier(Modifier::DIM);
const CONTINUATION_INSET: usize = 2;
const TAB: &str = "    ";

pub type Row = Line<'static>;

pub struct Sheet<'a> {
    width: usize,
    sought: Option<&'a Regex>,
    margins: Vec<Margin>,
    rows: Vec<Row>,
}

/// What stands before each row of a list's item, a quotation or the like.
struct Margin {
    /// Before the first row only, such as a bullet.
    mark: Option<Span<'static>>,
    rest: Span<'static>,
}

/// A character as a reader counts them.
#[derive(Clone, Copy)]
struct Letter<'a> {
    text: &'a str,
    style: Style,
    width: usize,
}

impl<'a> Sheet<'a> {
    pub fn new(width: usize, sought: Option<&'a Regex>) -> Self {
        Self {
            width,
            sought,
            margins: Vec::new(),
            rows: Vec::new(),
        }
    }

    /// An empty sheet that marks the same matches.
    pub fn with_width(&self, width: usize) -> Self {
        Self::new(width, self.sought)
    }

    pub fn into_rows(self) -> Vec<Row> {
        self.rows
    }

    /// Puts `mark` before the next row, and as many spaces before those after it.
    pub fn hang(&mut self, mark: Span<'static>) {
        let rest = " ".repeat(mark.width()).into();
        let mark = Some(mark);
        self.margins.push(Margin { mark, rest });
    }

    /// Puts `rest` before every row.
    pub fn indent(&mut self, rest: Span<'static>) {
        self.margins.push(Margin { mark: None, rest });
    }

    /// Ends the latest `hang` or `indent`.
    pub fn outdent(&mut self) {
        self.margins.pop();
    }

    /// The margins take at most half of the width, however deeply a text nests.
    fn shown_margins(&self) -> usize {
        let mut taken = 0;
        let fitting = self.margins.iter().take_while(|margin| {
            taken += margin.rest.width();
            taken <= self.width / 2
        });
        fitting.count()
    }

    /// The columns that the margins leave.
    pub fn room(&self) -> usize {
        let margins = &self.margins[..self.shown_margins()];
        let taken: usize = margins.iter().map(|margin| margin.rest.width()).sum();
        (self.width - taken).max(1)
    }

    /// Adds a row that already fits, and whose text is ours or comes from another sheet.
    pub fn push(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        let shown = self.shown_margins();
        let mut row = Row::default();
        for margin in &mut self.margins[..shown] {
            row.push_span(margin.mark.take().unwrap_or_else(|| margin.rest.clone()));
        }
        row.extend(spans);
        self.rows.push(row);
    }

    /// Adds a line of prose, on as many rows as it needs.
    pub fn write(&mut self, spans: &[Span]) {
        self.wrap(&self.letters(spans), 0);
    }

    /// Adds a line of code or output. What does not fit goes on further in than the line began, so
    /// that it is not taken for the next line.
    pub fn write_verbatim(&mut self, spans: &[Span]) {
        let letters = self.letters(spans);
        let inset = leading_spaces(&letters) + CONTINUATION_INSET;
        self.wrap(&letters, inset.min(self.room() / 2));
    }

    /// Adds each line of code or output.
    pub fn write_lines(&mut self, text: &str, style: Style) {
        for line in text.lines() {
            self.write_verbatim(&[Span::styled(line, style)]);
        }
    }

    /// The rows after the first begin with `inset` spaces.
    fn wrap(&mut self, letters: &[Letter], inset: usize) {
        let room = self.room();
        let (first, mut rest) = letters.split_at(break_in(letters, room));
        self.push(joined(first));
        loop {
            rest = &rest[leading_spaces(rest)..];
            if rest.is_empty() {
                return;
            }
            let (row, after) = rest.split_at(break_in(rest, room - inset));
            let mut spans = joined(row);
            spans.insert(0, " ".repeat(inset).into());
            self.push(spans);
            rest = after;
        }
    }

    /// Adds one row, cut so that `ending` still fits after it.
    pub fn write_cut(&mut self, spans: &[Span], ending: Vec<Span<'static>>) {
        let letters = self.letters(spans);
        let ending_width: usize = ending.iter().map(Span::width).sum();
        let room = self.room().saturating_sub(ending_width);
        let mut row;
        if fitting(&letters, room) == letters.len() {
            row = joined(&letters);
        } else {
            row = joined(&letters[..fitting(&letters, room.saturating_sub(1))]);
            row.push("…".into());
        }
        row.extend(ending);
        self.push(row);
    }

    fn letters<'s>(&self, spans: &'s [Span]) -> Vec<Letter<'s>> {
        let whole: String = spans.iter().map(|span| &*span.content).collect();
        let found = self.sought.iter().flat_map(|it| it.find_iter(&whole));
        let mut matches = found.map(|found| found.range()).peekable();
        let mut letters = Vec::new();
        let mut offset = 0;
        for span in spans {
            for text in span.content.graphemes(true) {
                while matches.next_if(|range| range.end <= offset).is_some() {}
                let style = match matches.peek() {
                    Some(range) if range.start <= offset => span.style.patch(MATCH),
                    _ => span.style,
                };
                offset += text.len();
                let letter = |text: &'s str| {
                    let width = text.width();
                    Letter { text, style, width }
                };
                match text {
                    "\t" => letters.extend(TAB.matches(' ').map(letter)),
                    "\n" => letters.push(letter(" ")),
                    // Markdown can spell a control as an entity, which no earlier filter sees.
                    _ if text.contains(is_unsafe) => {}
                    _ => letters.push(letter(text)),
                }
            }
        }
        letters
    }
}

pub fn has_match(row: &Row) -> bool {
    let is_match = |span: &Span| span.style.add_modifier.contains(Modifier::REVERSED);
    row.iter().any(is_match)
}

fn leading_spaces(letters: &[Letter]) -> usize {
    letters.iter().take_while(|one| one.text == " ").count()
}

/// How many letters fit in `room` columns.
fn fitting(letters: &[Letter], room: usize) -> usize {
    let mut taken = 0;
    let fits = |letter: &&Letter| {
        taken += letter.width;
        taken <= room
    };
    letters.iter().take_while(fits).count()
}

/// How many letters go on the first row. It ends at a space, or after a wide letter, since the
/// scripts that have those use no spaces. A word that would leave half the row empty is split.
fn break_in(letters: &[Letter], room: usize) -> usize {
    let most = fitting(letters, room).max(1);
    if most >= letters.len() {
        return letters.len();
    }
    let may_end = |end: &usize| letters[*end].text == " " || letters[end - 1].width > 1;
    (most.div_ceil(2)..=most).rfind(may_end).unwrap_or(most)
}

fn joined(letters: &[Letter]) -> Vec<Span<'static>> {
    let span = |run: &[Letter]| {
        let text: String = run.iter().map(|letter| letter.text).collect();
        Span::styled(text, run[0].style)
    };
    let runs = letters.chunk_by(|one, next| one.style == next.style);
    runs.map(span).collect()
}
