//! The one way that an HTTP client is made.

use std::net::IpAddr;
use std::sync::Arc;

use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Proxy, ProxyProtocol};

#[expect(
    deprecated,
    reason = "the provider that replaces it takes minutes to compile"
)]
pub fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Settings that trust the system's certificates, and leave an error status for the caller to read.
pub fn client_settings() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(cryptography()))
        .build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .http_status_as_error(false)
}

/// The proxy that the usual variables name for `url`.
///
/// ureq's own choice ignores the scheme, and would send a request for this machine to the proxy.
pub fn proxy_for(
    url: &str,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, ureq::Error> {
    let in_either_case = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
    let Ok(url) = url.parse::<Uri>() else {
        return Ok(None);
    };
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    let host = host.to_lowercase();
    let exceptions = in_either_case("no_proxy")
        .unwrap_or_default()
        .to_lowercase();
    if is_loopback(&host) || exceptions.split(',').any(|entry| covers(entry, &host)) {
        return Ok(None);
    }
    let scheme = url.scheme_str().unwrap_or_default();
    let named = in_either_case(&format!("{scheme}_proxy")).or_else(|| in_either_case("all_proxy"));
    let proxy = named.map(|address| Proxy::new(&address)).transpose()?;
    // ureq is built without SOCKS, and panics if it is given such a proxy.
    Ok(
        proxy
            .filter(|proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https)),
    )
}

fn is_loopback(host: &str) -> bool {
    match host.parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => covers("localhost", host),
    }
}

/// Whether an entry of `no_proxy` names the host, or a domain that it is in.
fn covers(entry: &str, host: &str) -> bool {
    let domain = entry.trim().trim_start_matches(['*', '.']);
    entry.trim() == "*" || host == domain || host.ends_with(&format!(".{domain}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_host(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| {
            let found = variables.iter().find(|(known, _)| *known == name);
            found.map(|(_, value)| (*value).to_owned())
        };
        let proxy = proxy_for(url, variable).unwrap();
        proxy.map(|proxy| proxy.host().to_owned())
    }

    #[test]
    fn a_proxy_is_chosen_by_scheme_and_never_for_this_machine_or_an_exception() {
        let variables = [
            ("HTTPS_PROXY", "http://proxy.test:3128"),
            ("no_proxy", "other.test, .corp.test"),
        ];
        for url in ["https://api.test/v1", "https://notcorp.test"] {
            assert_eq!(proxy_host(url, &variables).unwrap(), "proxy.test");
        }
        for url in [
            "http://api.test",
            "https://localhost:8080",
            "https://127.0.0.1",
            "https://[::1]:8080",
            "https://other.test",
            "https://llm.CORP.test",
        ] {
            assert_eq!(proxy_host(url, &variables), None, "{url}");
        }
        let socks = [("ALL_PROXY", "socks5://proxy.test")];
        assert_eq!(proxy_host("https://api.test", &socks), None);
    }
}
