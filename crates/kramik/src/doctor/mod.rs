//! `kramik doctor`: looks at an installation and at Meta, and says what to do about each fault.
//!
//! `local`, `network` and `graph` only observe, each step under a deadline, and change nothing.
//! `judge` turns what they saw into findings, with no I/O and no clock.

mod finding;
mod graph;
mod judge;
mod local;
mod network;
mod owner;
mod services;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::{StreamExt, future, stream};
use jiff::Timestamp;
use kramik_engine::{Model, ModelSettings, ResponderSettings, Settings, StartSettings};
use kramik_meta::{GraphClient, Route};
use kramik_store::{Format, Inspection, Location};
use url::Url;

use self::finding::{Finding, Section};
pub use self::finding::{Level, Report};
pub use self::owner::for_console;
use crate::config::Config;
use crate::shops::ShopSource;

const ACCOUNTS_AT_ONCE: usize = 8;

/// How long each step may take.
#[derive(Clone, Copy)]
pub struct Deadline(pub Duration);

impl Deadline {
    async fn run<T>(self, step: impl Future<Output = Result<T, String>>) -> Result<T, String> {
        let late = |_| format!("no answer within {} s", self.0.as_secs());
        tokio::time::timeout(self.0, step).await.map_err(late)?
    }

    /// Runs blocking work on its own thread, since the runtime would wait at exit for a pool thread
    /// that hangs.
    async fn run_blocking<T: Send + 'static>(
        self,
        step: impl FnOnce() -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let (sender, outcome) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || drop(sender.send(step())));
        self.run(async { outcome.await.map_err(|_| "the check broke off")? }).await
    }
}

pub async fn examine(path: &Path, config: Result<Config>, deadline: Deadline) -> Result<Report> {
    let installation = |findings| Section { title: "This installation".into(), findings };
    let read = async {
        let config = config?;
        anyhow::Ok((config.start_settings()?, config.all_settings().await?, config.database()?))
    };
    let (start, settings, database) = match read.await {
        Ok(read) => read,
        Err(error) => {
            let finding = judge::local::bad_config(&format!("{error:#}"));
            return Ok(Report { sections: vec![installation(vec![finding])] });
        }
    };
    let is_stand_in = !start.hosts.is_meta();
    let (webhook, verify_tokens) =
        (settings.public_url.as_ref().map(network::webhook_url), settings.verify_tokens());
    let shops: Vec<_> = settings.shops.iter().map(ShopSource::new).collect();
    let is_south_asian = shops
        .iter()
        .any(|shop| shop.options.profile.timezone.iana_name().is_some_and(judge::is_south_asian));

    let catalogues = shops.into_iter().map(|shop| {
        let (id, database) = (shop.options.profile.id.clone(), database.clone());
        async move {
            judge::local::catalogue(
                &id,
                deadline.run_blocking(move || local::catalogue(&shop, &database)).await,
            )
        }
    });
    let location = database.clone();
    let (catalogues, inspection, handshake) = tokio::join!(
        future::join_all(catalogues),
        deadline.run_blocking(move || local::database(&location)),
        network::handshake(webhook.as_ref(), &verify_tokens, is_stand_in, deadline),
    );
    let format = inspection.as_ref().map(|inspection| inspection.format).map_err(String::as_str);
    let mut findings = vec![judge::local::config(path, settings.accounts.len())];
    findings.extend(catalogues);
    findings.push(judge::local::database(&database.to_string(), format));
    findings.extend(database_faults(&database, format.ok(), deadline).await);
    findings.push(judge::local::public_url(webhook.as_ref(), &handshake));
    if let Some(settings) = start.model.clone() {
        findings.push(model(settings, deadline).await?);
    }

    let mut sections = vec![installation(findings)];
    sections.extend(services::examine(&start, &settings, deadline).await?);
    // One host at a time, with nothing else going on, so that the timings are the network's.
    let mut unreachable = Vec::new();
    for host in hosts_in_use(&start, &settings) {
        let link = network::probe(host, &start.api_version, deadline).await?;
        unreachable.extend(link.calls.is_err().then_some(host));
        let name = if is_stand_in { "The stand-in for Meta" } else { "Meta" };
        let title = format!("{name} at {}", host.origin().ascii_serialization());
        sections.push(Section { title, findings: judge::network::link(&link, is_south_asian) });
    }
    let renewed = inspection.ok();
    sections.extend(
        accounts(&start, &settings, &unreachable, renewed.as_ref(), webhook.as_ref(), deadline)
            .await?,
    );
    Ok(Report { sections })
}

/// `format` is `None` if the database could not be inspected, which a pooler can cause.
async fn database_faults(
    database: &Location,
    format: Option<Format>,
    deadline: Deadline,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Location::Postgres(url) = database.clone() {
        let trial = move || kramik_store::notifications_arrive(&url).map_err(|it| it.to_string());
        let arrive = deadline.run_blocking(trial).await;
        if arrive.is_ok() || format.is_some() {
            findings.push(judge::local::notifications(&arrive));
        }
    }
    if format.is_some_and(|format| format != Format::Empty) {
        let location = database.clone();
        let damage = deadline.run_blocking(move || local::damage(&location)).await;
        findings.push(judge::local::tables(&damage));
    }
    findings
}

/// Has the model read one made-up message, just as it would read a customer's.
async fn model(mut settings: ModelSettings, deadline: Deadline) -> Result<Finding> {
    settings.deadline = settings.deadline.min(deadline.0);
    let (name, (instructions, message)) = (settings.model.clone(), kramik_shop::model::trial());
    let (model, started) = (Model::new(settings)?, Instant::now());
    let answer = model.read(&instructions, message).await;
    Ok(judge::model::model(&name, &answer, started.elapsed()))
}

fn hosts_in_use<'a>(start: &'a StartSettings, settings: &Settings) -> Vec<&'a Url> {
    let mut hosts: Vec<_> =
        settings.accounts.iter().map(|account| start.hosts.of(account.route)).collect();
    if hosts.is_empty() {
        hosts.push(start.hosts.of(Route::Messenger));
    }
    hosts.sort();
    hosts.dedup();
    hosts
}

async fn accounts(
    start: &StartSettings,
    settings: &Settings,
    unreachable: &[&Url],
    stored: Option<&Inspection>,
    webhook: Option<&Url>,
    deadline: Deadline,
) -> Result<Vec<Section>> {
    let client = &GraphClient::new(start.hosts.clone(), start.api_version.clone())?;
    let sections = settings.accounts.iter().map(|account| async move {
        let host = start.hosts.of(account.route);
        let expected = judge::Expected {
            id: account.id.as_str(),
            route: account.route,
            host,
            version: &start.api_version,
            webhook,
            now: Timestamp::now(),
        };
        let mut findings: Vec<Finding> = match unreachable.contains(&host) {
            true => vec![judge::account::not_asked()],
            false => {
                let seen = graph::observe(client, account, stored, deadline).await;
                judge::account::account(&expected, &seen)
            }
        };
        if let ResponderSettings::Bot { url, .. } = &account.options.responder {
            findings.push(judge::account::bot(&network::ask_bot(url, deadline).await));
        }
        let title = format!("Account {} ({})", account.id, judge::needs(account.route).name);
        Section { title, findings }
    });
    Ok(stream::iter(sections.collect::<Vec<_>>()).buffered(ACCOUNTS_AT_ONCE).collect().await)
}
