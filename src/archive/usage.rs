//! The tokens that requests were billed for.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Archive;
use crate::error::Result;
use crate::model::{Filter, Session, SessionId, Timestamp, Tokens};
use crate::store::{Depth, UsageSlice};

/// What [`Archive::usage`] groups requests by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UsageBy {
    /// The local day of each request, as `2026-04-02`.
    Day,
    /// The model that answered each request.
    Model,
    /// The agent's name.
    Agent,
    /// The project's folder.
    Project,
    /// The id of the top-level session, which its sub-agents' requests count for.
    Session,
}

/// The tokens of one group of requests.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// What the requests have in common. `None` where that is not known.
    pub key: Option<String>,
    /// Their sum.
    pub tokens: Tokens,
}

impl Archive {
    /// Sums the tokens of requests, in the order of the groups' keys.
    ///
    /// The filter's times and model choose single requests, and the rest of it chooses sessions.
    /// Tokens that an agent reports only for a whole session count at its last activity.
    ///
    /// ```
    /// use sessions::{Archive, Filter, Message, NewSession, Tokens, UsageBy};
    ///
    /// # fn main() -> sessions::Result<()> {
    /// # let folder = tempfile::tempdir().unwrap();
    /// let archive = Archive::open(&folder)?;
    /// let session = archive.create(&NewSession::default())?;
    /// let mut reply = Message::reply("A guard is never dropped.");
    /// reply.model = Some("small-model".into());
    /// reply.usage = Tokens::new(120, 8, 0, 0);
    /// archive.append(session, reply)?;
    ///
    /// let usage = archive.usage(&Filter::default(), UsageBy::Model)?;
    /// assert_eq!(usage[0].key.as_deref(), Some("small-model"));
    /// assert_eq!(usage[0].tokens.input, 120);
    /// # Ok(())
    /// # }
    /// ```
    pub fn usage(&self, filter: &Filter, by: UsageBy) -> Result<Vec<Usage>> {
        let period = filter.since.unwrap_or_default()
            ..filter.until.unwrap_or(Timestamp::from_millis(i64::MAX));
        let wanted_model = filter.model.as_deref().unwrap_or_default().to_lowercase();
        let of_sessions = Filter {
            model: None,
            ..filter.clone()
        };

        let db = self.home.store.read()?;
        let sessions: HashMap<SessionId, Session> = db
            .sessions(&of_sessions, Depth::WithSubagents, None)?
            .into_iter()
            .map(|session| (session.id(), session))
            .collect();
        let mut slices = db.usage(&of_sessions, period.clone())?;
        let reported = sessions.values().filter_map(reported_as_a_whole);
        slices.extend(reported.filter(|slice| period.contains(&slice.time)));

        let mut groups = BTreeMap::<Option<String>, Tokens>::new();
        for slice in slices {
            let Some(session) = sessions.get(&slice.session) else {
                continue;
            };
            let model = slice.model.as_deref().or(session.header.model.as_deref());
            if !model
                .unwrap_or_default()
                .to_lowercase()
                .contains(&wanted_model)
            {
                continue;
            }
            let key = match by {
                UsageBy::Day => Some(slice.time.local().date_naive().to_string()),
                UsageBy::Model => model.map(Into::into),
                UsageBy::Agent => Some(session.agent().to_string()),
                UsageBy::Project => session.project().map(Into::into),
                UsageBy::Session => Some(session.owner.unwrap_or(session.id()).to_string()),
            };
            let sum = groups.entry(key).or_default();
            *sum = sum.plus(slice.tokens);
        }
        Ok(groups
            .into_iter()
            .map(|(key, tokens)| Usage { key, tokens })
            .collect())
    }
}

fn reported_as_a_whole(session: &Session) -> Option<UsageSlice> {
    let tokens = session.header.reported;
    (tokens != Tokens::default()).then(|| UsageSlice {
        session: session.id(),
        model: None,
        time: session.last_active(),
        tokens,
    })
}
