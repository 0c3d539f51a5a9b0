use anyhow::{Result, bail};
use kramik_engine::Clock;

use super::signals::{Request, Signals};
use super::{ConfigFile, start_logging};
use crate::server::{Server, listen};

pub async fn run(file: &ConfigFile) -> Result<()> {
    let config = file.load()?;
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
    tokio::spawn(server.upload_photos());

    while signals.next().await == Request::Reload {
        let reload = async {
            let config = file.load()?;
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
