//! The shell calls that made a commit: one that printed its hash, and one that committed under the
//! same subject at the moment that it was authored, which a rebase does not change.

use std::rc::Rc;
use std::time::Duration;

use super::places::{Place, Places};
use crate::agents::tools::{Call, ToolGroup};
use crate::error::Result;
use crate::model::{Kind, Session, Timestamp};
use crate::ops::git::Commit;
use crate::ops::shell::commits::{Made, made_by};
use crate::search::Term;
use crate::store::{Db, Holder};

/// Agents note the time of a call a little before or after it runs.
const TIME_TOLERANCE: Duration = Duration::from_secs(60);
/// How long hooks, and the commands after `git commit`, may hold back a call's result.
const LONGEST_CALL: Duration = Duration::from_secs(30 * 60);

pub struct Maker {
    pub session: Rc<Session>,
    /// The number of the call's result.
    pub result: u32,
    pub time: Timestamp,
    /// False if it only amended or rebased what was committed before.
    pub is_author: bool,
    inherited: bool,
}

/// The one that first made it comes first. Others have amended or rebased it.
pub fn find(db: &Db, places: &mut Places, commit: &Commit) -> Result<Vec<Maker>> {
    let mut makers = Vec::from_iter(by_subject(db, places, commit)?);
    let mut printers = by_hash(db, places, commit)?;
    printers.sort_by_key(|maker| (maker.inherited, maker.time));
    // A hash comes about once, so any other call that printed it is a copy in a fork.
    makers.extend(printers.into_iter().next());
    makers.dedup_by_key(|maker| maker.session.id());
    Ok(makers)
}

/// Finds the texts that have the commit's hash, however short.
pub fn expression_for(commit: &Commit) -> String {
    let hash = Term {
        is_hash: true,
        ..Term::plain(vec![commit.id.as_str().into()])
    };
    hash.expression()
}

/// When the result of the call that made a commit can have come.
pub fn period_of(commit: &Commit) -> (Timestamp, Timestamp) {
    let end = commit.authored.millis() + LONGEST_CALL.as_millis() as i64;
    (
        commit.authored.before(TIME_TOLERANCE),
        Timestamp::from_millis(end),
    )
}

fn by_hash(db: &Db, places: &mut Places, commit: &Commit) -> Result<Vec<Maker>> {
    let mut makers = Vec::new();
    for text in db.matches(&expression_for(commit))? {
        for result in db.holders(text)? {
            if let Some(call) = committing_call(db, places, &result)?
                && call.made.iter().any(|made| has_hash_of(made, commit))
            {
                makers.push(Maker {
                    is_author: !commit.is_rewritten(),
                    ..call.maker
                });
            }
        }
    }
    Ok(makers)
}

fn by_subject(db: &Db, places: &mut Places, commit: &Commit) -> Result<Option<Maker>> {
    let is_this = |made: &Made| {
        let hash_allows = commit.is_rewritten() || made.hash.is_none() || has_hash_of(made, commit);
        made.subject == commit.subject && hash_allows
    };
    let (from, to) = period_of(commit);
    let mut makers = Vec::new();
    for result in db.results_between(from, to)? {
        if let Some(call) = committing_call(db, places, &result)?
            && call.started.since(commit.authored) <= TIME_TOLERANCE
            && call.made.iter().any(is_this)
            && places.of_session(&call.maker.session)? != Place::OtherProject
        {
            makers.push(call.maker);
        }
    }
    let distance = |maker: &Maker| maker.time.millis().abs_diff(commit.authored.millis());
    let nearest = makers.into_iter();
    Ok(nearest.min_by_key(|maker| (maker.inherited, distance(maker))))
}

fn has_hash_of(made: &Made, commit: &Commit) -> bool {
    let printed = made.hash.as_deref();
    printed.is_some_and(|start| commit.id.as_str().starts_with(start))
}

struct CommittingCall {
    maker: Maker,
    started: Timestamp,
    made: Vec<Made>,
}

/// `None` for a message that is not the result of a command that names git.
fn committing_call(
    db: &Db,
    places: &mut Places,
    result: &Holder,
) -> Result<Option<CommittingCall>> {
    let group = result.tool.as_deref().and_then(ToolGroup::of_tool);
    if result.kind != Kind::ToolResult || group != Some(ToolGroup::Shell) {
        return Ok(None);
    }
    let session = places.session(result.session)?;
    let Some(message) = db.call_before(session.id(), result.number)? else {
        return Ok(None);
    };
    let call = Call::of(&message);
    let Some(command) = call.command().filter(|command| command.contains("git")) else {
        return Ok(None);
    };
    let Some((output, failed)) = db.outcome_of(result)? else {
        return Ok(None);
    };
    Ok(Some(CommittingCall {
        made: made_by(&command, &output, Some(failed)),
        started: message.time,
        maker: Maker {
            session,
            result: result.number,
            time: result.time,
            is_author: true,
            inherited: result.inherited,
        },
    }))
}
