//! Turns a step into rows of a given width. Nothing here needs an archive or a terminal.

mod arguments;
mod code;
mod fold;
mod markdown;
mod sheet;
mod step;
mod table;
#[cfg(test)]
mod tests;
mod tool;

pub use fold::Fold;
pub use sheet::{Row, Sheet, has_match};
pub use step::{write_bookmark, write_step, write_turnoff};

/// A text as rendered Markdown.
pub fn markdown_rows(text: &str, width: usize) -> Vec<Row> {
    let mut sheet = Sheet::new(width, None);
    markdown::write(&mut sheet, text);
    sheet.into_rows()
}
