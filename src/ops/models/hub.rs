//! Requests to Hugging Face, or to the mirror that `HF_ENDPOINT` names.

use std::fmt::Display;
use std::io::Read;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::home::Environment;
use crate::http;

const USUAL_ENDPOINT: &str = "https://huggingface.co";
const PATIENCE: Duration = Duration::from_secs(60);
/// A download that is slower than this has stalled.
const FEWEST_BYTES_PER_SECOND: u64 = 30_000;

pub struct Hub {
    endpoint: String,
    client: ureq::Agent,
}

impl Hub {
    pub fn new(environment: &Environment) -> Result<Self> {
        let endpoint = environment.text("HF_ENDPOINT");
        let endpoint = endpoint.as_deref().unwrap_or(USUAL_ENDPOINT);
        if !endpoint.starts_with("http://") && !endpoint.starts_with("https://") {
            let problem = "HF_ENDPOINT must begin with http:// or https://";
            return Err(Error::invalid(problem, ""));
        }
        let proxy = http::proxy_for(endpoint, |name| environment.text(name))
            .map_err(|cause| failure("the proxy", cause))?;
        let settings = http::client_settings()
            .proxy(proxy)
            .timeout_connect(Some(PATIENCE));
        Ok(Self {
            endpoint: endpoint.trim_end_matches('/').into(),
            client: settings.build().new_agent(),
        })
    }

    /// The address of `path`, without any password that a mirror's has.
    pub fn shown_address(&self, path: &str) -> String {
        match (
            self.endpoint.split_once("://"),
            self.endpoint.rsplit_once('@'),
        ) {
            (Some((scheme, _)), Some((_, host))) => format!("{scheme}://{host}/{path}"),
            _ => format!("{}/{path}", self.endpoint),
        }
    }

    /// The body of the answer, up to `most_bytes`.
    pub fn get(&self, path: &str, most_bytes: u64) -> Result<impl Read + use<>> {
        let time = PATIENCE + Duration::from_secs(most_bytes / FEWEST_BYTES_PER_SECOND);
        let request = self.client.get(format!("{}/{path}", self.endpoint));
        let request = request.config().timeout_global(Some(time)).build();
        let address = self.shown_address(path);
        let response = request.call().map_err(|cause| failure(&address, cause))?;
        let status = response.status();
        match status.as_u16() {
            200 => Ok(response.into_body().into_reader().take(most_bytes)),
            401 | 403 | 404 => Err(Error::not_found(
                format!("{address}: {status}"),
                "check HF_ENDPOINT, and [meaning] model in config.toml; the model must be public",
            )),
            _ => Err(failure(&address, status)),
        }
    }
}

pub fn failure(what: &str, cause: impl Display) -> Error {
    Error::unavailable(
        format!("{what}: {cause}"),
        "try again, set HF_ENDPOINT to a mirror, or name a folder under [meaning] model in \
         config.toml",
    )
}
