use std::time::Duration;

use serde_json::json;

use super::local::{Handshake, public_url};
use super::network::{Calls, Link, link};
use super::*;
use crate::doctor::Level::{self, Failure, Note, Ok as Fine, Warning};
use crate::doctor::finding::Finding;

const NOW: i64 = 1_800_000_000;
const DAY: i64 = 86_400;
const WEBHOOK: &str = "https://bot.example.com/webhook";
const FIELDS: [&str; 6] = [
    "messages",
    "messaging_postbacks",
    "message_echoes",
    "message_deliveries",
    "message_reads",
    "message_edits",
];

fn token(expires_at: i64) -> Option<GraphResult> {
    let scopes = ["pages_messaging", "pages_manage_metadata"];
    Some(Ok(json!({"data": {"is_valid": true, "expires_at": expires_at, "scopes": scopes}})))
}

fn subscribed(app: u32, fields: &[&str]) -> Option<GraphResult> {
    Some(Ok(json!({"data": [{"id": app, "subscribed_fields": fields}]})))
}

fn app_webhook(url: &str, fields: &[&str]) -> Option<GraphResult> {
    let fields: Vec<_> = fields.iter().map(|name| json!({"name": name})).collect();
    Some(Ok(json!({"data": [{"object": "page", "callback_url": url, "fields": fields}]})))
}

fn healthy() -> AccountObservations {
    AccountObservations {
        identity: Ok(json!({"id": "1001"})),
        version: Some("v26.0".into()),
        app_id: Some("9".into()),
        token: token(0),
        renewed_at: None,
        subscribed_apps: subscribed(9, &FIELDS),
        app_webhooks: app_webhook(WEBHOOK, &FIELDS),
    }
}

fn judge(route: Route, seen: &AccountObservations) -> Vec<Finding> {
    let expected = Expected {
        id: "1001",
        route,
        host: &"https://graph.facebook.com".parse().unwrap(),
        version: "v26.0",
        webhook: Some(&WEBHOOK.parse().unwrap()),
        now: Timestamp::from_second(NOW).unwrap(),
    };
    account::account(&expected, seen)
}

#[track_caller]
fn assert_only(findings: Vec<Finding>, level: Level, words: &str) {
    let faults: Vec<_> = findings.iter().filter(|finding| finding.level != Fine).collect();
    let [fault] = faults[..] else { panic!("expected one fault, with {words:?}: {faults:#?}") };
    assert!(fault.level == level && fault.to_string().contains(words), "{fault}");
}

#[test]
fn each_fault_of_a_page_is_found_alone_and_has_its_remedy() {
    assert!(judge(Route::Messenger, &healthy()).iter().all(|finding| finding.level == Fine));
    let refused = || Fault::Refused("no".into());
    let few_scopes = json!({"data": {"expires_at": 0, "scopes": ["pages_messaging"]}});
    for (seen, level, words) in [
        (
            AccountObservations { identity: Err(Fault::BadToken("190".into())), ..healthy() },
            Failure,
            "SIGHUP",
        ),
        (
            AccountObservations { identity: Err(Fault::BadSecret), ..healthy() },
            Failure,
            "Set `app_secret`",
        ),
        (
            AccountObservations { identity: Err(refused()), ..healthy() },
            Warning,
            "pages_read_engagement",
        ),
        (
            AccountObservations { identity: Ok(json!({"id": 77})), ..healthy() },
            Failure,
            "`id = \"77\"`",
        ),
        (AccountObservations { token: token(NOW + 3600), ..healthy() }, Failure, "in 1 hour,"),
        (
            AccountObservations { token: token(NOW + 30 * DAY), ..healthy() },
            Warning,
            "30 days, at 2027-02-14",
        ),
        (
            AccountObservations { token: Some(Ok(few_scopes)), ..healthy() },
            Failure,
            "lacks pages_manage_metadata",
        ),
        (AccountObservations { token: Some(Err(refused())), ..healthy() }, Warning, "Debugger"),
        (
            AccountObservations { version: Some("v27.0".into()), ..healthy() },
            Warning,
            "serves v27.0",
        ),
        (
            AccountObservations { subscribed_apps: subscribed(8, &FIELDS), ..healthy() },
            Failure,
            "not subscribed",
        ),
        (
            AccountObservations { subscribed_apps: subscribed(9, &FIELDS[..4]), ..healthy() },
            Warning,
            "lacks message_reads",
        ),
        (
            AccountObservations {
                subscribed_apps: subscribed(9, &["feed", "messages", "'; rm"]),
                ..healthy()
            },
            Failure,
            "=feed,messages,messaging_postbacks,message_echoes,message_deliveries,message_reads,message_edits'",
        ),
        (
            AccountObservations { app_webhooks: app_webhook(WEBHOOK, &FIELDS[..3]), ..healthy() },
            Failure,
            "overtake",
        ),
        (
            AccountObservations {
                app_webhooks: app_webhook("https://u:p@old.example/x?key=1", &FIELDS),
                ..healthy()
            },
            Warning,
            "posts to https://old.example/x,",
        ),
        (
            AccountObservations { app_webhooks: Some(Ok(json!({"data": []}))), ..healthy() },
            Failure,
            WEBHOOK,
        ),
    ] {
        assert_only(judge(Route::Messenger, &seen), level, words);
    }
}

