//! Judges an account's token, and the API version that serves it.

use jiff::{SignedDuration, Timestamp};
use kramik_meta::Route;
use serde_json::Value;

use super::{AccountObservations, Expected, Fault, GraphResult, id_of, names, needs, webhooks};
use crate::doctor::finding::{Check, Finding, counted};

const TOKEN: Check = Check("token");
const EXPIRY: Check = Check("expiry");
const PERMISSIONS: Check = Check("permissions");
const VERSION: Check = Check("API version");

/// A token with less than this left is one of the dashboard's temporary ones, or as good as dead.
const ABOUT_TO_EXPIRE: SignedDuration = SignedDuration::from_hours(2 * 24);
const INSTAGRAM_TOKEN_LASTS: SignedDuration = SignedDuration::from_hours(60 * 24);
/// The server renews every week, so two missed renewals are no accident.
const RENEWAL_OVERDUE: SignedDuration = SignedDuration::from_hours(15 * 24);

/// `answer` is the status of a GET, which a webhook may well refuse.
pub fn bot(answer: &Result<u16, String>) -> Finding {
    let check = Check("forward_to");
    match answer {
        Err(cause) => check.fail(
            format!("the bot cannot be reached: {cause}"),
            "Start the bot, or correct forward_to. Its messages wait for 24 hours.",
        ),
        Ok(status @ (300..400 | 502..=504)) => check.fail(
            format!("the address answers {status}"),
            "Give the bot's own address, and see that it is running. A redirect is not followed.",
        ),
        Ok(404) => check.note(
            "the bot is there, and has no page for a GET at that path",
            "If its messages stay in the log as waiting, check the path.",
        ),
        Ok(_) => check.ok("the bot answers"),
    }
}

pub fn not_asked() -> Finding {
    TOKEN.note("not checked, since Meta cannot be reached", "Mend that, and run this again.")
}

pub fn account(expected: &Expected, seen: &AccountObservations) -> Vec<Finding> {
    let mut findings = vec![identity(expected, &seen.identity)];
    if seen.identity.as_ref().is_err_and(Fault::stops_every_call) {
        return findings;
    }
    match &seen.token {
        Some(Ok(token)) => findings.extend(inspected(expected, &token["data"])),
        Some(Err(fault)) => findings.push(EXPIRY.warn(
            format!("Meta would not describe the token: {fault}"),
            "Check that `app_secret` is this app's, and look the token up in Meta's Access Token Debugger.",
        )),
        None => findings.push(renewal(expected.now, seen.renewed_at)),
    }
    findings.extend(webhooks::webhooks(expected, seen));
    findings.push(version(expected.version, seen.version.as_deref()));
    findings
}

fn replace_token(route: Route) -> String {
    format!(
        "Make {}, put it in the config, and send the server SIGHUP.",
        needs(route).lasting_token
    )
}

fn identity(expected: &Expected, said: &GraphResult) -> Finding {
    let needs = needs(expected.route);
    let fault = match said {
        Ok(node) => return owner(expected, &node[needs.identity_field]),
        Err(fault) => fault,
    };
    let fact = fault.to_string();
    match fault {
        Fault::BadToken(_) => TOKEN.fail(fact, replace_token(expected.route)),
        Fault::BadSecret => TOKEN.fail(
            fact,
            "Set `app_secret` to the secret of the app that made the token, or no webhook is accepted either.",
        ),
        Fault::Blocked(_) => TOKEN.fail(fact, "See the alerts in the app's dashboard and in Business Suite."),
        Fault::NoAnswer(_) => TOKEN.fail(fact, "Run this again in a few minutes."),
        Fault::Refused(_) if needs.token_names_account => TOKEN.warn(
            format!("Meta would not say whose it is: {fact}"),
            "Check `id` yourself. A Page's token can read this once it has pages_read_engagement.",
        ),
        Fault::Refused(_) => TOKEN.fail(
            fact,
            "Check that `id` is the id of the number, and not the number, and that the token's user has access to it.",
        ),
    }
}

