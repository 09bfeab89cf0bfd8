//! Where a bucket is and who we are there, from AWS's variables and profile files.
//!
//! A variable wins over the credentials file, and that over the config file.

use std::collections::HashMap;
use std::path::Path;

use configparser::ini::Ini;
use rusty_s3::Credentials;

use crate::error::{Error, Result};
use crate::files;
use crate::home::Environment;

const DEFAULT_PROFILE: &str = "default";
const DEFAULT_REGION: &str = "us-east-1";
const ENDPOINT_VARIABLES: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];

pub struct Settings<'a> {
    environment: &'a Environment,
    profile_name: String,
    profile: HashMap<String, String>,
}

impl<'a> Settings<'a> {
    pub fn load(environment: &'a Environment) -> Result<Self> {
        let name = variable(environment, "AWS_PROFILE").unwrap_or(DEFAULT_PROFILE.into());
        let mut profile = HashMap::new();
        let config = read_file(environment, "AWS_CONFIG_FILE", "~/.aws/config")?;
        if name == DEFAULT_PROFILE {
            profile.extend(section(&config, DEFAULT_PROFILE));
        }
        profile.extend(section(&config, &format!("profile {name}")));
        let credentials = read_file(
            environment,
            "AWS_SHARED_CREDENTIALS_FILE",
            "~/.aws/credentials",
        )?;
        profile.extend(section(&credentials, &name));
        Ok(Self {
            environment,
            profile_name: name,
            profile,
        })
    }

    pub fn region(&self) -> Result<String> {
        let region = self.first_of(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region");
        let region = region.unwrap_or(DEFAULT_REGION.into());
        // It becomes part of a host's name.
        if !is_plain_name(&region) {
            return Err(Error::invalid(
                format!("{region:?} is no region"),
                "check AWS_REGION, and `region` in the AWS profile",
            ));
        }
        Ok(region)
    }

    /// It ends with a slash, so that a bucket's name is added to its path.
    pub fn endpoint(&self) -> Result<String> {
        if let Some(endpoint) = self.first_of(&ENDPOINT_VARIABLES, "endpoint_url") {
            return Ok(format!("{}/", endpoint.trim_end_matches('/')));
        }
        // Going to Amazon would send the sessions to a server that the user did not mean.
        if self.profile.contains_key("services") {
            return Err(Error::invalid(
                format!(
                    "the `services` of the AWS profile {:?} are not read",
                    self.profile_name
                ),
                "set AWS_ENDPOINT_URL, or `endpoint_url` in the profile itself",
            ));
        }
        Ok(format!("https://s3.{}.amazonaws.com/", self.region()?))
    }

    /// The parts of a key all come from one place.
    pub fn credentials(&self, address: &str) -> Result<Credentials> {
        let from_variables = credentials(|name| variable(self.environment, &name.to_uppercase()));
        let from_profile = || credentials(|name| self.profile.get(name).cloned());
        from_variables.or_else(from_profile).ok_or_else(|| {
            Error::invalid(
                format!("there are no credentials for {address}"),
                format!(
                    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put a key in the AWS \
                     profile {:?}",
                    self.profile_name
                ),
            )
        })
    }

    fn first_of(&self, variables: &[&str], profile_key: &str) -> Option<String> {
        let set = variables
            .iter()
            .find_map(|name| variable(self.environment, name));
        set.or_else(|| self.profile.get(profile_key).cloned())
    }
}

/// Whether a name can stand in a URL as it is, and mean nothing there but itself.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

/// Without the line end that comes with a value that was read from a file.
fn variable(environment: &Environment, name: &str) -> Option<String> {
    Some(environment.text(name)?.trim().to_owned())
}

fn credentials(value_of: impl Fn(&str) -> Option<String>) -> Option<Credentials> {
    let id = value_of("aws_access_key_id")?;
    let secret = value_of("aws_secret_access_key")?;
    Some(match value_of("aws_session_token") {
        Some(token) => Credentials::new_with_token(id, secret, token),
        None => Credentials::new(id, secret),
    })
}

/// A file that does not exist is empty.
fn read_file(environment: &Environment, variable: &str, default: &str) -> Result<Ini> {
    let path = environment.variable(variable).unwrap_or(default.into());
    let path = environment.resolve(Path::new(&path));
    let mut file = Ini::new_cs();
    // AWS's own tools take `#` and `;` in a value for part of it.
    file.set_inline_comment_symbols(Some(&[]));
    file.read(files::read_text(&path)?.unwrap_or_default())
        .map_err(|cause| {
            Error::invalid(format!("{}: {cause}", path.display()), "correct that line")
        })?;
    Ok(file)
}

fn section(file: &Ini, name: &str) -> HashMap<String, String> {
    let mut values = HashMap::new();
    for (key, value) in file.get_map_ref().get(name).into_iter().flatten() {
        if let Some(value) = value.as_ref().filter(|value| !value.is_empty()) {
            values.insert(key.to_lowercase(), value.clone());
        }
    }
    values
}
