//! JSON-RPC over stdin and stdout, a message a line.
//!
//! The library's own transport drops a line that it cannot parse, which leaves the client waiting.
//! This one answers it, and passes on only what is well formed.

use std::io::{self, BufRead, Read, Write};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Serialize;
use tokio::task::{JoinHandle, spawn_blocking};

use super::request::{self, Incoming};

const MAX_LINE_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Stdio {
    /// The read in progress. It is kept here because the server gives up on `receive` whenever it
    /// has something to send, and no line may be lost to that.
    reading: Option<JoinHandle<io::Result<Option<ClientJsonRpcMessage>>>>,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let writing = spawn_blocking(move || write_line(&message));
        async { writing.await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let reading = self
            .reading
            .get_or_insert_with(|| spawn_blocking(next_message));
        let outcome = reading.await;
        self.reading = None;
        match outcome {
            Ok(Ok(message)) => message,
            // A stream that fails means that the client has gone.
            _ => None,
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The next well-formed message, or `None` at the end of the input.
fn next_message() -> io::Result<Option<ClientJsonRpcMessage>> {
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let mut bounded = stdin.by_ref().take(MAX_LINE_BYTES as u64);
        if bounded.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let incoming = if line.len() == MAX_LINE_BYTES && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
            request::too_long(&line)
        } else {
            request::parse(&line)
        };
        match incoming {
            Incoming::Message(message) => return Ok(Some(*message)),
            Incoming::Refused(answer) => write_line(&answer)?,
            Incoming::Ignored => {}
        }
    }
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line)?;
    stdout.flush()
}
