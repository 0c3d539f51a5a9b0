//! The doctor's findings about a shop's accounts, in words for its owner.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use kramik_engine::{Settings, StartSettings};
use kramik_http::{Diagnosis, Doctor};
use kramik_store::Location;

use super::finding::{Finding, Level};
use super::{Deadline, accounts, judge, local, network};

const DEADLINE: Deadline = Deadline(Duration::from_secs(8));

/// What it means when a check passes, and what to do when it does not.
fn words(check: &str) -> Option<(&'static str, &'static str)> {
    Some(match check {
        "public URL" => (
            "Meta can reach this server.",
            "Meta may not be able to reach this server. Check its address under Meta app.",
        ),
        "token" => (
            "The connection works.",
            "Meta does not accept this connection. Connect the account again.",
        ),
        "expiry" => (
            "The connection will last.",
            "This connection may soon expire. Connect with Facebook, or paste a token that lasts.",
        ),
        "permissions" => (
            "Kramik is allowed to answer.",
            "A permission is missing. Connect again, and leave every box ticked.",
        ),
        "subscription" => (
            "Messages are sent to Kramik.",
            "Some messages do not reach Kramik. Connect the account again.",
        ),
        "app webhook" => (
            "The Meta app knows where Kramik is.",
            "In Meta's dashboard, set the webhook to the values under Meta app, and subscribe to its fields.",
        ),
        "Khalti" => (
            "Khalti accepts the key.",
            "Khalti does not accept the key. Copy it again under Settings.",
        ),
        "eSewa" => (
            "eSewa accepts the key.",
            "eSewa does not accept the key. Copy it again under Settings.",
        ),
        "NCM" => (
            "NCM accepts the token.",
            "NCM does not accept the token or the branch. Check them under Settings.",
        ),
        "services" => ("", "A wallet or the courier is not answering."),
        _ => return None,
    })
}

fn diagnosis(subject: &str, finding: Finding) -> Option<Diagnosis> {
    let (passed, failed) = words(finding.check)?;
    let (tone, text, detail) = match finding.level {
        Level::Ok => ("good", passed, String::new()),
        Level::Note => return None,
        Level::Warning => ("warn", failed, finding.fact),
        Level::Failure => ("bad", failed, finding.fact),
    };
    Some(Diagnosis { subject: subject.to_owned(), tone, text, detail })
}

pub fn for_console(start: StartSettings, database: Location) -> Doctor {
    let start = Arc::new(start);
    Arc::new(move |settings| examine(start.clone(), database.clone(), settings).boxed())
}

async fn examine(
    start: Arc<StartSettings>,
    database: Location,
    settings: Settings,
) -> Vec<Diagnosis> {
    let webhook = settings.public_url.as_ref().map(network::webhook_url);
    let handshake = network::handshake(
        webhook.as_ref(),
        &settings.verify_tokens(),
        !start.hosts.is_meta(),
        DEADLINE,
    )
    .await;
    let mut all = Vec::from_iter(diagnosis(
        "This server",
        judge::local::public_url(webhook.as_ref(), &handshake),
    ));
    let stored = DEADLINE.run_blocking(move || local::database(&database)).await.ok();
    let sections =
        accounts(&start, &settings, &[], stored.as_ref(), webhook.as_ref(), DEADLINE).await;
    let services = super::services::examine(&start, &settings, DEADLINE).await;
    for section in sections.into_iter().chain(services).flatten() {
        all.extend(
            section.findings.into_iter().filter_map(|finding| diagnosis(&section.title, finding)),
        );
    }
    all
}
