//! Brings the server up to date with an archive. What must go is removed before anything is sent.
//!
//! Each session is one transaction, which also notes the state that was sent. So the archive itself
//! remembers nothing, and a push that is cut off anywhere can simply be run again.

use foldhash::{HashMap, HashSet};

use super::choosing::Choice;
use super::merging::merged;
use super::outgoing::{Outgoing, request_rows};
use super::settings::Settings;
use crate::error::{Error, Result};
use crate::home::{Environment, Home};
use crate::model::{Digest, Session, SessionId, Timestamp};
use crate::ops::import::Progress;
use crate::store::{Db, Encoder, Reach};
use crate::team::{OwnSession, Reason, Server, Withdrawal};
use crate::text::{ANALYZER_VERSION, Redactions, Redactor};

#[derive(Default)]
pub struct Pushed {
    /// Top-level sessions with anything new.
    pub sessions: HashSet<SessionId>,
    pub messages: usize,
    pub removed: usize,
    pub redacted: usize,
    /// Sessions that are damaged here, and so were not sent.
    pub failures: Vec<Error>,
}

struct Pusher<'a> {
    home: &'a Home,
    server: &'a Server,
    /// The archive's UUID.
    archive: String,
    redactions: Redactions,
    encoder: Encoder,
    pushed: Pushed,
}

/// Without `progress`, it sends no session that the server does not have yet.
pub fn push(
    home: &Home,
    environment: &Environment,
    settings: &Settings,
    server: &Server,
    progress: Option<Progress>,
) -> Result<Pushed> {
    let db = home.store.connection()?;
    let mut pusher = Pusher {
        home,
        server,
        archive: db.uuid()?,
        redactions: db.redactions()?,
        encoder: Encoder::default(),
        pushed: Pushed::default(),
    };
    // Noted before the sessions are read, so that a change in between is sent by the next push.
    let revisions: HashMap<_, _> = db.revisions()?.into_iter().collect();
    let choice = Choice::of(home, environment, &settings.shares)?;
    pusher.take_back(&db, &choice)?;
    pusher.redact()?;
    let mut going = choice.going;
    if progress.is_some() {
        server.release(&choice.released)?;
    } else {
        // A mask may have taken part of a secret, and only our own copy shows the rest for what it is.
        let held = pusher.held()?;
        going.retain(|session| held.contains_key(&session.id()));
    }
    pusher.send_changed(&going, &revisions, progress.unwrap_or(&|_, _| {}))?;
    Ok(pusher.pushed)
}

