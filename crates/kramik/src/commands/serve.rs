use std::net::SocketAddr;

use anyhow::{Result, bail};
use clap::Args;
use kramik_engine::Clock;

use super::signals::{Request, Signals};
use super::{ConfigFile, start_logging};
use crate::config::Config;
use crate::server::{Server, listen};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    config: ConfigFile,
    /// The address to listen on, in place of the config's
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// Serve HTTPS for this name, with a certificate from Let's Encrypt, whose terms you thereby accept
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    /// Get the certificate from another ACME directory
    #[arg(long, value_name = "URL")]
    acme_directory: Option<url::Url>,
}

impl Options {
    fn load(&self) -> Result<Config> {
        Ok(self.config.load_or_empty()?.with_flags(
            self.listen,
            self.domain.clone(),
            self.acme_directory.clone(),
        ))
    }
}

pub async fn run(options: &Options) -> Result<()> {
    let config = options.load()?;
    start_logging(config.log_format(), "info");
    // The usual limit of 1,024 open files would run out under one boosted post.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!("the limit on open files could not be raised: {error}");
    }
    if let Some(problem) = config.environment_problem() {
        tracing::warn!("{problem}; a reload will not see changes to it");
    }
    let could_read_environment = config.environment_problem().is_none();
    let mut signals = Signals::listen()?;
    let mut server = Server::start(&config, listen(config.listen())?, Clock::default()).await?;
    tracing::info!("listening on {}", server.url());
    if let Some(link) = server.setup_link().await? {
        println!(
            "Open this link to set up your shop. It works once, so keep it to yourself:\n\n{link}\n"
        );
    } else if server.engine().registry().accounts_of(None).is_empty() {
        tracing::warn!("no account is connected, so no customer can be answered yet");
    }
    tokio::spawn(server.upload_photos());

    while signals.next().await == Request::Reload {
        let reload = async {
            let config = options.load()?;
            match config.environment_problem() {
                Some(problem) if could_read_environment => bail!("{problem}"),
                Some(problem) => tracing::warn!("{problem}; its secrets stay as they were"),
                None => {}
            }
            server.reload(&config).await
        };
        match reload.await {
            Ok(()) => {
                tracing::info!("reloaded the accounts, shops and keys");
                tokio::spawn(server.upload_photos());
            }
            Err(error) => tracing::error!("the config was not reloaded: {error:#}"),
        }
    }
    tracing::info!("stopping");
    server.stop().await;
    Ok(())
}
