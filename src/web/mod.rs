//! The web app: pages that are written here, and a little script that fetches them.
//!
//! Other accounts and other sites can reach a port on loopback, so all that comes from the archive
//! needs a token. A cookie would go to every port of the host, so the script keeps the token and
//! sends it as a header. Every address therefore answers with the same empty frame, whose script
//! then asks for that address under `/api`.

mod actions;
mod address;
mod assets;
mod guard;
mod http;
mod pages;
mod reply;
mod routes;
mod site;
mod watcher;

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::files;
use guard::Token;
use site::Site;

/// A fixed port keeps links to messages working from one start to the next.
const USUAL_PORT: u16 = 7377;
const ANY_PORT: u16 = 0;

pub struct Server {
    listener: TcpListener,
    port: u16,
    token: Token,
    site: Site,
}

impl Server {
    /// `program` begins the commands that pages offer for copying.
    pub fn bind(archive: Archive, port: Option<u16>, program: String) -> Result<Self> {
        let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            Some(port) => listen(port),
            None => listen(USUAL_PORT).or_else(|_| listen(ANY_PORT)),
        };
        let listener = listener.map_err(cannot_listen)?;
        Ok(Self {
            port: listener.local_addr().map_err(cannot_listen)?.port(),
            listener,
            token: Token::random(),
            site: Site::new(archive, program),
        })
    }

    /// The token is in the fragment, which a browser sends to nobody.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/#token={}", self.port, self.token)
    }

    /// A private file that leads on to the address. Every account can read a program's arguments,
    /// so a browser is started on this, and never on the address itself.
    pub fn write_opening_page(&self) -> Result<PathBuf> {
        let path = self.site.archive.fresh_page_folder()?.join("sessions.html");
        files::write(&path, assets::leading_to(&self.address()))?;
        Ok(path)
    }

    /// Serves until the process ends.
    pub fn run(self) -> Result<()> {
        let site = Arc::new(self.site);
        let watched = Arc::clone(&site);
        std::thread::spawn(move || watched.watcher.keep_up(&watched.archive));
        http::serve(self.listener, self.token, site).map_err(cannot_listen)
    }
}

fn cannot_listen(cause: std::io::Error) -> Error {
    Error::unavailable(
        format!("cannot listen on that port: {cause}"),
        "name another, or --port 0 for any free one",
    )
}
