//! What a request is answered with.

use hyper::StatusCode;
use maud::{Markup, html};

use crate::error::{Error, ErrorKind};
use crate::text::Redactor;

pub struct Reply {
    pub status: StatusCode,
    pub media_type: &'static str,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn of_type(media_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: StatusCode::OK,
            media_type,
            body: body.into(),
        }
    }

    pub fn html(markup: Markup) -> Self {
        Self::of_type("text/html; charset=utf-8", markup.into_string())
    }

    pub fn text(text: impl Into<Vec<u8>>) -> Self {
        Self::of_type("text/plain; charset=utf-8", text)
    }

    pub fn json(value: &impl serde::Serialize) -> Self {
        let body = serde_json::to_vec(value).unwrap_or_default();
        Self::of_type("application/json", body)
    }

    /// The script shows this in place of a page, or as a notice where it asked for something else.
    pub fn refusal(status: StatusCode, problem: &str, hint: Option<&str>) -> Self {
        let markup = html! {
            div.page.message data-title=(status.canonical_reason().unwrap_or_default()) {
                h1 { (as_sentence(problem)) } " "
                @if let Some(hint) = hint { p { (as_sentence(hint)) } }
            }
        };
        Self {
            status,
            ..Self::html(markup)
        }
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Ambiguous | ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::Busy | ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::Damaged => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let problem = error.to_string();
        Self::refusal(status, &Redactor::masking().filter(&problem), error.hint())
    }
}

/// Errors are worded to follow `error: ` in a terminal.
pub fn as_sentence(text: &str) -> String {
    let mut chars = text.trim_end_matches('.').chars();
    let first = chars.next().into_iter().flat_map(char::to_uppercase);
    first.chain(chars).chain(['.']).collect()
}
