//! A team's archive, on a real PostgreSQL.

mod connecting;
mod identity;
mod pushing;
mod reading;
mod sharing;

use crate::support::*;

struct Team {
    postgres: Postgres,
}

impl Team {
    fn new() -> Self {
        let postgres = Postgres::start();
        Sandbox::new().ok(&["team", "init", &postgres.url("admin")]);
        Self { postgres }
    }

    /// A member whose project is a clone of the team's repository.
    fn member(&self, login: &str) -> Sandbox {
        let role = format!("CREATE ROLE {login} LOGIN IN ROLE sessions_member");
        self.postgres.psql("admin", &role).ok();
        self.machine_of(login)
    }

    fn machine_of(&self, login: &str) -> Sandbox {
        let mut sandbox = Sandbox::new();
        sandbox.set("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin")));
        let clone = "git init -q . && git remote add origin git@example.com:acme/shop.git";
        sandbox.shell(clone).ok();
        sandbox.ok(&["team", "join", &self.postgres.url(login)]);
        sandbox
    }

    fn texts(&self, author: &str) -> String {
        self.postgres.value(&format!(
            "SELECT string_agg(text, ',' ORDER BY session, number) FROM sessions.messages WHERE author = '{author}'"
        ))
    }
}

/// Shares the sandbox's project, and says what the push did.
#[track_caller]
fn publish(sandbox: &Sandbox) -> Value {
    sandbox.ok(&["team", "share", ".", "--yes"]);
    push(sandbox)
}

#[track_caller]
fn push(sandbox: &Sandbox) -> Value {
    sandbox.first_json(&["team", "push"])
}

fn titles(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let sessions = sandbox.json(arguments);
    field(&sessions, "title")
        .into_iter()
        .map(String::from)
        .collect()
}
