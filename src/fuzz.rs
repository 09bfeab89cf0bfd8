//! The way in for `fuzz/`, which cannot reach the readers from outside. Only `cargo fuzz` builds it.

use strum::VariantArray;

use crate::agents::{self, Evidence, Sink, Source, SourceFile};
use crate::error::Result;
use crate::model::{Agent, Header, Message, SessionId};

/// Does to each message what the import and the exports would.
#[derive(Default)]
struct Drain(Evidence);

impl Sink for Drain {
    fn open(&mut self, _: &Header) -> Result<()> {
        Ok(())
    }

    fn message(&mut self, _: SessionId, message: Message) -> Result<()> {
        crate::agents::tools::Call::of(&message).edits();
        crate::text::words(&crate::text::clean(&message.text), |word| {
            drop(crate::text::stem(word.folded))
        });
        Ok(())
    }

    fn close(&mut self, _: Header) -> Result<()> {
        Ok(())
    }

    fn evidence(&mut self) -> Option<&mut Evidence> {
        Some(&mut self.0)
    }
}

/// Gives `bytes` to every agent's reader. A refusal is fine; a panic is not.
pub fn read_transcript(bytes: &[u8]) {
    for &agent in Agent::VARIANTS
        .iter()
        .filter(|agent| **agent != Agent::Crabcode)
    {
        let name = match agent {
            Agent::Claude => "projects/shop/1.jsonl",
            Agent::Codex => {
                "sessions/rollout-2026-01-01T00-00-00-11111111-1111-4111-8111-111111111111.jsonl"
            }
            Agent::Gemini => "tmp/shop/chats/session-1.jsonl",
            Agent::Sessions => "messages.jsonl",
            _ => "state.db.rows/1.jsonl",
        };
        let source = Source::new(
            agent,
            "/nowhere".as_ref(),
            vec![SourceFile::in_memory(name.into(), true, bytes)],
        );
        let _ = agents::reader(agent)
            .and_then(|reader| reader.read(agent, &source, &mut Drain::default()));
    }
}
