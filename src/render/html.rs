//! One self-contained page. It has no script, and its policy forbids it to fetch anything.

use std::cell::Cell;
use std::sync::LazyLock;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use syntect::html::{ClassStyle, ClassedHTMLGenerator};
use syntect::parsing::SyntaxSet;

use super::page::{Block, Body, Page, ToolUse, turns};
use super::prose::EXTENSIONS;
use crate::model::Session;
use crate::text::{one_line, shorten};

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
/// Highlighting is slow, so a page gets this many bytes of it, in blocks up to a tenth of that.
const HIGHLIGHTED_BYTES: usize = 200_000;

fn frame(id: &str, title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" data-session=(id) {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { (body) }
        }
    };
    page.into_string() + "\n"
}

pub fn document(pages: &[Page]) -> String {
    let painter = Painter {
        budget: Cell::new(HIGHLIGHTED_BYTES),
    };
    let body = html! {
        nav aria-label="Prompts" {
            @for page in pages {
                a.top href={ "#s" (page.session.id()) } { (page.session.caption()) }
                ol {
                    @for block in &page.blocks {
                        @if let Body::Prompt(text) = &block.body {
                            li { a href={ "#" (anchor(page, block)) } { (shorten(&one_line(text), 90)) } }
                        }
                    }
                }
            }
        }
        main { @for page in pages { (painter.page(page)) } }
    };
    match pages {
        [page] => frame(
            &page.session.id().to_string(),
            &page.session.caption(),
            body,
        ),
        _ => frame("", "Sessions", body),
    }
}

/// Links to exported pages, given each session with its file's name.
pub fn index(entries: &[(Session, String)]) -> String {
    let body = html! {
        main.wide {
            h1 { "Sessions" }
            table {
                tr { th { "Title" } th { "Agent" } th { "Project" } th { "Messages" } th { "Last active" } }
                @for (session, file) in entries {
                    tr {
                        td { a href={ "./" (file) } { (session.caption()) } }
                        td { (session.agent()) }
                        td { (session.project_name()) }
                        td { (session.messages) }
                        td.time { (session.last_active().on_screen()) }
                    }
                }
            }
        }
    };
    frame("index", "Sessions", body)
}

fn anchor(page: &Page, block: &Block) -> String {
    format!("m{}-{}", page.session.id().short(), block.number)
}

/// The kinds that cannot hold a script.
fn is_image(url: &str) -> bool {
    ["png", "jpeg", "gif", "webp"]
        .iter()
        .any(|kind| url.starts_with(&format!("data:image/{kind};base64,")))
}

struct Painter {
    budget: Cell<usize>,
}

impl Painter {
    fn page(&self, page: &Page) -> Markup {
        html! {
            header id={ "s" (page.session.id()) } {
                h1 { (page.session.caption()) }
                dl { @for (name, value) in page.facts() { div { dt { (name) } dd { (value) } } } }
            }
            (self.conversation(page, &page.blocks))
            @if !page.events.is_empty() {
                h2 { "Events" }
                table { @for (time, kind, text) in &page.events { tr { td.time { (time.on_screen()) } td { code { (kind) } } td { (text) } } } }
            }
            @for blocks in &page.abandoned {
                details.aside { summary { "Abandoned branch" } (self.conversation(page, blocks)) }
            }
            @for subagent in &page.subagents {
                details.aside { summary { "Sub-agent: " (subagent.session.caption()) } (self.conversation(subagent, &subagent.blocks)) }
            }
        }
    }

    fn conversation(&self, page: &Page, blocks: &[Block]) -> Markup {
        html! {
            @for (speaker, turn) in turns(blocks) {
                section class=(speaker.to_lowercase()) id=[turn.first().map(|first| anchor(page, first))] {
                    h2 { (speaker) @if let Some(first) = turn.first() { time { (first.time.on_screen()) } } }
                    @for block in turn { (self.block(&block.body)) }
                }
            }
        }
    }

    fn block(&self, body: &Body) -> Markup {
        html! {
            @match body {
                Body::Prompt(text) | Body::Reply(text) => (self.prose(text)),
                Body::Thinking(text) => details.thinking { summary { "Thinking" } div { (self.prose(text)) } },
                Body::Summary(text) => details { summary { "The conversation was compacted here" } div { (self.prose(text)) } },
                Body::Tool(tool) => (self.tool_use(tool)),
                Body::Attachment(text, Some(url)) if is_image(url) => img src=(url) alt=(text);,
                Body::Attachment(text, _) => (self.note("Attachment", text)),
                Body::Note(label, text) => (self.note(label, text)),
            }
        }
    }

