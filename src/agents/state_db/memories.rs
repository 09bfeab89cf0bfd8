//! Reads a profile's memory files as a session, with one message for each version of each file.

use foldhash::HashSet;

use crate::agents::support::conversation::Conversation;
use crate::agents::support::lines;
use crate::agents::support::source::split_name;
use crate::agents::{Files, Sink};
use crate::error::Result;
use crate::model::{Agent, Header, Kind, Message, MessageKey};

pub fn memories(
    agent: Agent,
    files: &dyn Files,
    names: &[String],
    sink: &mut dyn Sink,
) -> Result<()> {
    let Some(first) = names.first() else {
        return Ok(());
    };
    let mut conversation = Conversation::new(header(agent, profile_of(first)));
    let mut held_keys = HashSet::default();
    if let Some(held) = sink.held(conversation.header.id)? {
        conversation.tip = held.session.header.head.value;
        held_keys.extend(held.messages.iter().map(|message| message.key));
    }
    for name in names {
        let (_, file_name) = split_name(name);
        let text = format!("{file_name}\n\n{}", lines::whole(files, name)?);
        let key = MessageKey::of(&text);
        if !held_keys.contains(&key) {
            let version = Message::new(Kind::Attachment, files.modified(name), text);
            conversation.push(sink, key, version)?;
        }
    }
    conversation.finish(sink)
}

/// The `NAME` in `profiles/NAME/memories/…`. It is empty for the default profile.
fn profile_of(name: &str) -> &str {
    let folder = name.split("memories/").next().unwrap_or_default();
    split_name(folder.trim_end_matches('/')).1
}

fn header(agent: Agent, profile: &str) -> Header {
    let id = format!("memories-{profile}");
    let title = format!("{} memories {profile}", agent.product());
    let mut header = Header::new(agent, id.trim_end_matches('-'));
    header.title.value = Some(title.trim_end().into());
    header
}
