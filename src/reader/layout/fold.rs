//! How much of a step is shown.

use std::borrow::Cow;

use ratatui::style::Stylize;
use ratatui::text::Span;

/// A step is laid out whole, so this bounds the time and the memory that one can take.
const MOST_BYTES: usize = 300_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Closed,
    Open,
}

impl Fold {
    pub fn toggled(self) -> Self {
        match self {
            Self::Closed => Self::Open,
            Self::Open => Self::Closed,
        }
    }

    pub fn mark(self) -> Span<'static> {
        match self {
            Self::Closed => "▸ ".dim(),
            Self::Open => "▾ ".dim(),
        }
    }
}

pub fn within_limit(text: &str) -> Cow<'_, str> {
    if text.len() <= MOST_BYTES {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(MOST_BYTES)];
    format!("{start}\n\n… `sessions show SESSION:N` has the rest.").into()
}
