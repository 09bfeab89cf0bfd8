//! The one way that an HTTP client is made.

use std::sync::Arc;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// Settings that trust the system's certificates, and leave an error status for the caller to read.
pub fn client_settings() -> ConfigBuilder<AgentScope> {
    #[expect(
        deprecated,
        reason = "the provider that replaces it takes minutes to compile"
    )]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(cryptography)
        .build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .http_status_as_error(false)
}
