//! Tries each shop's keys for its wallets and its courier.

use anyhow::Result;
use futures_util::future::join_all;
use kramik_engine::{Services, Settings, StartSettings};

use super::Deadline;
use super::finding::{Check, Section};

pub async fn examine(
    start: &StartSettings,
    settings: &Settings,
    deadline: Deadline,
) -> Result<Vec<Section>> {
    let services = &Services::new(start.media.allow_private_hosts)?;
    let sections = settings.shops.iter().map(|shop| async move {
        let advice =
            "Copy the key again, and check whether it is for the live service or for its test one.";
        let finding = |(name, outcome): (&'static str, Result<(), String>)| match outcome {
            Ok(()) => Check(name).ok("the key is accepted"),
            Err(cause) => Check(name).fail(cause, advice),
        };
        let outcomes = deadline.run(async { Ok(services.check_keys(shop).await) }).await;
        let mut findings: Vec<_> = outcomes
            .unwrap_or_else(|late| vec![("services", Err(late))])
            .into_iter()
            .map(finding)
            .collect();
        if settings.public_url.is_none() && !shop.profile.checkout.wallets().is_empty() {
            findings
                .push(Check("pay page").fail("customers get no link to pay", "Set public_url."));
        }
        Section { title: format!("Wallets and courier of {}", shop.profile.name), findings }
    });
    Ok(join_all(sections.collect::<Vec<_>>())
        .await
        .into_iter()
        .filter(|it| !it.findings.is_empty())
        .collect())
}
