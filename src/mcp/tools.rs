//! What each tool does.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::answer::Answer;
use crate::error::{Error, Result};
use crate::home::project::Project;
use crate::home::{Environment, Home};
use crate::model::{Agent, Filter, Kind, Moment, Session};
use crate::ops::context::memory::{self, Audience};
use crate::ops::context::record::{self, NewSession};
use crate::ops::context::{events, snapshot::Snapshot};
use crate::ops::import::{self, Scan};
use crate::ops::resume::blame::blame;
use crate::search::{self, SearchOptions, lookup};
use crate::store::Depth;
use crate::text::{Redactor, one_line, shorten};

/// In bytes. Even if all of it is new lines, its quotation fits an answer.
const LONGEST_PART: usize = 5000;
const NEIGHBOUR_PART: usize = 1200;

pub struct Tools {
    pub home: Home,
    pub environment: Environment,
    pub catches_up: bool,
}

/// Those of all tools: a name means the same in each.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    query: Option<String>,
    session: Option<String>,
    project: Option<PathBuf>,
    agent: Option<Agent>,
    since: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
    message: Option<u32>,
    before: Option<usize>,
    after: Option<usize>,
    path: Option<PathBuf>,
    #[serde(alias = "type")]
    event_type: Option<String>,
    #[serde(alias = "summary")]
    text: Option<String>,
    name: Option<String>,
    global: Option<bool>,
}

impl Arguments {
    fn page(&self) -> std::ops::Range<usize> {
        let start = self.offset.unwrap_or(0).min(100_000);
        start..start + self.limit.unwrap_or(10).clamp(1, 50)
    }

    /// Quotes one page of headings with their texts, and says how to get the next.
    fn quote_page(
        &self,
        mut answer: Answer,
        entries: impl Iterator<Item = (String, String)>,
    ) -> String {
        let mut entries = entries.enumerate().skip(self.page().start).peekable();
        if entries.peek().is_none() {
            answer.say("Nothing was found.");
        }
        let next = entries.find(|(index, (heading, text))| {
            !self.page().contains(index)
                || !answer.quote(heading, &text[..text.floor_char_boundary(LONGEST_PART)])
        });
        next.inspect(|(index, _)| {
            answer.say(format!("There is more: call again with offset={index}."))
        });
        answer.finish()
    }
}

fn required<'a, T>(value: &'a Option<T>, name: &str) -> Result<&'a T> {
    value
        .as_ref()
        .ok_or_else(|| Error::invalid(format!("the argument \"{name}\" is missing"), ""))
}

fn heading(session: &Session) -> String {
    let (id, time) = (session.id().short(), session.last_active().on_screen());
    let origin = if session.is_foreign() {
        ", written by someone else"
    } else {
        ""
    };
    format!(
        "{id}  {}, {time}, {} messages{origin}",
        session.agent(),
        session.messages
    )
}

fn caption(session: &Session, redactor: &Redactor) -> String {
    let session = redactor.session(session);
    one_line(&format!(
        "{} ({})",
        shorten(&session.caption(), 200),
        session.project().unwrap_or("no project")
    ))
}

impl Tools {
    /// `None` if there is no such tool.
    pub(super) fn call(
        &self,
        name: &str,
        arguments: Value,
        redactor: &Redactor,
    ) -> Option<Result<String>> {
        let tool = match name {
            "search" => Self::search,
            "read" => Self::read,
            "list" => Self::list,
            "blame" => Self::blame,
            "session_resume" => Self::session_resume,
            "session_event" => Self::session_event,
            "remember" => Self::remember,
            _ => return None,
        };
        let caught_up = self
            .catches_up
            .then(|| import::catch_up(&self.home, &self.environment, Scan::CatchUp, &|_, _| {}));
        let caveat = caught_up
            .and_then(Result::err)
            .map(|cause| format!("\nNew messages were not imported: {cause}"));
        let arguments = serde_json::from_value(arguments)
            .map_err(|cause| Error::invalid(cause.to_string(), ""));
        Some(arguments.and_then(|arguments| {
            Ok(tool(self, &arguments, redactor)? + &caveat.unwrap_or_default())
        }))
    }

