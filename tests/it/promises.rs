//! What a program written against release 1 may rely on in `Agent`, `Error` and the other public
//! types. Most of it is checked by compiling, so nothing here may be changed to suit the library.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sessions::{
    Agent, Archive, CompactOptions, Error, EventType, Filter, Hit, Kind, MatchKind, Message,
    NewSession, Options, SearchMode, SearchOptions, SearchResult, Session, SessionId, Timestamp,
    Tokens,
};
use strum::{ParseError, VariantArray};

use crate::support::*;

/// In the order in which they sort.
const AGENTS: [(Agent, &str); 9] = [
    (Agent::Claude, "claude"),
    (Agent::Crabcode, "crabcode"),
    (Agent::Codex, "codex"),
    (Agent::Gemini, "gemini"),
    (Agent::Opencode, "opencode"),
    (Agent::Edgecrab, "edgecrab"),
    (Agent::Hermes, "hermes"),
    (Agent::Contxt, "contxt"),
    (Agent::Sessions, "sessions"),
];

const fn has_the_traits_of_an_agent<T>()
where
    T: Copy + Debug + Display + Ord + Hash + VariantArray + Serialize + DeserializeOwned,
    T: FromStr<Err = ParseError> + for<'a> TryFrom<&'a str, Error = ParseError>,
    &'static str: From<T> + for<'a> From<&'a T>,
{
}

const fn is_an_error<T: std::error::Error + From<rusqlite::Error>>() {}

const fn crosses_threads<T: Send + Sync + 'static>() {}

const _: () = {
    has_the_traits_of_an_agent::<Agent>();
    is_an_error::<Error>();
    crosses_threads::<(Archive, Agent, Error)>();
    crosses_threads::<(Options, CompactOptions, NewSession, Filter)>();
    crosses_threads::<(
        Session,
        SessionId,
        Message,
        Kind,
        EventType,
        Timestamp,
        Tokens,
    )>();
    crosses_threads::<(SearchOptions, SearchMode, SearchResult, Hit, MatchKind)>();
};

/// Names each of release 1's variants, and the type of each of their fields.
fn variant_name(error: Error) -> &'static str {
    fn has_type<T>(_: T) {}
    match error {
        Error::Io { path, source, .. } => {
            has_type::<PathBuf>(path);
            has_type::<std::io::Error>(source);
            "Io"
        }
        Error::Database(cause) => {
            has_type::<Box<dyn std::error::Error + Send + Sync>>(cause);
            "Database"
        }
        Error::Damaged(problem) => {
            has_type::<String>(problem);
            "Damaged"
        }
        Error::TooNew {
            path,
            found,
            supported,
            ..
        } => {
            has_type::<PathBuf>(path);
            has_type::<u32>(found);
            has_type::<u32>(supported);
            "TooNew"
        }
        Error::NotFound(wanted) => {
            has_type::<String>(wanted);
            "NotFound"
        }
        Error::Ambiguous {
            wanted, candidates, ..
        } => {
            has_type::<String>(wanted);
            has_type::<Vec<String>>(candidates);
            "Ambiguous"
        }
        Error::Summarizer(cause) => {
            has_type::<String>(cause);
            "Summarizer"
        }
        Error::Refused { problem, hint, .. } => {
            has_type::<String>(problem);
            has_type::<String>(hint);
            "Refused"
        }
        _ => "a later variant",
    }
}

#[test]
fn the_nine_agents_keep_their_names_and_order() {
    for (agent, name) in AGENTS {
        assert_eq!(agent.to_string(), name);
        assert_eq!(<&'static str>::from(agent), name);
        assert_eq!(name.parse(), Ok(agent));
        assert_eq!(name.to_uppercase().parse(), Ok(agent));
        assert_eq!(Agent::try_from(name), Ok(agent));
        assert_eq!(serde_json::to_value(agent).unwrap(), name);
        assert_eq!(serde_json::from_value::<Agent>(json!(name)).unwrap(), agent);
        assert!(Agent::VARIANTS.contains(&agent), "{name}");
    }
    assert!(AGENTS.is_sorted_by_key(|(agent, _)| agent));
    assert_eq!(
        Agent::from_str("no-such-agent"),
        Err(ParseError::VariantNotFound)
    );
}

#[test]
fn failures_keep_their_variants() {
    let sandbox = Sandbox::new();
    let chat = Chat::saved(&sandbox, 1, "one");
    Chat::saved(&sandbox, 2, "two");
    sandbox.ok(&["import"]);
    let archive = Archive::open(sandbox.archive()).unwrap();

    let missing = archive.find("nobody").unwrap_err();
    has(missing.hint().unwrap(), "sessions list");
    assert_eq!(variant_name(missing), "NotFound");

    let common_prefix = &chat.id[..7];
    let several = archive.find(common_prefix).unwrap_err();
    assert_eq!(variant_name(several), "Ambiguous");

    let imported = archive.find(&chat.id).unwrap().id();
    let not_ours = archive.append(imported, Message::prompt("more"));
    assert_eq!(variant_name(not_ours.unwrap_err()), "Refused");

    let below_a_file = Archive::open(chat.path.join("archive")).unwrap_err();
    assert_eq!(variant_name(below_a_file), "Io");

    execute(&sandbox.database(), "PRAGMA user_version = 9999");
    let from_the_future = Archive::open(sandbox.archive()).unwrap_err();
    assert_eq!(variant_name(from_the_future), "TooNew");
}
