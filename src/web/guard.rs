//! Who may ask, and what a browser may do with the answer.

use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::uri::Authority;

/// Set on every response. The policy lets a page run our script alone, and fetch only from us.
pub const PROTECTIVE_HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// The secret that opens the archive for as long as this process runs.
#[derive(Clone, Copy)]
pub struct Token(uuid::Uuid);

impl Token {
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4())
    }

    pub fn is_in(self, headers: &HeaderMap) -> bool {
        let Some(given) = headers.get(AUTHORIZATION) else {
            return false;
        };
        // Hashes are compared in constant time.
        blake3::hash(given.as_bytes()) == blake3::hash(format!("Bearer {self}").as_bytes())
    }
}

impl std::fmt::Display for Token {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.simple().fmt(out)
    }
}

/// False for a request from another site, or by a name that somebody has pointed at loopback.
/// Any port will do, since SSH may forward ours to another.
pub fn is_from_our_own_page(headers: &HeaderMap) -> bool {
    let host = headers
        .get(HOST)
        .map(|host| Authority::try_from(host.as_bytes()));
    let Some(Ok(host)) = host else {
        return false;
    };
    let is_loopback = LOOPBACK_NAMES.contains(&host.host().to_lowercase().as_str());
    let own_origin = format!("http://{host}");
    let mut origins = headers.get_all(ORIGIN).iter();
    is_loopback && origins.all(|origin| origin == &own_origin)
}
