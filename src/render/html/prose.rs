//! A message's Markdown as HTML, in which its own HTML is text, images are links, and links lead
//! only to the web.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::code::Highlighter;
use crate::render::prose::EXTENSIONS;

pub fn prose(text: &str, highlighter: &Highlighter) -> Markup {
    let mut parser = Parser::new_ext(text, EXTENSIONS);
    let mut events = Vec::new();
    // Whether each link that is still open was kept, so that its end shares the fate of its start.
    let mut is_link_kept = Vec::new();
    while let Some(event) = parser.next() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let language = info.split([' ', ',']).next().unwrap_or_default();
                events.push(code_block(language, &mut parser, highlighter));
            }
            Event::Start(Tag::HtmlBlock) => events.push(code_block("", &mut parser, highlighter)),
            Event::Html(text) | Event::InlineHtml(text) => events.push(Event::Text(text)),
            // An alignment would be an inline style, which the web app's policy forbids.
            Event::Start(Tag::Table(_)) => events.push(Event::Start(Tag::Table(Vec::new()))),
            // People who type into a terminal mean their line breaks.
            Event::SoftBreak => events.push(Event::HardBreak),
            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. })) => {
                let link = as_web_link(tag);
                is_link_kept.push(link.is_some());
                events.extend(link.map(Event::Start));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                if is_link_kept.pop() == Some(true) {
                    events.push(Event::End(TagEnd::Link));
                }
            }
            other => events.push(other),
        }
    }
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events.into_iter());
    html! { div.prose { (PreEscaped(rendered)) } }
}

/// Takes the rest of the block that has just started, and shows it as code.
fn code_block<'a>(
    language: &str,
    events: &mut impl Iterator<Item = Event<'a>>,
    highlighter: &Highlighter,
) -> Event<'a> {
    let mut code = String::new();
    for event in events {
        match event {
            Event::Text(text) | Event::Html(text) => code += &text,
            Event::End(_) => break,
            _ => {}
        }
    }
    Event::Html(highlighter.code(language, &code).into_string().into())
}

fn as_web_link(tag: Tag) -> Option<Tag> {
    let (Tag::Link {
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
    }) = tag
    else {
        return None;
    };
    let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
    is_web.then_some(Tag::Link {
        link_type,
        dest_url,
        title,
        id,
    })
}
