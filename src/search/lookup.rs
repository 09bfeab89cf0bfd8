//! What a person means by a SESSION.

use std::path::{Component, Path};

pub use super::fuzzy::fuzzy;
use super::{SearchMode, SearchOptions};
use crate::agents;
use crate::error::{Error, Result};
use crate::home::Environment;
use crate::home::project::Project;
use crate::model::{Agent, Filter, MessageRange, Part, Session, SessionId};
use crate::store::{Db, Depth, Store};
use crate::text::{Redactor, one_line};

const MOST_CANDIDATES: usize = 10;

/// By full id, exact name, or unique prefix of an id. A command that removes anything takes no
/// looser match.
pub fn exactly(db: &Db, wanted: &str) -> Result<Session> {
    let wanted = wanted.trim();
    let mut found = db.sessions_with_id(wanted)?;
    if found.iter().any(|session| !session.is_foreign()) {
        found.retain(|session| !session.is_foreign());
    }
    if found.is_empty() && !wanted.is_empty() {
        found = db.sessions_named(wanted)?;
        if found.is_empty() {
            found = db.sessions_with_prefix(wanted)?;
        }
    }
    only(wanted, found)
}

/// Also by `last`, and by part of a title.
pub fn loosely(db: &Db, wanted: &str) -> Result<Session> {
    let is_last = wanted.trim().eq_ignore_ascii_case("last");
    match exactly(db, wanted) {
        Err(Error::NotFound(_)) if is_last => {
            latest(db, &Filter::default(), |_| true)?.ok_or(Error::NotFound(wanted.into()))
        }
        // A mistyped id must not turn into some other session.
        Err(Error::NotFound(_)) if !looks_like_id(wanted.trim()) => {
            only(wanted, by_title(db, wanted)?)
        }
        other => other,
    }
}

/// The sessions whose titles hold all the words, else those whose titles come close.
fn by_title(db: &Db, wanted: &str) -> Result<Vec<Session>> {
    let sessions = db.sessions(&Filter::default(), Depth::TopLevel, None)?;
    let titles: Vec<_> = sessions
        .iter()
        .map(|session| session.title().unwrap_or_default().to_lowercase())
        .collect();
    let wanted = wanted.to_lowercase();
    let has_words = |title: &str| wanted.split_whitespace().all(|word| title.contains(word));
    let mut positions: Vec<_> = (0..titles.len())
        .filter(|&position| has_words(&titles[position]))
        .collect();
    if positions.is_empty() {
        positions = fuzzy(&wanted, &titles);
    }
    Ok(positions
        .into_iter()
        .map(|position| sessions[position].clone())
        .collect())
}

/// A `SESSION[:N]`. A name may itself end in a colon and digits. Number 0 stands for a hit in the
/// title, so it means the whole session.
pub fn reference(db: &Db, wanted: &str) -> Result<(Session, Option<u32>)> {
    if let Some((session, number)) = wanted.trim().rsplit_once(':')
        && let Ok(number) = number.parse::<u32>()
        && db.sessions_named(wanted)?.is_empty()
    {
        return Ok((loosely(db, session)?, (number > 0).then_some(number)));
    }
    let Part { session, range } = part(db, wanted)?;
    if range.is_some() {
        return Err(Error::invalid(
            "this takes no range of messages",
            "name one, as SESSION:N",
        ));
    }
    Ok((session, None))
}

/// A `SESSION[:A-B]`, in which the range may be a single number, as for [`reference`].
pub fn part(db: &Db, wanted: &str) -> Result<Part> {
    if let Some((session, range)) = wanted.trim().rsplit_once(':')
        && let Some(range) = MessageRange::parse(range)
        && db.sessions_named(wanted)?.is_empty()
    {
        match loosely(db, session) {
            Ok(session) => {
                let range = (range.single() != Some(0)).then_some(range);
                return Ok(Part { session, range });
            }
            // It may be part of a title, such as `main.rs:42`.
            Err(error) => return loosely(db, wanted).map(Part::whole).map_err(|_| error),
        }
    }
    loosely(db, wanted).map(Part::whole)
}

/// Also by words that only one session holds.
pub fn by_words(store: &Store, wanted: &str) -> Result<Session> {
    let found = loosely(&store.read()?, wanted);
    match found {
        Err(Error::NotFound(_)) if !looks_like_id(wanted.trim()) => {
            let options = SearchOptions {
                mode: SearchMode::Exact,
                ..SearchOptions::default()
            };
            let found = super::search(store, None, None, wanted, &options, &Redactor::verbatim())?;
            let sessions = found.results.into_iter().map(|result| result.session);
            only(wanted, sessions.collect())
        }
        other => other,
    }
}

