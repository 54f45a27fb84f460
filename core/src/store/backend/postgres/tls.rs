//! Sets up TLS as libpq would for its `sslmode`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::der::{Decode, Encode};

use super::settings::{Settings, unusable, user_file};
use crate::fs::named;
use crate::store::refusals::unavailable;
use crate::{Error, Result};

/// The modes to try with each host, and the connector.
pub(super) fn set_up(settings: &mut Settings) -> Result<(&'static [SslMode], MakeRustlsConnect)> {
    let (modes, verifier) =
        modes_and_verifier(settings.take("sslmode").as_deref(), settings.take("sslrootcert").as_deref())?;
    let versions = match settings.take("ssl_min_protocol_version") {
        Some(minimum) if minimum.eq_ignore_ascii_case("TLSv1.3") => &[&rustls::version::TLS13],
        _ => rustls::DEFAULT_VERSIONS,
    };
    let builder = ClientConfig::builder_with_provider(Arc::new(crypto())).with_protocol_versions(versions);
    let builder =
        builder.map_err(unavailable)?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let files = ["sslcert", "sslkey"].map(|key| settings.take(key).map(PathBuf::from));
    // As in libpq, a missing certificate file means no client certificate.
    let is_named = files[0].as_ref().is_some_and(|file| file.exists()) && modes != [SslMode::Disable];
    let mut tls = match identity(files) {
        // Unlike `with_client_auth_cert`, this accepts the version 1 certificates of `openssl x509 -req`.
        Ok(leaf) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(leaf))),
        Err(error) if is_named => return Err(error),
        Err(_) => builder.with_no_client_auth(),
    };
    tls.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok((modes, MakeRustlsConnect::new(tls)))
}

fn identity([certificate, key]: [Option<PathBuf>; 2]) -> Result<CertifiedKey> {
    let default_file = |name| user_file(&format!(".postgresql/{name}"), name).unwrap_or_default();
    let certificate = certificate.unwrap_or_else(|| default_file("postgresql.crt"));
    let key = key.unwrap_or_else(|| default_file("postgresql.key"));
    let chain = certificates(&certificate).map_err(|error| {
        unusable(format_args!("`sslcert` {} cannot be read: {error}", named(&certificate)))
    })?;
    let unreadable = |error: &dyn std::error::Error| {
        unusable(format_args!(
            "`sslkey` {} cannot be read: {error}. It must be PEM, without a passphrase",
            named(&key)
        ))
    };
    let secret = PrivateKeyDer::from_pem_file(&key).map_err(|error| unreadable(&error))?;
    Ok(CertifiedKey::new(
        chain,
        crypto().key_provider.load_private_key(secret).map_err(|error| unreadable(&error))?,
    ))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, rustls::pki_types::pem::Error> {
    let all: Vec<_> = CertificateDer::pem_file_iter(path)?.collect::<Result<_, _>>()?;
    if all.is_empty() { Err(rustls::pki_types::pem::Error::NoItemsFound) } else { Ok(all) }
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds everywhere with a C compiler alone"
)]
fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn modes_and_verifier(mode: Option<&str>, root_file: Option<&str>) -> Result<(&'static [SslMode], Verifier)> {
    let is_system = root_file == Some("system");
    let mode = mode.unwrap_or(if is_system { "verify-full" } else { "prefer" });
    let modes: &[_] = match mode {
        _ if is_system && mode != "verify-full" => {
            return Err(Error::invalid("`sslrootcert=system` needs `sslmode=verify-full`."));
        }
        "disable" => &[SslMode::Disable],
        "allow" => &[SslMode::Disable, SslMode::Require],
        "prefer" => &[SslMode::Prefer],
        // `no-verify` is node-postgres's word.
        "require" | "no-verify" | "verify-ca" | "verify-full" => &[SslMode::Require],
        _ => {
            return Err(unusable(
                "`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full",
            ));
        }
    };
    let path = root_file
        .map(PathBuf::from)
        .or_else(|| user_file(".postgresql/root.crt", "root.crt"))
        .unwrap_or_default();
    // As in libpq, a root file that exists is used in every mode.
    let certificates = if is_system {
        Some(rustls_native_certs::load_native_certs().certs)
    } else if mode.starts_with("verify") || !matches!(mode, "disable" | "no-verify") && path.exists() {
        Some(certificates(&path).map_err(|error| Error::invalid(format!("Cannot read the root certificates in {}: {error}. Set `sslrootcert` to a file, or to `system`.", named(&path))))?)
    } else {
        None
    };
    let roots = certificates.map(|certificates: Vec<_>| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        roots
    });
    let algorithms = crypto().signature_verification_algorithms;
    Ok((modes, Verifier { roots, checks_name: mode == "verify-full", algorithms }))
}

/// Checks as much of the server's certificate as the mode asks for.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(leaf)?;
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.checks_name {
                verify_server_name(&certificate, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        // rustls would refuse a version 1 certificate here, even in a mode that does not verify it.
        let key = x509_cert::Certificate::from_der(certificate)
            .and_then(|parsed| parsed.tbs_certificate.subject_public_key_info.to_der())
            .map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
