//! Where the server is and who logs in, from a URL, the `PG…` variables and the password file, as
//! `psql` takes them. The driver reads a URL, but none of the rest.

use std::net::IpAddr;
use std::path::PathBuf;

use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::password_file;
use crate::error::{Error, Result};

const USUAL_PORT: u16 = 5432;
const SCHEMES: [&str; 2] = ["postgres", "postgresql"];

pub struct Address {
    pub(super) config: Config,
    /// A file with the authorities to trust, in place of the system's.
    pub(super) root_certificates: Option<PathBuf>,
    /// The URL as it may be stored and shown: without a password.
    pub url: String,
    pub had_password: bool,
}

impl Address {
    pub fn parse(
        typed: &str,
        variable: &dyn Fn(&str) -> Option<String>,
        user_home: Option<PathBuf>,
    ) -> Result<Self> {
        let url = Url::parse(typed.trim())?;
        let setting = |name, fallback| url.parameter(name).or_else(|| variable(fallback));
        let mut config: Config =
            url.for_driver()
                .parse()
                .map_err(|cause: tokio_postgres::Error| {
                    let reason = std::error::Error::source(&cause).map(ToString::to_string);
                    wrong_url(&reason.unwrap_or(cause.to_string()))
                })?;
        let had_password = config.get_password().is_some();
        complete(&mut config, variable)?;
        if !had_password {
            let file = variable("PGPASSFILE").map(PathBuf::from);
            let file = file.or_else(|| password_file::usual(variable, user_home.as_deref()));
            let password = match (variable("PGPASSWORD"), file) {
                (Some(password), _) => Some(password),
                (None, Some(file)) => password_file::look_up(&file, &login_of(&config))?,
                (None, None) => None,
            };
            if let Some(password) = password {
                config.password(password);
            }
        }
        let mode = tls_mode(setting("sslmode", "PGSSLMODE").as_deref(), &config)?;
        config.ssl_mode(mode);

        let usual = user_home.map(|home| home.join(".postgresql/root.crt"));
        let root_certificates = match setting("sslrootcert", "PGSSLROOTCERT") {
            Some(name) if name == "system" => None,
            Some(path) => Some(path.into()),
            None => usual.filter(|path| path.is_file()),
        };
        Ok(Self {
            config,
            root_certificates,
            url: url.without_password(),
            had_password,
        })
    }

    /// The role that is asked for. A pooler may map it to another.
    pub fn user(&self) -> &str {
        self.config.get_user().unwrap_or_default()
    }
}

/// A URL in its parts. It may name several hosts, which a general parser would refuse.
struct Url<'a> {
    scheme: &'a str,
    user_and_password: Option<&'a str>,
    hosts_and_database: &'a str,
    parameters: Vec<(String, String)>,
}

impl<'a> Url<'a> {
    fn parse(typed: &'a str) -> Result<Self> {
        let (scheme, rest) = typed.split_once("://").unwrap_or_default();
        let known = SCHEMES
            .iter()
            .find(|known| known.eq_ignore_ascii_case(scheme));
        let scheme = known.ok_or_else(|| wrong_url("it does not begin with postgresql://"))?;
        let (user_and_password, rest) = match rest.split_once('@') {
            Some((before, after)) => (Some(before), after),
            None => (None, rest),
        };
        // Where it is unclear what the password is, part of it might be stored.
        if rest.contains('@') || user_and_password.is_some_and(|both| both.contains(['/', '?'])) {
            return Err(wrong_url(
                "in a name or a password, write @ as %40, / as %2F and ? as %3F",
            ));
        }
        let (hosts_and_database, query) = rest.split_once('?').unwrap_or((rest, ""));
        let parameters = query.split('&').filter(|pair| !pair.is_empty());
        let parameters = parameters.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        Ok(Self {
            scheme,
            user_and_password,
            hosts_and_database,
            parameters: parameters
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        })
    }

    fn parameter(&self, name: &str) -> Option<String> {
        let (_, value) = self.parameters.iter().rfind(|(known, _)| known == name)?;
        Some(
            percent_encoding::percent_decode_str(value)
                .decode_utf8_lossy()
                .into(),
        )
    }

    fn for_driver(&self) -> String {
        self.written(self.user_and_password, &["sslmode", "sslrootcert"])
    }

    fn without_password(&self) -> String {
        let user = self
            .user_and_password
            .and_then(|both| both.split(':').next());
        self.written(user, &["password"])
    }

    fn written(&self, login: Option<&str>, left_out: &[&str]) -> String {
        let login = login.map(|login| format!("{login}@")).unwrap_or_default();
        let mut url = format!("{}://{login}{}", self.scheme, self.hosts_and_database);
        let mut separator = '?';
        for (name, value) in &self.parameters {
            if !left_out.contains(&name.as_str()) {
                url += &format!("{separator}{name}={value}");
                separator = '&';
            }
        }
        url
    }
}

