//! Gets and renews the server's own certificate by ACME, and keeps it in the database.
//!
//! The challenge is TLS-ALPN-01, so the one port that serves HTTPS is all that must be open.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures_util::StreamExt;
use kramik_core::job::Alert;
use kramik_engine::Engine;
use kramik_store::StoreError;
use rustls::{ClientConfig, ServerConfig};
use rustls_acme::acme::ACME_TLS_ALPN_NAME;
use rustls_acme::{AccountCache, AcmeConfig, AcmeState, CertCache, EventError, EventOk};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio_util::sync::CancellationToken;

/// The waits after failed orders, the last one repeated. Let's Encrypt allows five failed
/// validations an hour, but a refused nonce is worth trying again at once.
const RETRY_WAITS_SECONDS: [u64; 6] = [0, 0, 0, 30, 900, 3600];
const FAILURES_BEFORE_ALERT: usize = 5;

struct Stored(Arc<Engine>);

impl Stored {
    async fn load(&self, name: String) -> Result<Option<Vec<u8>>, StoreError> {
        let text = self.0.store().value(&name, self.0.now()).await?;
        Ok(text.and_then(|text| hex::decode(text).ok()))
    }

    async fn save(&self, name: String, bytes: &[u8]) -> Result<(), StoreError> {
        self.0.store().put_value(&name, &hex::encode(bytes), None).await
    }
}

#[async_trait]
impl CertCache for Stored {
    type EC = StoreError;

    async fn load_cert(
        &self,
        domains: &[String],
        directory: &str,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        self.load(format!("certificate {directory} {}", domains.join(" "))).await
    }

    async fn store_cert(
        &self,
        domains: &[String],
        directory: &str,
        pem: &[u8],
    ) -> Result<(), StoreError> {
        self.save(format!("certificate {directory} {}", domains.join(" ")), pem).await
    }
}

#[async_trait]
impl AccountCache for Stored {
    type EA = StoreError;

    async fn load_account(
        &self,
        _: &[String],
        directory: &str,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        self.load(format!("acme account {directory}")).await
    }

    async fn store_account(
        &self,
        _: &[String],
        directory: &str,
        key: &[u8],
    ) -> Result<(), StoreError> {
        self.save(format!("acme account {directory}"), key).await
    }
}

/// Returns at once. Handshakes fail until the first certificate has come.
pub fn start(
    engine: Arc<Engine>,
    domain: String,
    directory: String,
    stopping: CancellationToken,
) -> Result<Arc<ServerConfig>> {
    let client =
        ClientConfig::with_platform_verifier().context("cannot read the system's certificates")?;
    let provider = client.crypto_provider().clone();
    let config = AcmeConfig::new_with_client_config([&domain], Arc::new(client));
    let state = config.directory(directory).cache(Stored(engine.clone())).state();
    let mut tls = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(state.resolver());
    tls.alpn_protocols = vec![b"http/1.1".to_vec(), ACME_TLS_ALPN_NAME.to_vec()];
    tokio::spawn(stopping.run_until_cancelled_owned(keep_renewed(state, engine, domain)));
    Ok(Arc::new(tls))
}

async fn keep_renewed(mut state: AcmeState<StoreError>, engine: Arc<Engine>, domain: String) {
    let mut failures = 0;
    while let Some(event) = state.next().await {
        match event {
            Ok(EventOk::DeployedCachedCert | EventOk::DeployedNewCert) => {
                failures = 0;
                tracing::info!("serving HTTPS for {domain}");
            }
            Ok(_) => {}
            Err(EventError::Order(cause)) => {
                let text = format!(
                    "No certificate was issued for {domain}. Check that the name leads to this server, and that port 443 is open: {cause}"
                );
                tracing::warn!("{text}");
                let wait = RETRY_WAITS_SECONDS[failures.min(RETRY_WAITS_SECONDS.len() - 1)];
                failures += 1;
                if failures == FAILURES_BEFORE_ALERT {
                    engine.jobs.alert(&Alert {
                        kind: "certificate_failed".into(),
                        text,
                        ..Alert::default()
                    });
                }
                tokio::time::sleep(Duration::from_secs(wait)).await;
            }
            Err(error) => tracing::warn!("the certificate for {domain}: {error}"),
        }
    }
}
