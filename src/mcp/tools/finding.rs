//! The tools that answer with a page of sessions or hits: `search` and `list`.

use crate::archive::Archive;
use crate::archive::search::SearchResult;
use crate::archive::sessions::Depth;
use crate::error::Result;
use crate::mcp::answer::{Answer, Entry};
use crate::mcp::arguments::{Arguments, required};
use crate::text::{Redactor, shorten};

const MAX_COMMAND_CHARS: usize = 600;

pub fn search(archive: &Archive, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
    let query = required(&arguments.query, "query")?;
    let options = arguments.search_options(archive)?;
    let matches = archive.search_with_memories(query, &options, redactor)?;

    let mut entries = Vec::new();
    for hit in matches.memories {
        entries.push(Entry {
            heading: hit.memory.id(),
            text: hit.snippet,
        });
    }
    for result in &matches.sessions.results {
        if options.session.is_some() {
            entries.extend(entry_for_each_hit(result));
        } else {
            entries.push(entry_with_hits(result, redactor));
        }
    }

    let mut answer = Answer::new();
    for remark in matches.sessions.remarks() {
        answer.say(redactor.filter(&remark));
    }
    answer.quote_page(entries, arguments.page());
    Ok(answer.finish())
}

fn entry_for_each_hit(result: &SearchResult) -> impl Iterator<Item = Entry> {
    result.hits.iter().map(|hit| Entry {
        heading: format!(
            "{} {} {}",
            hit.reference(result),
            hit.time.local().date_naive(),
            hit.kind
        ),
        text: match &hit.command {
            Some(command) => shorten(command, MAX_COMMAND_CHARS).into(),
            None => hit.snippet.clone(),
        },
    })
}

fn entry_with_hits(result: &SearchResult, redactor: &Redactor) -> Entry {
    let mut entry = Entry::of_session(&result.session, redactor);
    for hit in entry_for_each_hit(result) {
        entry.text += &format!("\n{}: {}", hit.heading, hit.text);
    }
    entry
}

pub fn list(archive: &Archive, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
    let filter = arguments.filter(archive)?;
    let limit = arguments.entries_to_fetch();
    let sessions = archive.list_up_to(&filter, Depth::Conversations, Some(limit))?;
    let entries = sessions
        .iter()
        .map(|session| Entry::of_session(session, redactor));
    let mut answer = Answer::new();
    answer.quote_page(entries, arguments.page());
    Ok(answer.finish())
}
