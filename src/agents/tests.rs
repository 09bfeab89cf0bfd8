//! What must hold for every agent in the registry, also for one that is added later.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Descriptor, Dump, Links, Sink, Source, Walk, all, probe, recognise};
use crate::error::Result;
use crate::model::{Agent, Header, Message, SessionId};

/// Folders that stand for a user's home folder.
const SAMPLE_HOMES: [&str; 2] = ["samples/home", "tests/data/agents"];

fn sample_homes() -> [PathBuf; 2] {
    SAMPLE_HOMES.map(|home| Path::new(env!("CARGO_MANIFEST_DIR")).join(home))
}

/// The sources in the agent's own place, in the projects, or among the loose files of a home.
fn samples_in(home: &Path, descriptor: &Descriptor) -> Vec<Source> {
    let mut walk = Walk::new(home);
    let mut roots = Vec::new();
    if let Some(place) = &descriptor.place {
        roots.extend(place.roots(Some(home), &|_| None));
    }
    if descriptor.is_in_projects {
        roots.extend(walk.list("").folders.iter().map(|name| home.join(name)));
    }
    let mut sources = Vec::new();
    for root in &roots {
        let mut walk = Walk::new(root);
        descriptor.reader.discover(descriptor.agent, &mut walk);
        sources.extend(walk.sources);
    }
    if roots.is_empty() {
        for file in walk.files_below("", Links::Skip, 1) {
            sources.extend(recognised(&home.join(file.name)));
        }
    }
    sources.retain(|source| source.agent == descriptor.agent);
    sources
}

fn samples_of(descriptor: &Descriptor) -> Vec<Source> {
    sample_homes()
        .iter()
        .flat_map(|home| samples_in(home, descriptor))
        .collect()
}

fn recognised(path: &Path) -> Option<Source> {
    recognise(path, &probe(path).unwrap())
}

/// Collects the agents of the sessions that were closed with at least one message.
#[derive(Default)]
struct Sessions {
    with_messages: Vec<SessionId>,
    agents: Vec<Agent>,
}

impl Sink for Sessions {
    fn open(&mut self, _: &Header) -> Result<()> {
        Ok(())
    }

    fn message(&mut self, session: SessionId, _: Message) -> Result<()> {
        self.with_messages.push(session);
        Ok(())
    }

    fn close(&mut self, header: Header) -> Result<()> {
        if self.with_messages.contains(&header.id) {
            self.agents.push(header.agent);
        }
        Ok(())
    }
}

fn read(descriptor: &Descriptor, mut source: Source, sessions: &mut Sessions) -> Result<()> {
    let reader = descriptor.reader;
    if source.is_database {
        let mut dump = Dump {
            wants: &|_, _| true,
            take: &mut |rows, _| reader.read(descriptor.agent, &rows, sessions),
        };
        return reader.dump(&source, &mut dump);
    }
    if let Some(format) = &descriptor.export {
        let mut take = |one: super::Exported| reader.read(descriptor.agent, &one.source, sessions);
        let mut failures = super::split_export(&source, format, &mut take)?;
        return failures.pop().map_or(Ok(()), Err);
    }
    reader.gather(&mut source)?;
    reader.read(descriptor.agent, &source, sessions)
}

#[test]
fn every_agent_has_a_sample_that_is_read_into_a_session() {
    for descriptor in all() {
        let mut sessions = Sessions::default();
        for source in samples_of(descriptor) {
            read(descriptor, source, &mut sessions).unwrap();
        }
        let agent = descriptor.agent;
        assert!(
            sessions.agents.contains(&agent),
            "{agent} needs a sample in one of {SAMPLE_HOMES:?}"
        );
    }
}

#[test]
fn a_sample_that_the_user_names_is_recognised_as_its_own_agents() {
    for descriptor in all() {
        let claimants: BTreeSet<Agent> = samples_of(descriptor)
            .iter()
            .filter_map(|source| recognised(&source.root.join(source.name())))
            .map(|source| source.agent)
            .collect();
        assert_eq!(claimants, BTreeSet::from([descriptor.agent]));
    }
}

#[test]
fn names_are_unique_and_read_back_as_the_same_agent() {
    let mut names = BTreeSet::new();
    let mut products = BTreeSet::new();
    for descriptor in all() {
        let name = descriptor.agent.to_string();
        assert_eq!(Agent::named(&name), Some(descriptor.agent));
        assert_eq!(name.to_uppercase().parse(), Ok(descriptor.agent));
        assert!(
            products.insert(descriptor.product),
            "{name} shares its product's name"
        );
        assert!(names.insert(name.clone()), "{name} is registered twice");
    }
}

#[test]
fn a_tools_name_is_in_lower_case_and_of_one_kind_among_all_agents() {
    let mut kinds = BTreeMap::new();
    for &(name, kind) in all().flat_map(|descriptor| descriptor.tools) {
        assert_eq!(name, name.to_lowercase());
        assert_eq!(*kinds.entry(name).or_insert(kind), kind, "{name}");
    }
}

#[test]
fn the_list_of_formats_names_every_agent() {
    let formats = super::formats();
    for descriptor in all().filter(|descriptor| descriptor.agent != Agent::Sessions) {
        assert!(formats.contains(descriptor.product), "{formats}");
    }
}