fn owner(expected: &Expected, field: &Value) -> Finding {
    match id_of(field).or_else(|| id_of(&field["id"])) {
        Some(id) if id == expected.id => TOKEN.ok("valid, and for this account"),
        Some(id) => TOKEN.fail(
            format!("valid, but for account {id}"),
            format!(
                "Set `id = \"{id}\"` if that is the account that you mean. Otherwise: {}",
                replace_token(expected.route)
            ),
        ),
        None if expected.route == Route::InstagramViaPage => TOKEN.fail(
            "valid, but its Page shows no Instagram account",
            "Link the professional account to the Page, and make a token that has instagram_basic.",
        ),
        None => TOKEN.warn("valid, but Meta did not say whose it is", "Check `id` yourself."),
    }
}

fn inspected(expected: &Expected, token: &Value) -> Vec<Finding> {
    let advice = replace_token(expected.route);
    if token["is_valid"] == false {
        return vec![EXPIRY.fail("Meta says that the token is not valid", advice)];
    }
    let expiry = match token["expires_at"].as_i64().map(Timestamp::from_second) {
        Some(Ok(at)) if at == Timestamp::UNIX_EPOCH => EXPIRY.ok("the token does not expire"),
        Some(Ok(at)) if at.duration_since(expected.now) < ABOUT_TO_EXPIRE => {
            EXPIRY.fail(expires(expected.now, at), advice)
        }
        Some(Ok(at)) => EXPIRY.warn(expires(expected.now, at), advice),
        _ => EXPIRY.note("Meta gave no date", "Look the token up in Meta's Access Token Debugger."),
    };
    let (needed, granted) = (needs(expected.route).permissions, names(&token["scopes"]));
    let missing: Vec<_> = needed.iter().copied().filter(|name| !granted.contains(name)).collect();
    let permissions = token["scopes"].is_array().then(|| match missing.is_empty() {
        true => PERMISSIONS.ok(needed.join(", ")),
        false => PERMISSIONS.fail(
            format!("the token lacks {}", missing.join(", ")),
            format!("Make a new token, and grant it {}.", needed.join(", ")),
        ),
    });
    [expiry].into_iter().chain(permissions).collect()
}

fn expires(now: Timestamp, at: Timestamp) -> String {
    let left = match at.duration_since(now).as_hours().max(0) as usize {
        hours @ ..48 => counted(hours, "hour"),
        hours => counted(hours / 24, "day"),
    };
    format!("the token expires in {left}, at {}", at.strftime("%F %R UTC"))
}

/// Instagram Login does not tell a token's expiry, so it is reckoned from the last renewal.
fn renewal(now: Timestamp, renewed_at: Option<Timestamp>) -> Finding {
    let Some((renewed_at, ends)) =
        renewed_at.and_then(|at| Some((at, at.checked_add(INSTAGRAM_TOKEN_LASTS).ok()?)))
    else {
        return EXPIRY.note(
            "unknown; the token lasts 60 days at most, and has not been renewed yet",
            "Keep the server running: it renews the token once that is a day old, and then weekly.",
        );
    };
    match now.duration_since(renewed_at) < RENEWAL_OVERDUE {
        true => EXPIRY.ok(format!("{}; the server renews it weekly", expires(now, ends))),
        false => EXPIRY.warn(
            format!("{}, and its renewal is overdue", expires(now, ends)),
            "Start the server, and look in its log for \"the token was not renewed\".",
        ),
    }
}

fn version(asked: &str, served: Option<&str>) -> Finding {
    match served {
        Some(served) if served == asked => VERSION.ok(format!("{served}, as asked")),
        Some(served) => VERSION.warn(
            format!("Kramik asks for {asked}, and Meta serves {served}"),
            format!(
                "Meta upgrades calls to an expired version without a word. Remove `meta.api_version`, or set it to \"{served}\" or later."
            ),
        ),
        None => VERSION.note(
            "the answer did not name its version",
            format!("Check in Meta's changelog that {asked} is still served."),
        ),
    }
}
