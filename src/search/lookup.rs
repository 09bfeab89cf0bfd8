//! What a person means by a SESSION.

use std::path::{Component, Path};

use super::{SearchMode, SearchOptions};
use crate::error::{Error, Result};
use crate::home::Environment;
use crate::home::project::Project;
use crate::model::{Agent, Filter, Session, SessionId};
use crate::store::{Db, Depth, Store};
use crate::text::{Redactor, one_line};

const MOST_CANDIDATES: usize = 10;

/// The variables in which a caller names its session.
const CALLERS: [(&str, Agent); 4] = [
    ("CLAUDE_CODE_SESSION_ID", Agent::Claude),
    ("CODEX_THREAD_ID", Agent::Codex),
    ("GEMINI_SESSION_ID", Agent::Gemini),
    ("HERMES_SESSION_ID", Agent::Hermes),
];

/// By full id, exact name, or unique prefix of an id: all that a command which removes anything takes.
pub fn exactly(db: &Db, wanted: &str) -> Result<Session> {
    let wanted = wanted.trim();
    let mut found = db.sessions_with_id(wanted)?;
    if found.iter().any(|session| !session.is_foreign()) {
        found.retain(|session| !session.is_foreign());
    }
    for find in [Db::sessions_named, Db::sessions_with_prefix] {
        if found.is_empty() && !wanted.is_empty() {
            found = find(db, wanted)?;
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
            let all = db.sessions(&Filter::default(), Depth::TopLevel, None)?;
            let titles: Vec<_> = all
                .iter()
                .map(|session| session.title().unwrap_or_default().to_lowercase())
                .collect();
            let lower = wanted.to_lowercase();
            let has_words = |index: &usize| {
                lower
                    .split_whitespace()
                    .all(|word| titles[*index].contains(word))
            };
            let mut found: Vec<_> = (0..all.len()).filter(has_words).collect();
            if found.is_empty() {
                found = fuzzy(&lower, &titles);
            }
            only(
                wanted,
                found.into_iter().map(|index| all[index].clone()).collect(),
            )
        }
        other => other,
    }
}

/// A `SESSION[:N]`. A name may itself end in a colon and digits. Number 0, a hit in the title, is the session.
pub fn reference(db: &Db, wanted: &str) -> Result<(Session, Option<u32>)> {
    let split = wanted
        .trim()
        .rsplit_once(':')
        .and_then(|(session, number)| Some((session, number.parse().ok()?)));
    match split {
        Some((session, number)) if db.sessions_named(wanted)?.is_empty() => Ok((
            loosely(db, session)?,
            Some(number).filter(|number| *number > 0),
        )),
        _ => Ok((loosely(db, wanted)?, None)),
    }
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
            let found = super::search(store, wanted, &options, &Redactor::verbatim())?;
            only(
                wanted,
                found
                    .results
                    .into_iter()
                    .map(|result| result.session)
                    .collect(),
            )
        }
        other => other,
    }
}

/// Selects a project by its name, or by any folder in it.
pub fn project(environment: &Environment, given: &Path) -> Filter {
    let is_name = matches!(given.components().collect::<Vec<_>>()[..], [Component::Normal(name)] if name != "~");
    let folder = environment.resolve(given);
    if !is_name && folder.is_dir() {
        return Project::of(&folder, environment.user_home().as_deref()).filter();
    }
    Filter {
        project: Some(if is_name {
            given.components().collect()
        } else {
            folder
        }),
        ..Filter::default()
    }
}

fn looks_like_id(text: &str) -> bool {
    text.is_empty()
        || (text.contains(|c: char| c.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-'))
}

/// The positions of the titles that hold each word's letters in order and close together, best first.
pub fn fuzzy(wanted: &str, titles: &[String]) -> Vec<usize> {
    /// A letter scores 12 and a gap costs about half of that, so this allows a few gaps.
    const LEAST_PER_LETTER: usize = 10;
    let words: Vec<_> = wanted
        .split_whitespace()
        .take(8)
        .map(|word| &word[..word.floor_char_boundary(60)])
        .collect();
    let patterns: Vec<_> = words
        .iter()
        .map(|word| frizbee::Pattern::new(word, Default::default()))
        .collect();
    let least = LEAST_PER_LETTER * words.iter().map(|word| word.chars().count()).sum::<usize>();
    let found = frizbee::Matcher::from_patterns(&patterns, &Default::default()).match_list(titles);
    found
        .iter()
        .filter(|found| usize::from(found.score) >= least)
        .map(|found| found.index as usize)
        .collect()
}

fn only(wanted: &str, mut found: Vec<Session>) -> Result<Session> {
    if found.len() <= 1 {
        return found.pop().ok_or_else(|| Error::NotFound(wanted.into()));
    }
    found.sort_by_key(|session| std::cmp::Reverse(session.last_active()));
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
    candidates.extend(
        (found.len() > MOST_CANDIDATES)
            .then(|| format!("and {} more", found.len() - MOST_CANDIDATES)),
    );
    Err(Error::Ambiguous {
        wanted: wanted.into(),
        candidates,
    })
}

/// The most recently active session that has a conversation, or was recorded here and may yet get one.
pub fn latest(
    db: &Db,
    filter: &Filter,
    is_wanted: impl Fn(&Session) -> bool,
) -> Result<Option<Session>> {
    for limit in [Some(32), None] {
        let mut sessions = db.sessions(filter, Depth::TopLevel, limit)?.into_iter();
        if let Some(found) =
            sessions.find(|s| (s.messages > 0 || s.agent() == Agent::Sessions) && is_wanted(s))
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The calling agent's session, else the one that is going on in this project.
pub fn current(db: &Db, environment: &Environment) -> Result<Option<Session>> {
    if let Some(wanted) = environment.text("SESSIONS_SESSION") {
        return exactly(db, &wanted).map(Some);
    }
    for (variable, agent) in CALLERS {
        let caller = environment
            .text(variable)
            .map(|id| db.find_session(SessionId::derive(agent, &id)))
            .transpose()?;
        // An MCP server outlives `/clear`, and is then left with the id of a session that has ended.
        if let Some(session) = caller.flatten().filter(|session| !session.is_ended()) {
            return Ok(Some(session));
        }
    }
    latest(db, &here(environment), |session| {
        !session.is_ended() && !session.is_foreign()
    })
}

/// Selects the project that the process runs in.
pub fn here(environment: &Environment) -> Filter {
    Project::of(&environment.cwd, environment.user_home().as_deref()).filter()
}
