//! Markdown as rows of a terminal.

use std::mem::take;

use pulldown_cmark::{CodeBlockKind, CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::sheet::Sheet;
use super::table::Cell;
use super::{code, table};

const EXTENSIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

pub fn write(sheet: &mut Sheet, text: &str) {
    let mut writer = Writer {
        sheet,
        line: Vec::new(),
        styles: Vec::new(),
        lists: Vec::new(),
        links: Vec::new(),
        table: Vec::new(),
        owes_gap: false,
    };
    let mut events = Parser::new_ext(text, EXTENSIONS);
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => writer.code(&kind, &rest_of_block(&mut events)),
            Event::Start(Tag::HtmlBlock) => writer.verbatim(&rest_of_block(&mut events)),
            event => writer.event(event),
        }
    }
    writer.end_line();
}

/// The text of the block that has just started.
fn rest_of_block(events: &mut Parser) -> String {
    let mut whole = String::new();
    for event in events {
        match event {
            Event::Text(text) | Event::Html(text) => whole += &text,
            Event::End(_) => break,
            _ => {}
        }
    }
    whole
}

struct Writer<'s, 'r, 't> {
    sheet: &'s mut Sheet<'r>,
    /// The line or the table's cell so far.
    line: Vec<Span<'t>>,
    /// The style within each tag that is open.
    styles: Vec<Style>,
    /// For each list that is open, the number of its next item if it has numbers.
    lists: Vec<Option<u64>>,
    /// The address of each link that is open.
    links: Vec<CowStr<'t>>,
    table: Vec<Vec<Cell<'t>>>,
    /// Whether an empty row goes before the next block.
    owes_gap: bool,
}

impl<'t> Writer<'_, '_, 't> {
    fn event(&mut self, event: Event<'t>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::InlineHtml(text) => {
                self.line.push(Span::styled(text, self.style()));
            }
            Event::Code(text) => self.line.push(Span::styled(text, self.style().cyan())),
            // People who type into a terminal mean their line breaks.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.start_block();
                self.sheet.push(["─".repeat(self.sheet.room()).dim()]);
                self.owes_gap = true;
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn start(&mut self, tag: Tag<'t>) {
        self.styles.push(self.style().patch(style_of(&tag)));
        match tag {
            Tag::Paragraph | Tag::Heading { .. } | Tag::Table(_) => self.start_block(),
            Tag::BlockQuote(_) => {
                self.start_block();
                self.sheet.indent("▎ ".dim());
            }
            Tag::List(first) => {
                self.start_block();
                self.lists.push(first);
            }
            Tag::Item => self.start_item(),
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => self.links.push(dest_url),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) => {
                self.end_line();
                self.owes_gap = true;
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_line();
                self.sheet.outdent();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.owes_gap |= self.lists.is_empty();
            }
            TagEnd::TableCell => {
                if let Some(cells) = self.table.last_mut() {
                    cells.push(take(&mut self.line));
                }
            }
            TagEnd::Table => {
                table::write(self.sheet, &take(&mut self.table));
                self.owes_gap = true;
            }
            TagEnd::Link | TagEnd::Image => self.end_link(),
            _ => {}
        }
    }

    fn start_block(&mut self) {
        self.end_line();
        if take(&mut self.owes_gap) {
            self.sheet.push([]);
        }
    }

    fn end_line(&mut self) {
        if !self.line.is_empty() {
            self.sheet.write(&take(&mut self.line));
        }
    }

    fn start_item(&mut self) {
        self.start_block();
        let mark = match self.lists.last_mut() {
            Some(Some(next)) => {
                let number = *next;
                *next += 1;
                format!("{number}. ")
            }
            _ => "• ".into(),
        };
        self.sheet.hang(mark.dim());
    }

    /// A link shows where it leads, unless its text does.
    fn end_link(&mut self) {
        let Some(address) = self.links.pop() else {
            return;
        };
        let text = self.line.last().map(|span| &*span.content);
        if text != Some(&address) && !address.is_empty() {
            self.line.push(format!(" ({address})").dim());
        }
    }

    fn code(&mut self, kind: &CodeBlockKind, text: &str) {
        let language = match kind {
            CodeBlockKind::Fenced(info) => info.split([' ', ',']).next().unwrap_or_default(),
            CodeBlockKind::Indented => "",
        };
        self.start_block();
        self.sheet.indent("│ ".dim());
        code::write(self.sheet, language, text);
        self.sheet.outdent();
        self.owes_gap = true;
    }

    fn verbatim(&mut self, text: &str) {
        self.start_block();
        self.sheet.write_lines(text, self.style());
        self.owes_gap = true;
    }
}

fn style_of(tag: &Tag) -> Style {
    let plain = Style::new();
    match tag {
        Tag::Heading { level, .. } if *level <= HeadingLevel::H2 => plain.bold().underlined(),
        Tag::Heading { .. } | Tag::Strong | Tag::TableHead => plain.bold(),
        Tag::Emphasis => plain.italic(),
        Tag::Strikethrough => plain.crossed_out(),
        Tag::Link { .. } | Tag::Image { .. } => plain.underlined(),
        _ => plain,
    }
}