/// Selects a project by its name, or by any folder in it.
pub fn project(db: &Db, environment: &Environment, given: &Path) -> Result<Filter> {
    let components: Vec<_> = given.components().collect();
    let mut other_folders = Vec::new();
    let project = match components[..] {
        [Component::Normal(name)] if name != "~" => name.into(),
        _ => {
            let folder = environment.resolve(given);
            if folder.is_dir() {
                let project = Project::of(&folder, environment.user_home().as_deref());
                return super::project::filter(db, &project);
            }
            // It may be another machine's, and resolving it here changes it: on macOS `/home` is a
            // link, and Windows adds a drive.
            if given.has_root() {
                let typed = given.to_string_lossy();
                other_folders.push(typed.trim_end_matches(['/', '\\']).into());
            }
            folder
        }
    };
    Ok(Filter {
        project: Some(project),
        other_folders,
        ..Filter::default()
    })
}

pub fn looks_like_id(text: &str) -> bool {
    text.is_empty()
        || (text.contains(|c: char| c.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-'))
}

/// The one session that was found, or an error that lists the latest candidates.
pub fn only(wanted: &str, mut found: Vec<Session>) -> Result<Session> {
    if found.len() <= 1 {
        return found.pop().ok_or_else(|| Error::NotFound(wanted.into()));
    }
    found.sort_by_key(|session| std::cmp::Reverse(session.credible_activity));
    let line = |session: &Session| {
        let title = Redactor::masking().session(session).caption();
        format!(
            "{}  {}  {}  {}",
            session.id(),
            session.last_active().on_screen(),
            session.agent(),
            one_line(&title)
        )
    };
    let mut candidates: Vec<_> = found.iter().take(MOST_CANDIDATES).map(line).collect();
    if found.len() > MOST_CANDIDATES {
        candidates.push(format!("and {} more", found.len() - MOST_CANDIDATES));
    }
    Err(Error::Ambiguous {
        wanted: wanted.into(),
        candidates,
    })
}

/// The most recently active session that has a conversation, or was recorded here and may yet get
/// one.
pub fn latest(
    db: &Db,
    filter: &Filter,
    is_wanted: impl Fn(&Session) -> bool,
) -> Result<Option<Session>> {
    /// The answer is nearly always among this many, so they are tried before all are loaded.
    const RECENT: usize = 32;
    let has_conversation =
        |session: &Session| session.messages > 0 || session.agent() == Agent::Sessions;
    for limit in [Some(RECENT), None] {
        for session in db.sessions(filter, Depth::Conversations, limit)? {
            if has_conversation(&session) && is_wanted(&session) {
                return Ok(Some(session));
            }
        }
    }
    Ok(None)
}

/// The calling agent's session, else the one that is going on in this project.
/// `caller` is the session that the request itself names.
pub fn current(
    db: &Db,
    environment: &Environment,
    caller: Option<SessionId>,
) -> Result<Option<Session>> {
    if let Some(wanted) = environment.text("SESSIONS_SESSION") {
        return exactly(db, &wanted).map(Some);
    }
    if let Some(id) = caller {
        return match db.find_session(id)? {
            Some(session) => Ok(Some(session)),
            // It is not archived, and no other session of an agent can be the caller's.
            None => latest(db, &here(db, environment)?, |session| {
                session.agent() == Agent::Sessions && !session.is_ended() && !session.is_foreign()
            }),
        };
    }
    for descriptor in agents::all() {
        let Some(native_id) = descriptor
            .session_variable
            .and_then(|name| environment.text(name))
        else {
            continue;
        };
        let caller = db.find_session(SessionId::derive(descriptor.agent, &native_id))?;
        // An MCP server outlives `/clear`, and is then left with the id of an ended session.
        if let Some(session) = caller
            && !session.is_ended()
        {
            return Ok(Some(session));
        }
    }
    latest(db, &here(db, environment)?, |session| {
        !session.is_ended() && !session.is_foreign()
    })
}

/// Selects the project that the process runs in.
pub fn here(db: &Db, environment: &Environment) -> Result<Filter> {
    let project = Project::of(&environment.cwd, environment.user_home().as_deref());
    super::project::filter(db, &project)
}
