//! TLS that checks the server's certificate and its name.

use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Error, Result};

/// Trusts the authorities in a file, or without one, the system's.
pub fn connector(root_certificates: Option<&Path>) -> Result<MakeRustlsConnect> {
    let unusable = |cause: rustls::Error| {
        let hint = "name the server's authority with sslrootcert";
        Error::unavailable(format!("TLS cannot be set up: {cause}"), hint)
    };
    let builder = ClientConfig::builder_with_provider(Arc::new(crate::http::cryptography()))
        .with_safe_default_protocol_versions()
        .map_err(unusable)?;
    let builder = match root_certificates {
        Some(path) => builder.with_root_certificates(roots_in(path)?),
        None => builder.with_platform_verifier().map_err(unusable)?,
    };
    Ok(MakeRustlsConnect::new(builder.with_no_client_auth()))
}

fn roots_in(path: &Path) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    if let Ok(certificates) = CertificateDer::pem_file_iter(path) {
        roots.add_parsable_certificates(certificates.flatten());
    }
    if roots.is_empty() {
        let problem = format!("no certificate can be read from {}", path.display());
        return Err(Error::invalid(problem, "sslrootcert names a PEM file"));
    }
    Ok(roots)
}
