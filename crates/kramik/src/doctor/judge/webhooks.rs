//! Judges the two subscriptions that an event needs: the account's to the app, and the app's own.

use serde_json::Value;
use url::Url;

use super::needs::Field;
use super::{AccountObservations, Expected, GraphResult, id_of, names, needs, shown};
use crate::doctor::finding::{Check, Finding};

const ACCOUNT: Check = Check("subscription");
const APP: Check = Check("app webhook");

pub fn webhooks(expected: &Expected, seen: &AccountObservations) -> Vec<Finding> {
    let account = match &seen.subscribed_apps {
        Some(said) => listed(ACCOUNT, said, |apps| account(expected, seen.app_id.as_deref(), apps)),
        None => ACCOUNT.note(
            "it belongs to the business account, which the config does not name",
            "Check that GET /{business account id}/subscribed_apps lists your app.",
        ),
    };
    let app = match &seen.app_webhooks {
        Some(said) => listed(APP, said, |webhooks| app(expected, webhooks)),
        None => APP.note(
            "Meta does not show it to this kind of token",
            "Check the callback URL and the fields in the app's dashboard.",
        ),
    };
    vec![account, app]
}

fn listed(check: Check, said: &GraphResult, judge: impl FnOnce(&[Value]) -> Finding) -> Finding {
    let advice = "Check it in the app's dashboard, and check the token's permissions.";
    match said.as_ref().map(|answer| answer["data"].as_array()) {
        Ok(Some(list)) => judge(list),
        Ok(None) => check.warn("Meta's answer holds no list", advice),
        Err(fault) => check.warn(format!("Meta would not show it: {fault}"), advice),
    }
}

fn account(expected: &Expected, app_id: Option<&str>, apps: &[Value]) -> Finding {
    let needs = needs(expected.route);
    let is_ours = |app: &&Value| id_of(&app["id"]).zip(app_id).is_none_or(|(id, ours)| id == ours);
    let present: Vec<_> =
        apps.iter().filter(is_ours).flat_map(|app| names(&app["subscribed_fields"])).collect();
    // Subscribing replaces the list of fields, so the advice must repeat the present ones.
    let mut all: Vec<_> = present.iter().copied().filter(|name| is_plain(name)).collect();
    match needs.account_chooses_fields {
        true => all.extend(lacking(needs.fields, &present).map(|field| field.0)),
        false => all.push("messages"),
    }
    let advice = format!(
        "With the account's token in $TOKEN, run:\n\
         curl -X POST -H \"Authorization: Bearer $TOKEN\" '{}/{}/me/subscribed_apps?subscribed_fields={}'",
        shown(expected.host).trim_end_matches('/'),
        expected.version,
        all.join(","),
    );
    if present.is_empty() {
        ACCOUNT.fail("the account is not subscribed to the app, so no customer is heard", advice)
    } else if needs.account_chooses_fields {
        gaps(ACCOUNT, needs.fields, &present, advice).unwrap_or_else(|| {
            ACCOUNT.ok(needs.fields.iter().map(|field| field.0).collect::<Vec<_>>().join(", "))
        })
    } else {
        ACCOUNT.ok("the Page is subscribed to the app")
    }
}

/// Only such a name may go into a command that the operator will paste.
fn is_plain(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn app(expected: &Expected, webhooks: &[Value]) -> Finding {
    let needs = needs(expected.route);
    let object = needs.webhook_object;
    let ours = expected.webhook.map_or_else(|| "this server's /webhook".into(), shown);
    let place = format!("In the app's dashboard, under Webhooks for `{object}`,");
    let set_url = format!("{place} set the callback URL to {ours}, with your verify token.");
    let Some(webhook) = webhooks.iter().find(|webhook| webhook["object"] == object) else {
        return APP.fail(format!("the app has no webhook for `{object}`"), set_url);
    };
    if webhook["active"] == false {
        return APP.fail(format!("the app's webhook for `{object}` is turned off"), set_url);
    }
    let callback = webhook["callback_url"].as_str().and_then(|url| Url::parse(url).ok());
    let callback = callback.as_ref().map_or_else(|| "an unknown address".into(), shown);
    let elsewhere = (expected.webhook.is_some() && callback != ours)
        .then(|| APP.warn(format!("Meta posts to {callback}, and not to `public_url`"), set_url));
    let advice = format!("{place} subscribe to what is missing.");
    let gaps = gaps(APP, needs.fields, &names(&webhook["fields"]), advice);
    let worst = gaps.into_iter().chain(elsewhere).max_by_key(|finding| finding.level);
    worst.unwrap_or_else(|| APP.ok(format!("Meta posts to {callback}")))
}

fn lacking<'a>(needed: &'a [Field], present: &[&str]) -> impl Iterator<Item = &'a Field> {
    needed.iter().filter(|field| !present.contains(&field.0))
}

fn gaps(check: Check, needed: &[Field], present: &[&str], advice: String) -> Option<Finding> {
    let level = lacking(needed, present).map(|field| field.1).max()?;
    let missing: Vec<_> = lacking(needed, present).map(|field| field.0).collect();
    let losses: Vec<_> = lacking(needed, present)
        .map(|Field(name, _, loss)| format!("Without {name}, {loss}."))
        .collect();
    let fact = format!("lacks {}", missing.join(", "));
    Some(check.finding(level, fact, format!("{}\n{advice}", losses.join("\n"))))
}
