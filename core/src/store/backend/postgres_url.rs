//! Reads a `postgresql://` URL, and sets up TLS as libpq would for its `sslmode`.

use std::path::PathBuf;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, LoadBalanceHosts, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::fs::named;
use crate::store::refusals::unavailable;
use crate::text::quote::quote;
use crate::{Error, Result};

pub(crate) struct Target {
    /// One for each host, since TLS is for TCP alone and a `Config` has one mode for all its hosts.
    hosts: Vec<Config>,
    pub(super) tls: MakeRustlsConnect,
    /// Rebuilt from the parts that are no secret.
    pub(super) location: String,
}

impl Target {
    pub(super) fn hosts_in_turn(&self) -> Vec<&Config> {
        let mut hosts: Vec<_> = self.hosts.iter().collect();
        if hosts[0].get_load_balance_hosts() == LoadBalanceHosts::Random {
            fastrand::shuffle(&mut hosts);
        }
        hosts
    }
}

pub(super) fn parse(url: &str) -> Result<Target> {
    // A password may hold `?`, so the query starts after the credentials.
    let credentials_end =
        url.find('@').filter(|&at| !url[..at].contains('=') || !url[..at].contains('?')).unwrap_or(0);
    let (base, query) = url[credentials_end..]
        .find('?')
        .map_or((url, ""), |at| (&url[..credentials_end + at], &url[credentials_end + at + 1..]));
    if base.matches('@').count() > 1 {
        return Err(Error::invalid(
            "The PostgreSQL URL has more than one `@`. Write `@` in a password as %40.",
        ));
    }
    let from_environment = |name| std::env::var(name).ok();
    let (mut mode, mut roots) = (from_environment("PGSSLMODE"), from_environment("PGSSLROOTCERT"));
    let (mut addressing, mut others) = (Vec::new(), Vec::new());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        match pair.split_once('=').map(|(key, value)| (decoded(key), value)) {
            Some((key, value)) if key == "sslmode" => mode = Some(decoded(value)),
            Some((key, value)) if key == "sslrootcert" => roots = Some(decoded(value)),
            Some((key, _)) if ["host", "hostaddr", "port"].contains(&&*key) => addressing.push(pair),
            _ => others.push(pair),
        }
    }
    let all = read(base, &[&addressing[..], &others].concat())?;
    let hosts_start = base.find('@').map_or_else(|| base.find("//").unwrap_or(0) + 2, |at| at + 1);
    let path = base[hosts_start..].find('/').map_or("", |at| &base[hosts_start + at..]);
    let mut shared = read(&[&base[..hosts_start], path].concat(), &others)?;
    if let Some(password) = from_environment("PGPASSWORD").filter(|_| shared.get_password().is_none()) {
        shared.password(password);
    }
    let (mode, verifier) = security(mode.as_deref(), roots.as_deref())?;
    let hosts = for_each_host(&all, shared.ssl_mode(mode))?;
    let builder = ClientConfig::builder_with_provider(Arc::new(crypto()));
    let builder = builder.with_safe_default_protocol_versions().map_err(unavailable)?;
    let mut tls =
        builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth();
    tls.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(Target { location: describe(&all), hosts, tls: MakeRustlsConnect::new(tls) })
}

/// The parser names the option that it rejects, never its value.
fn read(base: &str, options: &[&str]) -> Result<Config> {
    format!("{base}?{}", options.join("&").replace('@', "%40")).parse().map_err(
        |error: tokio_postgres::Error| {
            let cause = std::error::Error::source(&error).map(ToString::to_string).unwrap_or_default();
            Error::invalid(format!("The PostgreSQL URL cannot be used: {cause}."))
        },
    )
}

/// `shared`, which names no host, once with each host of `all`.
fn for_each_host(all: &Config, shared: &Config) -> Result<Vec<Config>> {
    let (names, addresses, ports) = (all.get_hosts(), all.get_hostaddrs(), all.get_ports());
    let count = names.len().max(addresses.len());
    if count == 0 {
        return Err(Error::invalid(
            "The PostgreSQL URL names no host. Write postgresql://user@host/database.",
        ));
    } else if [names.len(), addresses.len()].iter().any(|given| ![0, count].contains(given))
        || ![0, 1, count].contains(&ports.len())
    {
        return Err(Error::invalid(
            "The PostgreSQL URL needs as many ports, and as many of `hostaddr`, as hosts.",
        ));
    }
    let one = |index: usize| {
        let mut config = shared.clone();
        config.port(ports.get(index).or(ports.first()).copied().unwrap_or(5432));
        match (names.get(index), addresses.get(index)) {
            (Some(Host::Tcp(name)), None) => config.host(name),
            (Some(Host::Tcp(name)), Some(&address)) => config.host(name).hostaddr(address),
            // An address is reached over TCP, whatever stands beside it.
            (_, Some(&address)) => config.host(address.to_string()).hostaddr(address),
            #[cfg(unix)]
            (Some(Host::Unix(folder)), None) => config.host_path(folder).ssl_mode(SslMode::Disable),
            (None, None) => &mut config,
        };
        config
    };
    Ok((0..count).map(one).collect())
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds everywhere with a C compiler alone"
)]
fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn describe(config: &Config) -> String {
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(name)) => name,
        _ => "",
    };
    let user = config.get_user().map(|user| format!("{user}@")).unwrap_or_default();
    let port = config.get_ports().first().map(|port| format!(":{port}")).unwrap_or_default();
    format!("postgresql://{user}{host}{port}/{}", config.get_dbname().unwrap_or_default())
}

fn security(mode: Option<&str>, root_file: Option<&str>) -> Result<(SslMode, Verifier)> {
    let is_system = root_file == Some("system");
    let mode = mode.unwrap_or(if is_system { "verify-full" } else { "prefer" });
    let negotiation = match mode {
        _ if is_system && mode != "verify-full" => {
            return Err(Error::invalid("`sslrootcert=system` needs `sslmode=verify-full`."));
        }
        "disable" => SslMode::Disable,
        "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => {
            return Err(Error::invalid(format!(
                "`sslmode` {} is not supported. Use disable, prefer, require, verify-ca or verify-full.",
                quote(mode)
            )));
        }
    };
    let path = root_file
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".postgresql/root.crt")))
        .unwrap_or_default();
    // As in libpq, a root file that exists is used in every mode.
    let certificates = if is_system {
        Some(rustls_native_certs::load_native_certs().certs)
    } else if mode.starts_with("verify") || mode != "disable" && path.exists() {
        let read = CertificateDer::pem_file_iter(&path).and_then(Iterator::collect);
        Some(read.map_err(|error| Error::invalid(format!("Cannot read the root certificates in {}: {error}. Set `sslrootcert` to a file, or to `system`.", named(&path))))?)
    } else {
        None
    };
    let roots = certificates.map(|certificates: Vec<_>| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        roots
    });
    let algorithms = crypto().signature_verification_algorithms;
    Ok((negotiation, Verifier { roots, checks_name: mode == "verify-full", algorithms }))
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
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(own)?;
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
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
