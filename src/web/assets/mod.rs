//! What is served without the token: the empty frame, its styles and its scripts.

use hyper::StatusCode;
use maud::{DOCTYPE, html};

use super::reply::Reply;
use crate::render::html::BLOCK_STYLE;

const STYLES: [&str; 4] = [
    BLOCK_STYLE,
    include_str!("frame.css"),
    include_str!("lists.css"),
    include_str!("session.css"),
];

const SCRIPTS: [(&str, &str); 12] = [
    ("actions.js", include_str!("actions.js")),
    ("api.js", include_str!("api.js")),
    ("dom.js", include_str!("dom.js")),
    ("find.js", include_str!("find.js")),
    ("keys.js", include_str!("keys.js")),
    ("main.js", include_str!("main.js")),
    ("navigation.js", include_str!("navigation.js")),
    ("panels.js", include_str!("panels.js")),
    ("place.js", include_str!("place.js")),
    ("pulse.js", include_str!("pulse.js")),
    ("search.js", include_str!("search.js")),
    ("steps.js", include_str!("steps.js")),
];

pub fn at(path: &str) -> Reply {
    let Some(name) = path.strip_prefix("/assets/") else {
        return Reply::of_type("text/html; charset=utf-8", include_str!("frame.html"));
    };
    if name == "style.css" {
        return Reply::of_type("text/css; charset=utf-8", STYLES.concat());
    }
    match SCRIPTS.iter().find(|(known, _)| *known == name) {
        Some((_, script)) => Reply::of_type("text/javascript; charset=utf-8", *script),
        None => Reply::refusal(StatusCode::NOT_FOUND, "there is no such file", None),
    }
}

/// A page that sends the browser on to an address.
pub fn leading_to(address: &str) -> String {
    let page = html! {
        (DOCTYPE)
        meta charset="utf-8";
        meta http-equiv="refresh" content={ "0; url=" (address) };
        title { "sessions" }
        a href=(address) { "Open sessions" }
    };
    page.into_string()
}