    fn note(&self, label: &str, text: &str) -> Markup {
        html! {
            @if text.contains('\n') || text.len() > 200 {
                details { summary { (label) } pre { (text) } }
            } @else {
                p.note { (label) @if !text.is_empty() { " " code { (text) } } }
            }
        }
    }

    fn tool_use(&self, tool: &ToolUse) -> Markup {
        let is_short_diff = tool
            .input
            .as_ref()
            .is_some_and(|(language, text)| *language == "diff" && text.lines().count() <= 40);
        let command = tool
            .input
            .as_ref()
            .filter(|(language, _)| *language == "sh" && tool.subject.is_empty());
        html! {
            details.tool.failed[tool.failed] open[is_short_diff] {
                summary {
                    b { (tool.name) } " "
                    span { (command.map_or(tool.subject.clone(), |(_, text)| shorten(&one_line(text), 100).into())) }
                    @if tool.failed { " " em { "failed" } }
                }
                @if let Some((language, text)) = &tool.input { (self.code(language, text)) }
                @if let Some(text) = tool.output.as_ref().filter(|text| !text.is_empty()) { pre.output { (text) } }
            }
        }
    }

    fn code(&self, language: &str, text: &str) -> Markup {
        let class = |line: &str| match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', b'@', ..] => {
                "file"
            }
            [b'+', ..] => "added",
            [b'-', ..] => "removed",
            _ => "same",
        };
        html! {
            @if language == "diff" {
                pre.diff { @for line in text.lines() { span class=(class(line)) { (line) "\n" } } }
            } @else {
                pre { code { @if let Some(painted) = self.highlight(language, text) { (PreEscaped(painted)) } @else { (text) } } }
            }
        }
    }

    fn highlight(&self, language: &str, text: &str) -> Option<String> {
        static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);
        let is_modest =
            text.len() <= HIGHLIGHTED_BYTES / 10 && text.lines().all(|line| line.len() < 1000);
        let language = if ["ts", "tsx", "jsx", "typescript"].contains(&language) {
            "js"
        } else {
            language
        };
        let syntax = (is_modest && !language.is_empty())
            .then(|| SYNTAXES.find_syntax_by_token(language))??;
        self.budget.set(self.budget.get().checked_sub(text.len())?);
        let mut generator = ClassedHTMLGenerator::new_with_class_style(
            syntax,
            &SYNTAXES,
            ClassStyle::SpacedPrefixed { prefix: "x-" },
        );
        text.lines()
            .try_for_each(|line| {
                generator.parse_html_for_line_which_includes_newline(&format!("{line}\n"))
            })
            .ok()?;
        Some(generator.finalize())
    }

    /// Rendered Markdown, in which HTML is text, images are links, and links lead only to the web.
    fn prose(&self, text: &str) -> Markup {
        let (mut events, mut code, mut links) = (Vec::new(), None::<(String, String)>, Vec::new());
        for event in Parser::new_ext(text, EXTENSIONS) {
            match (event, &mut code) {
                (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                    code = Some((
                        info.split([' ', ',']).next().unwrap_or_default().into(),
                        String::new(),
                    ));
                }
                (Event::Start(Tag::HtmlBlock), _) => code = Some(Default::default()),
                (Event::Text(text) | Event::Html(text), Some((_, held))) => *held += &text,
                (Event::End(_), Some((language, held))) => {
                    events.push(Event::Html(self.code(language, held).into_string().into()));
                    code = None;
                }
                (Event::Html(text) | Event::InlineHtml(text), _) => events.push(Event::Text(text)),
                (Event::SoftBreak, _) => events.push(Event::HardBreak),
                (
                    Event::Start(
                        Tag::Link {
                            link_type,
                            dest_url,
                            title,
                            id,
                        }
                        | Tag::Image {
                            link_type,
                            dest_url,
                            title,
                            id,
                        },
                    ),
                    _,
                ) => {
                    let is_web =
                        dest_url.starts_with("https://") || dest_url.starts_with("http://");
                    links.push(is_web);
                    events.extend(is_web.then_some(Event::Start(Tag::Link {
                        link_type,
                        dest_url,
                        title,
                        id,
                    })));
                }
                (Event::End(TagEnd::Link | TagEnd::Image), _) => {
                    events.extend((links.pop() == Some(true)).then_some(Event::End(TagEnd::Link)))
                }
                (event, _) => events.push(event),
            }
        }
        let mut rendered = String::new();
        pulldown_cmark::html::push_html(&mut rendered, events.into_iter());
        html! { div.prose { (PreEscaped(rendered)) } }
    }
}