#[test]
fn instagram_login_is_known_by_its_user_id_and_dated_by_its_renewal() {
    let level = |check, days_ago: Option<i64>| {
        let seen = AccountObservations {
            identity: Ok(json!({"id": "91001", "user_id": "1001"})),
            renewed_at: days_ago.map(|days| Timestamp::from_second(NOW - days * DAY).unwrap()),
            subscribed_apps: subscribed(9, &["messages", "messaging_postbacks", "messaging_seen"]),
            ..AccountObservations::default()
        };
        judge(Route::InstagramLogin, &seen).iter().find(|found| found.check == check).unwrap().level
    };
    assert_eq!([level("token", None), level("subscription", None)], [Fine, Fine]);
    assert_eq!([None, Some(3), Some(40)].map(|days| level("expiry", days)), [Note, Fine, Warning]);
}

fn measured(connect_ms: u64, call_ms: u64) -> Link {
    let ms = Duration::from_millis;
    let calls = Ok(Calls { first: ms(3 * connect_ms + call_ms), warm: ms(call_ms) });
    Link { is_https: true, dns: Ok(ms(2)), connect: Ok(ms(connect_ms)), calls }
}

#[test]
fn only_a_far_server_with_a_south_asian_shop_is_sent_to_singapore() {
    assert!(link(&measured(10, 80), true).iter().all(|finding| finding.level == Fine));
    assert_only(link(&measured(100, 150), true), Warning, "Singapore");
    assert_only(link(&measured(2, 300), true), Warning, "Singapore");
    assert_only(link(&measured(100, 150), false), Warning, "nearer to your customers");
    assert!(is_south_asian("Asia/Kathmandu") && !is_south_asian("Europe/London"));
}

#[test]
fn a_broken_link_is_blamed_on_its_first_broken_step() {
    let no_call = || Link { calls: Err("x".into()), ..measured(1, 1) };
    let no_connection = || Link { connect: Err("x".into()), ..no_call() };
    assert_only(link(&no_call(), true), Failure, "CA certificates");
    assert_only(link(&no_connection(), true), Failure, "connect out");
    assert_only(link(&Link { dns: Err("x".into()), ..no_connection() }, true), Failure, "resolver");
    let proxied = Link { dns: Err("x".into()), connect: Err("x".into()), ..measured(1, 1) };
    assert_only(link(&proxied, true), Note, "proxy");
}

#[test]
fn the_handshakes_status_chooses_the_remedy() {
    for (status, words) in
        [(301, "redirect"), (403, "verify_token"), (404, "pass /webhook"), (502, "Start")]
    {
        let finding = public_url(Some(&WEBHOOK.parse().unwrap()), &Handshake::Status(status));
        assert_only(vec![finding], Failure, words);
    }
}
