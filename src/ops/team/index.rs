//! The team's sessions as one search sees them. It numbers what the server names, and remembers each
//! answer, so that nothing is asked twice.

use std::cell::{Cell, RefCell};

use foldhash::{HashMap, HashSet};

use crate::error::{Error, Result};
use crate::model::{Filter, Session};
use crate::search::corpus::{FIRST_OF_TEAM, TeamMatches, Teammates};
use crate::store::{Depth, Holder, Node, SessionRow, TextFacts, TextId};
use crate::team::{Posting, Selection, Server, SessionNode};

/// An expression gives up to this many matches. Where it has more, those in dialogue are added,
/// which count most.
const MOST_MATCHES: usize = 3000;
const MOST_IN_DIALOGUE: usize = 8000;

pub struct TeamIndex<'a> {
    server: &'a Server,
    sessions: Vec<SessionNode>,
    nodes: Vec<Node>,
    rows_by_key: HashMap<String, SessionRow>,
    /// With a filter, the top-level sessions that pass it, and the keys of their families.
    allowed: Option<(Vec<SessionRow>, Vec<String>)>,
    known: RefCell<Known>,
    was_cut: Cell<bool>,
}

#[derive(Default)]
struct Known {
    /// By the number of their texts.
    messages: Vec<KnownMessage>,
    ids: HashMap<(SessionRow, u32), TextId>,
    matches: HashMap<String, TeamMatches>,
    held: HashMap<String, bool>,
    texts: HashMap<TextId, String>,
    sessions: HashMap<String, Session>,
}

struct KnownMessage {
    holder: Holder,
    length: u8,
    prompt: Option<u32>,
}

impl Known {
    fn message(&self, text: TextId) -> Option<&KnownMessage> {
        self.messages
            .get(text.0.checked_sub(FIRST_OF_TEAM)? as usize)
    }

    fn number(&mut self, session: SessionRow, posting: &Posting) -> TextId {
        let next = TextId(FIRST_OF_TEAM + self.messages.len() as u32);
        let id = *self.ids.entry((session, posting.number)).or_insert(next);
        if id == next {
            let holder = Holder {
                session,
                number: posting.number,
                kind: posting.kind,
                time: posting.time,
                tool: posting.tool.map(String::from),
                inherited: false,
            };
            self.messages.push(KnownMessage {
                holder,
                length: posting.length,
                prompt: posting.prompt,
            });
        }
        id
    }
}

impl<'a> TeamIndex<'a> {
    pub fn new(server: &'a Server, among: &Selection, filter: &Filter) -> Result<Self> {
        let sessions = server.nodes(among)?;
        let numbered = || sessions.iter().zip((FIRST_OF_TEAM..).map(SessionRow));
        let rows: HashMap<_, _> = numbered()
            .map(|(session, row)| (session.key.clone(), row))
            .collect();
        let node = |(session, row): (&SessionNode, SessionRow)| Node {
            top: session
                .owner
                .as_ref()
                .and_then(|owner| rows.get(owner).copied())
                .unwrap_or(row),
            messages: session.messages,
            started: session.started,
            last_active: session.last_active,
        };
        let nodes: Vec<_> = numbered().map(node).collect();

        let mut allowed = None;
        if *filter != Filter::default() {
            let keys = server.session_keys(&among.clone().filtered(filter, Depth::TopLevel))?;
            let tops: HashSet<_> = keys
                .iter()
                .filter_map(|key| rows.get(key).copied())
                .collect();
            let members = sessions
                .iter()
                .zip(&nodes)
                .filter(|(_, node)| tops.contains(&node.top));
            let keys = members.map(|(session, _)| session.key.clone()).collect();
            allowed = Some((Vec::from_iter(tops), keys));
        }
        Ok(Self {
            server,
            rows_by_key: rows,
            sessions,
            nodes,
            allowed,
            known: RefCell::default(),
            was_cut: Cell::new(false),
        })
    }

    /// True if some word had more matches than were fetched.
    pub fn was_cut(&self) -> bool {
        self.was_cut.get()
    }

    fn session_node(&self, row: SessionRow) -> Option<&SessionNode> {
        self.sessions
            .get(row.0.checked_sub(FIRST_OF_TEAM)? as usize)
    }