    fn filter(&self, arguments: &Arguments) -> Result<Filter> {
        let since = arguments
            .since
            .as_deref()
            .map(str::parse::<Moment>)
            .transpose();
        Ok(Filter {
            agents: arguments.agent.into_iter().collect(),
            since: since
                .map_err(|cause| Error::invalid(format!("since: {cause}"), ""))?
                .map(|moment| moment.start),
            ..arguments
                .project
                .as_ref()
                .map(|project| lookup::project(&self.environment, project))
                .unwrap_or_default()
        })
    }

    fn named(&self, arguments: &Arguments) -> Result<Option<Session>> {
        let wanted = arguments
            .session
            .as_deref()
            .filter(|wanted| !wanted.is_empty());
        wanted
            .map(|wanted| lookup::loosely(&self.home.store.read()?, wanted))
            .transpose()
    }

    fn named_or_current(&self, arguments: &Arguments) -> Result<Option<Session>> {
        self.named(arguments)?.map_or_else(
            || lookup::current(&self.home.store.read()?, &self.environment),
            |s| Ok(Some(s)),
        )
    }

    fn search(&self, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
        let (query, session) = (
            required(&arguments.query, "query")?,
            self.named(arguments)?.map(|found| found.id()),
        );
        let options = SearchOptions {
            filter: self.filter(arguments)?,
            session,
            limit: arguments.page().end + 1,
            ..Default::default()
        };
        let (found, mut answer) = (
            search::search(&self.home.store, query, &options, redactor)?,
            Answer::new(),
        );
        found
            .remarks()
            .iter()
            .for_each(|remark| answer.say(redactor.filter(remark)));
        let memories = memory::search(&self.home.memories(), query, &options, redactor)?;
        let mut entries: Vec<_> = memories
            .into_iter()
            .map(|hit| (hit.memory.id(), hit.snippet))
            .collect();
        for result in &found.results {
            let hits = result.hits.iter().map(|hit| {
                (
                    format!("{} {}", hit.reference(result), hit.kind),
                    hit.snippet.clone(),
                )
            });
            if session.is_some() {
                entries.extend(hits);
            } else {
                let hits: String = hits
                    .map(|(reference, snippet)| format!("\n{reference}: {snippet}"))
                    .collect();
                entries.push((
                    heading(&result.session),
                    caption(&result.session, redactor) + &hits,
                ));
            }
        }
        Ok(arguments.quote_page(answer, entries.into_iter()))
    }

    fn list(&self, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
        let sessions = self.home.store.read()?.sessions(
            &self.filter(arguments)?,
            Depth::TopLevel,
            Some(arguments.page().end + 1),
        )?;
        Ok(arguments.quote_page(
            Answer::new(),
            sessions
                .iter()
                .map(|session| (heading(session), caption(session, redactor))),
        ))
    }

    fn blame(&self, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
        let (path, filter) = (required(&arguments.path, "path")?, self.filter(arguments)?);
        let causes = blame(&self.home.store.read()?, &self.environment, path, &filter)?;
        let entries = causes.iter().map(|cause| {
            let heading = format!(
                "{}:{}  {}, {}",
                cause.session.id().short(),
                cause.message,
                cause.change,
                cause.time.on_screen()
            );
            (
                heading,
                format!(
                    "{}\n{}",
                    redactor.filter(&cause.path),
                    shorten(&redactor.filter(&cause.prompt), 400)
                ),
            )
        });
        Ok(arguments.quote_page(Answer::new(), entries))
    }

