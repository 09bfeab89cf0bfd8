//! Leads from edits and commits to the prompts before them, and puts the best first.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::cause::{Cause, Grounds};
use super::deeds::Deed;
use super::tree::Tree;
use crate::error::Result;
use crate::model::{Filter, Message, SessionId, Transcript};
use crate::store::{Db, Depth};

/// The sessions that account for most come first, and within each the prompts that do.
pub fn causes(db: &Db, mut deeds: Vec<Deed>, filter: &Filter) -> Result<Vec<Cause>> {
    // The filter comes after the lines were credited, or it would hand them to the wrong session.
    if *filter != Filter::default() {
        let allowed = HashSet::from_iter(db.session_rows(filter, Depth::WithSubagents)?);
        let mut kept = Vec::new();
        for deed in deeds {
            if allowed.contains(&db.row_of(deed.session.id())?) {
                kept.push(deed);
            }
        }
        deeds = kept;
    }
    let outlines = outlines(db, &deeds)?;
    let mut trees: HashMap<_, _> = outlines
        .iter()
        .map(|(id, each)| (*id, Tree::of(each)))
        .collect();

    // A prompt's first deed gives its path and its reasoning, so edits come first, the largest ahead.
    deeds.sort_by_key(|deed| (deed.edits.is_empty(), Reverse(deed.share.weight)));
    let mut groups: Vec<(Source, Vec<Deed>)> = Vec::new();
    let mut session_weights: HashMap<SessionId, usize> = HashMap::default();
    for deed in deeds {
        let Some(source) = source_of(&deed, &outlines, &mut trees) else {
            continue;
        };
        *session_weights
            .entry(source.outline.session.id())
            .or_default() += deed.share.weight;
        let is_same = |(other, deeds): &&mut (Source, Vec<Deed>)| {
            std::ptr::eq(other.prompt, source.prompt) && deeds[0].commit == deed.commit
        };
        match groups.iter_mut().find(is_same) {
            Some((_, deeds)) => deeds.push(deed),
            None => groups.push((source, vec![deed])),
        }
    }
    groups.sort_by_key(|(source, deeds)| {
        let session = source.outline.session.id();
        let has_edits = !deeds[0].edits.is_empty();
        let weight: usize = deeds.iter().map(|deed| deed.share.weight).sum();
        Reverse((session_weights[&session], has_edits, weight, deeds[0].time))
    });
    let groups = groups.into_iter();
    groups
        .map(|(source, deeds)| cause(db, &source, deeds))
        .collect()
}

/// Those of the deeds' sessions, and of the sessions that these worked for.
fn outlines(db: &Db, deeds: &[Deed]) -> Result<HashMap<SessionId, Transcript>> {
    let mut outlines = HashMap::default();
    for deed in deeds {
        for id in deed.session.owner.into_iter().chain([deed.session.id()]) {
            if !outlines.contains_key(&id) && db.find_session(id)?.is_some() {
                outlines.insert(id, db.outline(id)?);
            }
        }
    }
    Ok(outlines)
}

/// The prompt behind a deed.
struct Source<'a> {
    outline: &'a Transcript,
    prompt: &'a Message,
    reasoning: (SessionId, u32),
}

/// A sub-agent's prompt was written by a model, so its deeds go to the person's prompt of that time.
fn source_of<'a>(
    deed: &Deed,
    outlines: &'a HashMap<SessionId, Transcript>,
    trees: &mut HashMap<SessionId, Tree<'a>>,
) -> Option<Source<'a>> {
    let id = deed.session.id();
    let outline = outlines.get(&id)?;
    let tree = trees.get_mut(&id)?;
    let result = outline.numbered(deed.result).ok()?;
    let call = tree.call_of(result).unwrap_or(result);
    let reasoning = (id, tree.reasoning_before(call).unwrap_or(call).number);
    let prompt = tree.prompt_of(result).unwrap_or(result);

    let owner = deed.session.owner.and_then(|owner| outlines.get(&owner));
    let owners_prompt = owner.and_then(|owner| {
        let turns = owner.messages.iter().filter(|each| each.starts_turn());
        let earlier = turns.filter(|turn| turn.time <= prompt.time);
        Some((owner, earlier.max_by_key(|turn| turn.time)?))
    });
    let (outline, prompt) = owners_prompt.unwrap_or((outline, prompt));
    Some(Source {
        outline,
        prompt,
        reasoning,
    })
}

/// There is at least one deed.
fn cause(db: &Db, source: &Source, mut deeds: Vec<Deed>) -> Result<Cause> {
    let session = &source.outline.session;
    let filled = db.fill(session.id(), &[source.prompt])?.pop();
    let mut lines: Vec<_> = deeds
        .iter()
        .flat_map(|deed| deed.share.numbers.clone())
        .collect();
    lines.sort_unstable();
    let edited = deeds.iter().filter(|deed| !deed.edits.is_empty());
    let main = &deeds[0];
    let mut cause = Cause {
        session: session.clone(),
        message: source.prompt.number,
        prompt: filled.map(|prompt| prompt.text).unwrap_or_default(),
        time: main.time,
        path: main.path.clone(),
        change: main.change,
        edits: Vec::new(),
        grounds: Some(Grounds {
            evidence: main.evidence,
            commit: main.commit.clone(),
            matched: edited.map(|deed| deed.share.count).sum(),
            lines,
            reasoning: source.reasoning,
        }),
    };
    deeds.sort_by_key(|deed| (deed.time, deed.result));
    cause.edits = deeds.into_iter().flat_map(|deed| deed.edits).collect();
    Ok(cause)
}