    fn fetch_matches(&self, expression: &str, known: &mut Known) -> Result<TeamMatches> {
        let sessions = self.allowed.as_ref().map(|(_, keys)| &keys[..]);
        let mut texts = Vec::new();
        let mut fetch = |only_dialogue, most| {
            self.server
                .each_posting(expression, only_dialogue, sessions, most, |posting| {
                    if let Some(session) = self.rows_by_key.get(posting.session) {
                        texts.push(known.number(*session, &posting));
                    }
                })
        };
        let is_cut = fetch(false, MOST_MATCHES)?;
        if is_cut {
            fetch(true, MOST_IN_DIALOGUE)?;
            self.was_cut.set(true);
        }
        texts.sort_unstable();
        texts.dedup();
        Ok(TeamMatches { texts, is_cut })
    }
}

impl Teammates for TeamIndex<'_> {
    fn matches(&self, expression: &str) -> Result<TeamMatches> {
        let known = &mut *self.known.borrow_mut();
        if let Some(matches) = known.matches.get(expression) {
            return Ok(matches.clone());
        }
        let matches = self.fetch_matches(expression, known)?;
        known.matches.insert(expression.into(), matches.clone());
        Ok(matches)
    }

    fn will_ask(&self, expressions: &[String]) -> Result<()> {
        let answers = self.server.are_held(expressions)?;
        let held = &mut self.known.borrow_mut().held;
        held.extend(expressions.iter().cloned().zip(answers));
        Ok(())
    }

    fn holds(&self, expression: &str) -> Result<bool> {
        if let Some(is_held) = self.known.borrow().held.get(expression) {
            return Ok(*is_held);
        }
        // The matches are needed next in any case, and only a filter can hide that there are some.
        let has_matches = !self.matches(expression)?.texts.is_empty();
        if has_matches || self.allowed.is_none() {
            return Ok(has_matches);
        }
        Ok(self.server.are_held(&[expression.into()])?.contains(&true))
    }

    fn will_read(&self, texts: &[TextId], sessions: &[SessionRow]) -> Result<()> {
        let known = &mut *self.known.borrow_mut();
        let place = |text: &TextId| {
            let holder = &known.message(*text)?.holder;
            let key = self.session_node(holder.session)?.key.as_str();
            (!known.texts.contains_key(text)).then_some((*text, (key, holder.number)))
        };
        let (ids, places): (Vec<_>, Vec<_>) = texts.iter().filter_map(place).unzip();
        if !ids.is_empty() {
            known
                .texts
                .extend(ids.into_iter().zip(self.server.texts(&places)?));
        }
        let keys = sessions
            .iter()
            .filter_map(|row| Some(self.session_node(*row)?.key.as_str()));
        let keys: HashSet<_> = keys
            .filter(|key| !known.sessions.contains_key(*key))
            .collect();
        if !keys.is_empty() {
            known
                .sessions
                .extend(self.server.sessions_with_keys(&Vec::from_iter(keys))?);
        }
        Ok(())
    }

    fn text(&self, text: TextId) -> Result<String> {
        self.will_read(&[text], &[])?;
        Ok(self
            .known
            .borrow()
            .texts
            .get(&text)
            .cloned()
            .unwrap_or_default())
    }

    fn session(&self, row: SessionRow) -> Result<Session> {
        self.will_read(&[], &[row])?;
        let known = self.known.borrow();
        let node = self.session_node(row);
        let session = node.and_then(|node| known.sessions.get(&node.key)).cloned();
        session
            .ok_or_else(|| Error::NotFound(node.map(|node| node.key.clone()).unwrap_or_default()))
    }

    fn facts(&self, text: TextId) -> Option<TextFacts> {
        let known = self.known.borrow();
        let message = known.message(text)?;
        Some(TextFacts {
            session: message.holder.session,
            kind: message.holder.kind,
            shared: false,
            length: message.length,
        })
    }

    fn holder(&self, text: TextId) -> Option<Holder> {
        Some(self.known.borrow().message(text)?.holder.clone())
    }

    fn prompt_before(&self, text: TextId) -> Option<TextId> {
        let known = self.known.borrow();
        let message = known.message(text)?;
        known
            .ids
            .get(&(message.holder.session, message.prompt?))
            .copied()
    }

    fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    fn allowed(&self) -> Vec<SessionRow> {
        self.allowed
            .as_ref()
            .map(|(rows, _)| rows.clone())
            .unwrap_or_default()
    }

    fn size(&self) -> (u32, u32) {
        self.sessions
            .iter()
            .fold((0, 0), |(texts, dialogue), session| {
                (
                    session.texts.saturating_add(texts),
                    session.dialogue.saturating_add(dialogue),
                )
            })
    }
}
