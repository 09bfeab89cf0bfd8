//! Embedding models for a sandbox, and a hub to fetch them from.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::tiny_model::write_tiny_model;
use super::*;

/// The default model, as `.ci/install-tools` fetched it.
pub fn real_model() -> PathBuf {
    provided("SESSIONS_TOOLS").join("models/default")
}

impl Sandbox {
    /// For an ignored test. This replaces the config.
    pub fn use_real_model(&self) {
        self.use_model_in(&real_model());
    }

    /// A model to which the words of each topic mean the same, such as `"cat kitten"`, and no other
    /// word means anything. This replaces the config.
    pub fn use_tiny_model(&self, topics: &[&str]) {
        let folder = self.home.join("tiny-model");
        write_tiny_model(&folder, topics);
        self.use_model_in(&folder);
    }

    fn use_model_in(&self, folder: &Path) {
        self.configure(&format!("[meaning]\nmodel = '{}'", folder.display()));
    }
}

/// Serves files by their paths on loopback, for as long as the tests run.
#[derive(Clone, Default)]
pub struct MockHub {
    files: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl MockHub {
    pub fn serving(sandbox: &mut Sandbox) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        sandbox.set("HF_ENDPOINT", format!("http://{address}/"));
        let hub = Self::default();
        let server = hub.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                // A client may hang up early.
                let _ = server.answer(&stream.unwrap());
            }
        });
        hub
    }

    pub fn put(&self, path: &str, contents: impl Into<Vec<u8>>) {
        let mut files = self.files.lock().unwrap();
        files.insert(path.into(), contents.into());
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// Like the real hub, it sends the client elsewhere for a file's contents.
    fn answer(&self, mut stream: &TcpStream) -> std::io::Result<()> {
        let lines = BufReader::new(stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let path = head[0].split(' ').nth(1).unwrap();
        self.requests.lock().unwrap().push(path.into());
        let files = self.files.lock().unwrap();
        let (status, body) = match files.get(path.trim_start_matches("/store")) {
            None => ("404 Not Found".into(), &[][..]),
            Some(body) if path.starts_with("/store") => ("200 OK".into(), &body[..]),
            Some(_) => (format!("302 Found\r\nLocation: /store{path}"), &[][..]),
        };
        let length = body.len();
        let head = format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close");
        stream.write_all(&[head.as_bytes(), b"\r\n\r\n", body].concat())
    }
}