    fn read(&self, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
        let (wanted, mut answer) = (required(&arguments.session, "session")?, Answer::new());
        let offset = arguments.offset.unwrap_or(0);
        if wanted.starts_with(memory::ID_PREFIX) {
            let memory = memory::find(&self.home.memories(), wanted)?;
            quote_part(
                &mut answer,
                &memory.id(),
                &redactor.filter(&memory.text),
                offset,
                LONGEST_PART,
            );
            return Ok(answer.finish());
        }
        let db = self.home.store.read()?;
        let (session, number) = lookup::reference(&db, wanted)?;
        let first = || {
            db.outline(session.id()).map(|outline| {
                outline
                    .branch()
                    .iter()
                    .find(|m| m.kind != Kind::Context)
                    .map(|m| m.number)
            })
        };
        answer.quote(&heading(&session), &caption(&session, redactor));
        let Some(number) = arguments
            .message
            .or(number)
            .filter(|number| *number > 0)
            .map_or_else(first, |n| Ok(Some(n)))?
        else {
            return Ok(answer.finish());
        };
        let (before, after) = (
            arguments.before.unwrap_or(2).min(5),
            arguments.after.unwrap_or(8).min(50),
        );
        let (before, after) = if offset > 0 { (0, 0) } else { (before, after) };
        let messages = db.around(session.id(), number, before, after + 1)?;
        let end = messages
            .iter()
            .position(|message| message.number == number)
            .unwrap_or(0)
            + after;
        for (index, message) in messages.iter().enumerate() {
            let tool = redactor.filter(message.tool.as_deref().unwrap_or_default());
            let (heading, text) = (
                format!("[{}] {} {tool}", message.number, message.kind),
                redactor.filter(&message.text),
            );
            let room = if message.number == number {
                LONGEST_PART
            } else {
                NEIGHBOUR_PART
            };
            if index > end || !quote_part(&mut answer, &heading, &text, offset, room) {
                answer.say(format!(
                    "It goes on: call again with message={} and before=0.",
                    message.number
                ));
                break;
            }
        }
        Ok(answer.finish())
    }

    fn session_resume(&self, arguments: &Arguments, redactor: &Redactor) -> Result<String> {
        let (session, db, mut answer) = (
            self.named_or_current(arguments)?,
            self.home.store.read()?,
            Answer::new(),
        );
        let is_other = |other: &Session| {
            !other.is_foreign() && session.as_ref().is_none_or(|own| own.id() != other.id())
        };
        let earlier = lookup::latest(&db, &lookup::here(&self.environment), is_other)?;
        let Some(shown) = session.as_ref().or(earlier.as_ref()) else {
            return Ok("This project has no session yet.".into());
        };
        quote_part(
            &mut answer,
            &heading(shown),
            &Snapshot::of(&db, shown.id())?.to_string(),
            0,
            2 * LONGEST_PART,
        );
        if let Some(earlier) = earlier
            .as_ref()
            .filter(|_| session.is_some() && arguments.session.is_none())
        {
            answer.quote(
                &format!("Before it in this project: {}", heading(earlier)),
                &caption(earlier, redactor),
            );
        }
        Ok(answer.finish())
    }

    fn session_event(&self, arguments: &Arguments, _: &Redactor) -> Result<String> {
        let kind = required(&arguments.event_type, "event_type")?
            .parse()
            .map_err(|_| {
                Error::invalid(
                    "there is no such event_type",
                    "choose decision_made, file_edited, task_completed or error_hit",
                )
            })?;
        let text = required(&arguments.text, "summary")?;
        let start = || record::create(&self.home.store, &NewSession::here(&self.environment));
        let session = self.named_or_current(arguments)?.map_or_else(start, Ok)?;
        events::log(&self.home.store, session.id(), kind, text)?;
        Ok(format!("Logged in {}.", session.id().short()))
    }

    fn remember(&self, arguments: &Arguments, _: &Redactor) -> Result<String> {
        let here = Audience::in_project(&Project::of(
            &self.environment.cwd,
            self.environment.user_home().as_deref(),
        ));
        let project = here.label().filter(|_| arguments.global != Some(true));
        let name = memory::add(
            &self.home.memories(),
            arguments.name.as_deref(),
            required(&arguments.text, "text")?,
            project,
        )?;
        Ok(format!("Saved as {}{name}.", memory::ID_PREFIX))
    }
}

/// Quotes up to `room` bytes from `offset`. False if the answer is full.
fn quote_part(answer: &mut Answer, heading: &str, text: &str, offset: usize, room: usize) -> bool {
    let start = text.floor_char_boundary(offset);
    let end = text.floor_char_boundary(start + room);
    let is_quoted = answer.quote(heading, &text[start..end]);
    if is_quoted && end < text.len() {
        answer.say(format!(
            "Cut at {end} of {} bytes: read it with offset={end} for more.",
            text.len()
        ));
    }
    is_quoted
}