impl Pusher<'_> {
    fn held(&self) -> Result<HashMap<SessionId, OwnSession>> {
        let held = self.server.own_sessions(&self.archive)?;
        Ok(held.into_iter().map(|each| (each.id, each)).collect())
    }

    fn take_back(&mut self, db: &Db, choice: &Choice) -> Result<()> {
        let held = self.held()?;
        let known = self.server.withdrawals()?;
        let known: HashMap<_, _> = known.iter().map(|each| (each.id, each)).collect();
        let mut wanted = HashMap::default();
        let of_shared_projects: HashSet<_> = choice.private.iter().map(Session::id).collect();
        for (&id, &since) in &choice.private_since {
            let is_outdated = match known.get(&id) {
                Some(known) => known.reason == Reason::Private && known.since < since,
                None => of_shared_projects.contains(&id),
            };
            if is_outdated || held.contains_key(&id) {
                let reason = Reason::Private;
                wanted.insert(id, Withdrawal { id, reason, since });
            }
        }
        let mut erased = db.erased_sessions(Reach::Everywhere)?;
        erased.retain(|id| !known.contains_key(id));
        erased.extend(
            db.erased_sessions(Reach::Here)?
                .into_iter()
                .filter(|id| held.contains_key(id)),
        );
        for id in erased {
            let (reason, since) = (Reason::Withdrawn, Timestamp::now());
            wanted.insert(id, Withdrawal { id, reason, since });
        }

        let removed = wanted.keys().filter_map(|id| held.get(id));
        self.pushed.removed = removed.filter(|each| each.owner.is_none()).count();
        if wanted.is_empty() {
            return Ok(());
        }
        self.server.withdraw(&Vec::from_iter(wanted.into_values()))
    }

    /// Names the set of redactions, so that a session is searched for them only once.
    fn redactions_name(&self) -> String {
        let mut hashes = Vec::from_iter(self.redactions.iter().map(|each| each.hash.0));
        hashes.sort_unstable();
        Digest::of(&hashes.concat()).to_string()
    }

    /// Works on the server's copies, since this archive may have pruned them or never had them.
    fn redact(&mut self) -> Result<()> {
        if self.redactions.is_empty() {
            return Ok(());
        }
        let name = self.redactions_name();
        let server = self.server;
        let held = self.held()?;
        for each in held
            .values()
            .filter(|each| !each.redacted_for.contains(&name))
        {
            server.write(|| {
                server.take_turn()?;
                let Some(session) = server.own_summaries(Some(each.id))?.pop() else {
                    return Ok(());
                };
                let messages = server.own_messages(each.id)?;
                let mut copy = Outgoing { session, messages };
                if self.redact_in(&mut copy) {
                    let parent = copy.session.header.parent;
                    self.store(
                        &mut copy,
                        parent.is_some_and(|link| held.contains_key(&link.id)),
                    )?;
                    self.pushed.redacted += 1;
                }
                server.note_redacted(each.id, &name)
            })?;
        }
        Ok(())
    }

    /// Returns whether it held a secret.
    fn redact_in(&self, copy: &mut Outgoing) -> bool {
        let before = copy.session.clone();
        self.redactions.redact_header(&mut copy.session.header);
        if let Some(opening) = &mut copy.session.opening {
            self.redactions.redact_text(opening);
        }
        let mut is_changed = copy.session != before;
        for message in &mut copy.messages {
            is_changed |= self.redactions.redact_message(message);
        }
        is_changed
    }

    fn send_changed(
        &mut self,
        going: &[Session],
        revisions: &HashMap<SessionId, i64>,
        progress: Progress,
    ) -> Result<()> {
        let held = self.held()?;
        let withdrawn: HashSet<_> = self
            .server
            .withdrawals()?
            .iter()
            .map(|each| each.id)
            .collect();
        let is_withdrawn = |session: &Session| {
            [session.id()]
                .iter()
                .chain(&session.owner)
                .any(|id| withdrawn.contains(id))
        };
        let going = Vec::from_iter(going.iter().filter(|session| !is_withdrawn(session)));
        let mut shared: HashSet<_> = held.keys().copied().collect();
        shared.extend(going.iter().map(|session| session.id()));
        let mut changed = Vec::new();
        for session in going {
            let id = session.id();
            let is_parent_shared = session
                .header
                .parent
                .is_some_and(|link| shared.contains(&link.id));
            let state = (
                revisions.get(&id),
                session.last_active(),
                &session.header.remote,
                is_parent_shared,
            );
            let stamp = Digest::of(format!("{state:?} {ANALYZER_VERSION}").as_bytes()).to_string();
            if held.get(&id).and_then(|each| each.stamp.as_ref()) != Some(&stamp) {
                changed.push((session, stamp, is_parent_shared));
            }
        }
        for (done, (session, stamp, is_parent_shared)) in changed.iter().enumerate() {
            progress(done as u64, changed.len() as u64);
            match self.send(session, stamp, *is_parent_shared) {
                // It was removed from the archive meanwhile.
                Ok(()) | Err(Error::NotFound(_)) => {}
                Err(error) if error.is_damage() => {
                    let problem = format!("{} was not sent: {error}", session.id().short());
                    let failure = Error::damaged_input(problem, error.hint().unwrap_or_default());
                    self.pushed.failures.push(failure);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn send(&mut self, session: &Session, stamp: &str, is_parent_shared: bool) -> Result<()> {
        let db = self.home.store.read()?;
        let mut outgoing = Outgoing::of(&db, session, &Redactor::masking())?;
        let requests = request_rows(&db, &self.home.config.prices, session)?;
        drop(db);
        // A redaction may have come that the archive has not applied to all that it holds yet.
        self.redact_in(&mut outgoing);
        let server = self.server;
        let id = session.id();
        server.write(|| {
            server.take_turn()?;
            if server.is_withdrawn(session)? {
                return Ok(());
            }
            let (messages, is_complete) = self.store(&mut outgoing, is_parent_shared)?;
            server.put_requests(id, &requests, is_complete)?;
            server.stamp(id, &self.archive, stamp)?;
            // What another machine has sent is searched by the next push.
            if is_complete && !self.redactions.is_empty() {
                server.note_redacted(id, &self.redactions_name())?;
            }
            self.pushed.messages += messages;
            self.pushed.sessions.insert(session.owner.unwrap_or(id));
            Ok(())
        })
    }

    /// Returns how many messages were written, and whether this copy has all that the server had.
    fn store(&mut self, copy: &mut Outgoing, is_parent_shared: bool) -> Result<(usize, bool)> {
        let id = copy.session.id();
        let held = self.server.held_messages(id)?;
        let is_complete = copy.includes(&held);
        if let Some(theirs) = self.server.own_summaries(Some(id))?.pop() {
            copy.session = merged(copy.session.clone(), theirs, is_complete);
        }
        let news = copy.news(&held, is_parent_shared, &mut self.encoder);
        self.server.put_session(&copy.session)?;
        self.server
            .put_messages(id, &news.messages, &news.terms, &news.changes)?;
        let written = news.messages.iter().filter(|row| row.number > 0).count();
        Ok((written, is_complete))
    }
}
