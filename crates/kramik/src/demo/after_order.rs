//! Takes the demo's order on: paid by wallet, booked with the courier, and delivered.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{CUSTOMER, Demo, PAGE};

/// Says what has just been done, and prints the notice that the customer then gets.
async fn show_notice(demo: &Demo, seen: usize, step: &str) -> Result<()> {
    writeln!(std::io::stdout(), "\n{step}")?;
    let screen = demo.meta.wait_for(PAGE, CUSTOMER, |screen| screen.bubbles.len() > seen).await;
    Ok(writeln!(
        std::io::stdout(),
        "            {}",
        screen.bubbles[seen].text.as_deref().unwrap_or_default()
    )?)
}

pub async fn play(demo: &Demo) -> Result<()> {
    let http = kramik_meta::http_client().no_proxy().build()?;
    let orders = format!("{}/api/v1/orders", demo.server.url());
    let latest = async || {
        anyhow::Ok(http.get(&orders).bearer_auth(&demo.api_key).send().await?.json::<Value>().await?["orders"][0].take())
    };
    let (order, seen) = (latest().await?, demo.meta.screen(PAGE, CUSTOMER).bubbles.len());

    let to_khalti = http
        .get(format!("{}/khalti", order["pay_url"].as_str().context("the order has no pay page")?))
        .send()
        .await?;
    http.post(to_khalti.headers().get("location").context("Khalti gave no page")?.to_str()?)
        .body("pay=yes")
        .send()
        .await?;
    show_notice(
        demo,
        seen,
        "The advance is paid on the simulated Khalti, and the customer closes the browser.",
    )
    .await?;

    let booking = http
        .post(format!("{orders}/{}/shipment", order["id"].as_str().unwrap_or_default()))
        .bearer_auth(&demo.api_key);
    let booked: Value = booking.json(&json!({})).send().await?.error_for_status()?.json().await?;
    let branch = booked["shipment"]["branch"].as_str().unwrap_or_default();
    show_notice(
        demo,
        seen + 1,
        &format!("The parcel is booked with the simulated Nepal Can Move, to its {branch} branch."),
    )
    .await?;

    while latest().await?["status"] != "delivered" {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    Ok(writeln!(
        std::io::stdout(),
        "\nThe courier reports it as delivered, and so does the order."
    )?)
}
