//! The server's tables, and their versions.

use super::server::{Server, Value};
use crate::error::{Error, Result};

/// A released one is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/0001_team.sql")];
/// As `server_version_num` gives it. Views can run as their caller from this one on.
const OLDEST_SERVER: i32 = 150_000;

/// What must be there before a version can be read or noted.
const FOUNDATION: &str = "
    SELECT pg_advisory_xact_lock(hashtext('sessions migrations'));
    DO $$ BEGIN
        IF to_regrole('sessions_member') IS NULL THEN CREATE ROLE sessions_member NOLOGIN; END IF;
    END $$;
    CREATE SCHEMA IF NOT EXISTS sessions;
    CREATE TABLE IF NOT EXISTS sessions.versions (version integer PRIMARY KEY)";

impl Server {
    /// Makes or upgrades the tables, which then belong to this login. Returns whether anything was done.
    pub fn migrate(&self) -> Result<bool> {
        let sql = "SELECT current_setting('server_version_num')::integer,
            current_setting('server_encoding') = 'UTF8',
            NOT rolsuper AND coalesce(pg_has_role(to_regrole('sessions_member'), 'USAGE'), false)
            FROM pg_roles WHERE rolname = session_user";
        for row in self.rows(sql, &[])? {
            if row.get::<i32>(0)? < OLDEST_SERVER || !row.get::<bool>(1)? {
                let needed = "the server must be PostgreSQL 15 or later, and the database in UTF8";
                return Err(Error::invalid(needed, ""));
            }
            if row.get(2)? {
                return Err(Error::invalid(
                    "this login is a member, and would own the tables of all",
                    "use an administrator's login that is no member",
                ));
            }
        }
        self.write(|| {
            self.run(FOUNDATION)?;
            let found = self.version()?;
            for (version, migration) in (1..).zip(MIGRATIONS).skip(found) {
                self.run(migration)?;
                let sql = "INSERT INTO sessions.versions VALUES ($1)";
                self.rows(sql, &[Value::Number(version)])?;
            }
            Ok(found < MIGRATIONS.len())
        })
    }

    /// Refuses a database whose tables are not those of this release.
    pub fn check_version(&self) -> Result<()> {
        match self.version()? {
            found if found == MIGRATIONS.len() => Ok(()),
            found => Err(Error::unavailable(
                match found {
                    0 => "the team's database is not prepared",
                    _ => "the team's database was prepared by an older release",
                },
                "have its administrator run `sessions team init URL`",
            )),
        }
    }

    /// True if this login could get round row security, or empty the tables.
    pub fn is_administrator(&self) -> Result<bool> {
        let sql = "SELECT FROM pg_roles WHERE rolname = session_user
            AND (rolbypassrls OR has_table_privilege('sessions.message_rows', 'TRUNCATE'))";
        Ok(!self.rows(sql, &[])?.is_empty())
    }

    /// 0 for a database without our tables. One that is too new is an error.
    fn version(&self) -> Result<usize> {
        let sql = "SELECT FROM pg_tables WHERE (schemaname, tablename) = ('sessions', 'versions')";
        if self.rows(sql, &[])?.is_empty() {
            return Ok(0);
        }
        let found = self.rows("SELECT FROM sessions.versions", &[])?.len();
        if found > MIGRATIONS.len() {
            let known = MIGRATIONS.len();
            return Err(Error::unavailable(
                format!("the team's database has version {found}, and this release knows {known}"),
                "upgrade sessions",
            ));
        }
        Ok(found)
    }
}
