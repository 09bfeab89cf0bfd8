//! A real PostgreSQL in a scratch folder, with a database `team` that `admin` owns.

use std::process::Command;

use super::*;

pub struct Postgres {
    server: Option<Running>,
    folder: tempfile::TempDir,
    pub port: u16,
}

/// The newest that Debian has installed.
fn path_of(program: &str) -> PathBuf {
    let versions = entries("/usr/lib/postgresql".as_ref());
    versions.last().unwrap().join("bin").join(program)
}

/// PostgreSQL refuses to run as root, which a test in CI is or seems to be.
fn as_a_user(program: &str) -> Command {
    let mut command = Command::new("/usr/bin/unshare");
    command.env_clear().current_dir("/");
    command.args(["--map-user=1", "--map-group=1"]);
    command.arg(path_of(program));
    command
}

impl Postgres {
    /// Every login is trusted, until `configure` says otherwise.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut initdb = as_a_user("initdb");
        initdb.args([
            "--no-sync",
            "--no-locale",
            "-E",
            "UTF8",
            "-U",
            "postgres",
            "-D",
        ]);
        Ran::of(initdb.arg(folder.path()), b"").ok();
        let mut postgres = Self {
            server: None,
            folder,
            port: free_address().port(),
        };
        postgres.run();
        // As on a hosted server, the administrator is no superuser.
        postgres
            .psql_in("postgres", "postgres", "CREATE ROLE admin LOGIN CREATEROLE")
            .ok();
        postgres
            .psql_in("postgres", "postgres", "CREATE DATABASE team OWNER admin")
            .ok();
        postgres
    }

    pub fn run(&mut self) {
        let mut server = as_a_user("postgres");
        server
            .arg("-D")
            .arg(self.folder.path())
            .arg("-k")
            .arg(self.folder.path());
        server.args(["-F", "-h", "127.0.0.1", "-p", &self.port.to_string()]);
        self.server = Some(Running::quietly(&mut server));
        eventually(|| match self.psql_in("postgres", "postgres", "SELECT 1") {
            Ran { code: 0, .. } => Ok(()),
            failed => Err(failed.err),
        });
    }

    /// Ends every connection at once, as a crash would.
    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            let mut kill = Command::new("/bin/sh");
            kill.args(["-c", &format!("kill -QUIT {}", server.0.id())]);
            Ran::of(&mut kill, b"").ok();
            server.0.wait().unwrap();
        }
    }

    pub fn data_folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self, login: &str) -> String {
        format!("postgresql://{login}@127.0.0.1:{}/team", self.port)
    }

    /// Comes through the socket, so that it works whatever the network's logins need.
    pub fn psql(&self, login: &str, sql: &str) -> Ran {
        self.psql_in("team", login, sql)
    }

    /// What the superuser gets for a query, with `|` between columns.
    #[track_caller]
    pub fn value(&self, sql: &str) -> String {
        self.psql("postgres", sql).ok().trim_end().into()
    }

    /// Every row of every table.
    pub fn dump(&self) -> String {
        Ran::of(
            self.client("pg_dump", "postgres")
                .args(["--data-only", "team"]),
            b"",
        )
        .ok()
    }

    pub fn psql_command(&self, database: &str, login: &str) -> Command {
        let mut psql = self.client("psql", login);
        psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1", database]);
        psql
    }

    fn psql_in(&self, database: &str, login: &str, sql: &str) -> Ran {
        Ran::of(&mut self.psql_command(database, login), sql.as_bytes())
    }

    fn client(&self, program: &str, login: &str) -> Command {
        let mut command = Command::new(path_of(program));
        command.env_clear().arg("-h").arg(self.folder.path());
        command.args(["-p", &self.port.to_string(), "-U", login]);
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}
