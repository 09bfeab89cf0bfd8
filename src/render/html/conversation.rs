//! The turns of an exported page.

use maud::{Markup, html};

use super::blocks::body;
use super::code::Highlighter;
use crate::render::block::{Block, turns};
use crate::render::page::Page;

pub fn anchor(page: &Page, block: &Block) -> String {
    format!("m{}-{}", page.session.id().short(), block.number)
}

pub fn conversation(page: &Page, blocks: &[Block], highlighter: &Highlighter) -> Markup {
    html! {
        @for turn in turns(blocks) {
            section class=(turn.speaker.to_string().to_lowercase()) {
                h2 { (turn.speaker) time { (turn.first.time.on_screen()) } }
                @for block in turn.blocks {
                    @let anchor = anchor(page, block);
                    div.step id=(anchor) {
                        a.number href={ "#" (anchor) } { (block.number) }
                        (body(&block.body, highlighter))
                    }
                }
            }
        }
    }
}
