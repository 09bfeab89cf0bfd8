//! The way in for `fuzz/`, which cannot reach the readers from outside. Only `cargo fuzz` builds
//! it.

use crate::agents::{self, Evidence, Sink, Source, SourceFile};
use crate::error::Result;
use crate::model::{Header, Message, SessionId};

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
            std::hint::black_box(crate::text::stem(word.folded));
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
    for descriptor in agents::all() {
        let name = descriptor.reader.typical_name();
        let file = SourceFile::in_memory(name.into(), true, bytes);
        let source = Source::new(descriptor.agent, "/nowhere".as_ref(), vec![file]);
        let _refusal = descriptor
            .reader
            .read(descriptor.agent, &source, &mut Drain::default());
    }
}
