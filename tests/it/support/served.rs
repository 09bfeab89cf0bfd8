//! A running `sessions serve`, and requests to it that no library has tidied.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use super::{Running, Sandbox, Value, eventually};

pub struct Served {
    _server: Running,
    /// What the server printed.
    pub address: String,
    pub host: String,
    pub token: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Served {
    /// Returns once the first import is over.
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::start_with(sandbox, &["--no-open"])
    }

    pub fn start_with(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = sandbox.command(&["serve", "--port", "0"]);
        command
            .args(flags)
            .stdin(Stdio::null())
            .stderr(Stdio::null());
        let mut server = Running(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
        let address = lines.next().unwrap().unwrap();
        let after_scheme = address.strip_prefix("http://").unwrap();
        let (host, token) = after_scheme.split_once("/#token=").unwrap();
        let served = Self {
            _server: server,
            host: host.into(),
            token: token.into(),
            address,
        };
        eventually(|| match served.page("/pulse") {
            pulse if pulse.contains("Importing") => Err(pulse),
            _ => Ok(()),
        });
        served
    }

    /// Sends a request line with these headers alone.
    pub fn send(&self, request: &str, headers: &[&str], body: &str) -> Answer {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
        let whole = format!("{request} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n{body}");
        // A server that refuses may hang up on what is still unread, after it has answered.
        let _ = stream.write_all(whole.as_bytes());
        let mut answer = Vec::new();
        let _ = stream.read_to_end(&mut answer);
        let answer = String::from_utf8(answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        Answer {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            head: head.into(),
            body: body.into(),
        }
    }

    /// Asks as the page's script does.
    pub fn ask(&self, method: &str, address: &str, form: &str) -> Answer {
        let host = format!("Host: {}", self.host);
        let token = format!("Authorization: Bearer {}", self.token);
        let length = format!("Content-Length: {}", form.len());
        let request = format!("{method} /api{address}");
        self.send(&request, &[&host, &token, &length], form)
    }

    #[track_caller]
    pub fn page(&self, address: &str) -> String {
        let answer = self.ask("GET", address, "");
        assert_eq!(answer.status, 200, "{answer:?}");
        answer.body
    }

    #[track_caller]
    pub fn change(&self, address: &str, form: &str) -> Value {
        let answer = self.ask("POST", address, form);
        assert_eq!(answer.status, 200, "{answer:?}");
        serde_json::from_str(&answer.body).unwrap()
    }
}
