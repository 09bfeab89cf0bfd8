//! Blame among the team's sessions. The server picks the calls that may be evidence, and the usual
//! rules judge them in an archive that holds nothing else.

use foldhash::HashMap;

use super::borrowing::copy_into;
use crate::error::Result;
use crate::home::{Environment, Home};
use crate::model::{Filter, Latest, Message, Session, SessionId};
use crate::ops::blame::{self, Cause, Target};
use crate::team::{Selection, Server, Sought};

/// Twice as many as blame reads of a file's doubtful edits.
const MOST_EDITS_TO_A_FILE: u32 = 400;

/// `scratch` is an empty archive.
pub fn causes(
    server: &Server,
    among: &Selection,
    scratch: &Home,
    environment: &Environment,
    target: &Target,
    filter: &Filter,
) -> Result<Vec<Cause>> {
    let clues = blame::clues(environment, target)?;
    let sought = Sought {
        files: clues.files,
        most_edits: (!matches!(target, Target::File(_))).then_some(MOST_EDITS_TO_A_FILE),
        periods: clues.periods,
        hashes: clues.hashes,
    };
    let mut excerpts = HashMap::<SessionId, Vec<Message>>::default();
    for (session, message) in server.excerpts(among, &sought)? {
        excerpts.entry(session).or_default().push(message);
    }
    let sessions = server.sessions(&among.clone().with_ids(excerpts.keys().copied()), None)?;
    let messages_of = |id| excerpts.get(&id).map_or(&[][..], Vec::as_slice);
    let chained = sessions
        .iter()
        .map(|session| Ok(as_one_branch(session, messages_of(session.id()))));
    copy_into(&scratch.store, chained)?;

    let mut causes = blame::of(&scratch.store.read()?, environment, target, filter)?;
    let number_on_server = |session, number: u32| {
        let message = messages_of(session).get((number as usize).wrapping_sub(1));
        message.map_or(number, |message| message.number)
    };
    for cause in &mut causes {
        let id = cause.session.id();
        cause.message = number_on_server(id, cause.message);
        if let Some(grounds) = &mut cause.grounds {
            let (session, number) = grounds.reasoning;
            grounds.reasoning = (session, number_on_server(session, number));
        }
        if let Some(whole) = sessions.iter().find(|session| session.id() == id) {
            cause.session = whole.clone();
        }
    }
    Ok(causes)
}

/// An excerpt lacks most parents, so each message follows the one before it.
fn as_one_branch(session: &Session, messages: &[Message]) -> (Session, Vec<Message>) {
    let mut messages = messages.to_vec();
    let mut last = None;
    for message in &mut messages {
        message.parent = last.replace(message.key);
    }
    let mut session = session.clone();
    session.header.head = Latest::default();
    session.header.head.set(last, session.last_active());
    (session, messages)
}
