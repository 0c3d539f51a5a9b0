//! Turns a browser's notifications on and off.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::routing::post;
use kramik_store::{PushSubscription, Session};
use serde::Deserialize;

use super::error::Outcome;
use super::form::Posted;
use super::page::Page;
use super::{in_both_scopes, language};
use crate::{App, Shared};

pub fn routes() -> Router<Arc<App>> {
    in_both_scopes(vec![("/push", post(subscribe)), ("/push/off", post(unsubscribe))])
}

#[derive(Deserialize)]
struct Browser {
    endpoint: String,
    p256dh: String,
    auth: String,
}

async fn subscribe(page: Page, State(app): Shared, posted: Posted<Browser>) -> Outcome {
    let Browser { endpoint, p256dh, auth } = posted.form;
    let subscription = PushSubscription {
        id: 0,
        shop: page.shop_id().unwrap_or_default().into(),
        endpoint,
        p256dh,
        auth,
        language: language::code().into(),
        login: if let Session::Owner(login) = &page.viewer { Some(login.id.clone()) } else { None },
        session: page.session.clone(),
    };
    if let Err(cause) = app.engine.jobs.check_push_subscription(&subscription) {
        return page.refused("more", format!("Not saved: {cause}."));
    }
    app.engine.store().put_push_subscription(subscription).await?;
    page.done("more", "Notifications are on for this phone.")
}

async fn unsubscribe(page: Page, State(app): Shared, posted: Posted<Browser>) -> Outcome {
    app.engine
        .store()
        .delete_push_subscription(page.shop_id().unwrap_or_default(), &posted.form.endpoint)
        .await?;
    page.done("more", "Notifications are off for this phone.")
}
