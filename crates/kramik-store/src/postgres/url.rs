//! Reads a `postgres://` URL, with the meanings that libpq gives to its TLS parameters.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;
use url::Url;

const DEFAULT_POOL_SIZE: usize = 8;
const LARGEST_POOL: usize = 256;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const TCP_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct PostgresUrl {
    pub(super) config: postgres::Config,
    pub(super) tls: MakeRustlsConnect,
    pub(super) pool_size: usize,
    /// The URL less its password and parameters.
    shown: String,
}

impl PostgresUrl {
    /// `password` is used if the URL has none. A relative `sslrootcert` is looked for in `folder`.
    /// The error names the cause, and never quotes the URL.
    pub fn parse(text: &str, password: Option<&str>, folder: &Path) -> Result<Self, String> {
        let (base, query) = text.split_once('?').unwrap_or((text, ""));
        let (mut mode, mut roots, mut pool_size) = (None, None, DEFAULT_POOL_SIZE);
        let mut passed_on = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) =
                url::form_urlencoded::parse(pair.as_bytes()).next().unwrap_or_default();
            match &*key {
                "sslmode" => mode = Some(value.into_owned()),
                "sslrootcert" => roots = Some(value.into_owned()),
                "pool_size" => {
                    pool_size = (value.parse().ok())
                        .filter(|size| (1..=LARGEST_POOL).contains(size))
                        .ok_or(format!("pool_size must be from 1 to {LARGEST_POOL}"))?;
                }
                _ => passed_on.push(pair),
            }
        }
        let mut config: postgres::Config = format!("{base}?{}", passed_on.join("&"))
            .parse()
            .map_err(|error| super::errors::describe(&error))?;
        let trusts_system = roots.take_if(|name| name == "system").is_some();
        let roots = roots.map(|name| folder.join(name));
        let mode = mode.as_deref().unwrap_or(if trusts_system { "verify-full" } else { "prefer" });
        let (ssl_mode, verifies) = match mode {
            "disable" | "allow" | "prefer" | "require" if trusts_system => {
                return Err(format!("sslrootcert=system needs sslmode=verify-full, not {mode}"));
            }
            "disable" => (SslMode::Disable, false),
            "allow" | "prefer" => (SslMode::Prefer, false),
            "require" => (SslMode::Require, roots.is_some()),
            "verify-ca" | "verify-full" => (SslMode::Require, true),
            _ => return Err("sslmode must be disable, prefer, require or verify-full".into()),
        };
        if let (None, Some(password)) = (config.get_password(), password) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("kramik");
        }
        config
            .connect_timeout(config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT))
            .ssl_mode(ssl_mode)
            .tcp_user_timeout(TCP_TIMEOUT)
            .keepalives_idle(TCP_TIMEOUT);
        let tls = tls(verifies, roots.as_deref()).map_err(|error| format!("TLS: {error}"))?;
        Ok(Self { config, tls: MakeRustlsConnect::new(tls), pool_size, shown: shown(base) })
    }
}

fn shown(base: &str) -> String {
    let without_password = |mut url: Url| url.set_password(None).ok().map(|()| url.into());
    Url::parse(base).ok().and_then(without_password).unwrap_or_else(|| "postgres://…".into())
}

fn tls(verifies: bool, roots: Option<&Path>) -> Result<ClientConfig, Box<dyn std::error::Error>> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster")]
    let provider = Arc::new(crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?;
    let builder = match (verifies, roots) {
        (false, _) => {
            builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyCertificate(provider)))
        }
        (true, None) => builder.with_platform_verifier()?,
        (true, Some(path)) => {
            let unreadable = |error| format!("cannot read {}: {error}", path.display());
            let mut store = RootCertStore::empty();
            for certificate in CertificateDer::pem_file_iter(path).map_err(unreadable)? {
                store.add(certificate.map_err(unreadable)?)?;
            }
            builder.with_root_certificates(store)
        }
    };
    Ok(builder.with_no_client_auth())
}

/// Accepts any server's certificate. That gives encryption without authentication,
/// which is all that `prefer` and `require` promise.
#[derive(Debug)]
struct AnyCertificate(Arc<CryptoProvider>);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.0.signature_verification_algorithms;
        crypto::verify_tls12_signature(message, certificate, signed, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.0.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, certificate, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[test]
fn a_url_is_shown_and_refused_without_its_password() {
    let parse = |text| PostgresUrl::parse(text, None, Path::new(""));
    let url = parse("postgres://kramik:hunter2@db:5432/shop?sslmode=require&pool_size=3").unwrap();
    assert_eq!((url.to_string().as_str(), url.pool_size), ("postgres://kramik@db:5432/shop", 3));
    for (bad, cause) in [
        ("postgres://k:hunter2@db/shop?sslmode=maybe", "sslmode"),
        ("postgres://k:hunter2@db/shop?colour=red", "colour"),
        ("postgres://k:hunter2@db/shop?sslmode=verify-full&sslrootcert=no.pem", "no.pem"),
        (
            "postgres://k:hunter2@db/shop?sslmode=require&sslrootcert=system",
            "needs sslmode=verify-full",
        ),
    ] {
        let refusal = parse(bad).unwrap_err();
        assert!(refusal.contains(cause) && !refusal.contains("hunter2"), "{refusal}");
    }
}

#[test]
fn trusting_the_systems_authorities_rules_out_a_plain_connection() {
    let url = PostgresUrl::parse("postgres://db/shop?sslrootcert=system", None, Path::new(""));
    assert_eq!(url.unwrap().config.get_ssl_mode(), SslMode::Require);
}