fn wrong_url(reason: &str) -> Error {
    Error::invalid(
        format!("that is no PostgreSQL URL: {reason}"),
        "one looks like postgresql://USER@HOST/DATABASE",
    )
}

/// Fills in what the URL leaves open. The driver sets a port of its own for a host without one.
fn complete(config: &mut Config, variable: &dyn Fn(&str) -> Option<String>) -> Result<()> {
    if config.get_hosts().is_empty() {
        config.host(variable("PGHOST").unwrap_or("localhost".into()));
    }
    if config.get_ports().is_empty()
        && let Some(port) = variable("PGPORT")
    {
        let is_wrong = |_| Error::invalid(format!("PGPORT is \"{port}\", which is no port"), "");
        config.port(port.parse().map_err(is_wrong)?);
    }
    if config.get_user().is_none() {
        let user = ["PGUSER", "USER", "LOGNAME", "USERNAME"]
            .into_iter()
            .find_map(variable);
        config.user(user.ok_or_else(|| wrong_url("it names no user"))?);
    }
    if config.get_dbname().is_none() {
        let user = config.get_user().unwrap_or_default().to_owned();
        config.dbname(variable("PGDATABASE").unwrap_or(user));
    }
    if config.get_application_name().is_none() {
        config.application_name("sessions");
    }
    Ok(())
}

/// Host, port, database and user, as the password file has them.
fn login_of(config: &Config) -> [String; 4] {
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(name)) => name,
        _ => "localhost",
    };
    [
        host.into(),
        config
            .get_ports()
            .first()
            .unwrap_or(&USUAL_PORT)
            .to_string(),
        config.get_dbname().unwrap_or_default().into(),
        config.get_user().unwrap_or_default().into(),
    ]
}

/// TLS is always verified, and never given up for plain text unasked. Only this machine needs none.
fn tls_mode(asked: Option<&str>, config: &Config) -> Result<SslMode> {
    let is_this_machine = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost"
                || name
                    .parse()
                    .is_ok_and(|address: IpAddr| address.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    let is_local = config.get_hosts().iter().all(is_this_machine)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
    match asked.map(str::to_lowercase).as_deref() {
        Some("disable") => Ok(SslMode::Disable),
        None | Some("allow" | "prefer") if is_local => Ok(SslMode::Disable),
        None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => {
            Ok(SslMode::Require)
        }
        Some(other) => Err(wrong_url(&format!("there is no sslmode \"{other}\""))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str, variables: &[(&str, &str)]) -> Result<Address> {
        let variable = |name: &str| {
            let found = variables.iter().find(|(known, _)| *known == name);
            found.map(|(_, value)| (*value).to_owned())
        };
        Address::parse(url, &variable, None)
    }

    #[test]
    fn a_password_is_used_but_never_kept() {
        for url in [
            "postgresql://jo:s3%2Fcret@db.test/team?sslmode=verify-full",
            " PostgreSQL://jo@db.test/team?password=s3%2Fcret&sslmode=verify-full\n",
        ] {
            let address = parse(url, &[]).unwrap();
            assert_eq!(address.config.get_password(), Some(&b"s3/cret"[..]));
            assert_eq!(
                address.url,
                "postgresql://jo@db.test/team?sslmode=verify-full"
            );
        }
        for rest in [
            "jo:s3@cret@db.test",
            "jo:s/3?cret@db.test",
            "db.test/team?password=s3@cret",
        ] {
            let refusal = parse(&format!("postgresql://{rest}"), &[]).err().unwrap();
            assert!(!refusal.with_hint().contains("cret"));
        }
    }

    #[test]
    fn variables_fill_in_what_the_url_leaves_open() {
        let variables = [("PGHOST", "db.test"), ("PGPORT", "6543"), ("PGUSER", "jo")];
        let login = |url| login_of(&parse(url, &variables).unwrap().config).join(" ");
        assert_eq!(login("postgresql://"), "db.test 6543 jo jo");
        assert_eq!(
            login("postgres://al@other.test:1/team"),
            "other.test 1 team al"
        );
    }

    #[test]
    fn another_machine_is_reached_by_tls_unless_that_is_turned_off() {
        for (rest, mode) in [
            ("db.test/team", SslMode::Require),
            ("db.test/team?sslmode=prefer", SslMode::Require),
            ("localhost,db.test/team", SslMode::Require),
            ("db.test/team?sslmode=disable", SslMode::Disable),
            ("127.0.0.1/team", SslMode::Disable),
            ("localhost/team?sslmode=require", SslMode::Require),
        ] {
            let address = parse(&format!("postgresql://jo@{rest}"), &[]).unwrap();
            assert_eq!(address.config.get_ssl_mode(), mode, "{rest}");
        }
    }
}
