//! Judges the installation itself: its config, catalogues, database and public address.

use std::path::{Path, PathBuf};

use kramik_store::Format;
use url::Url;

use super::shown;
use crate::doctor::finding::{Check, Finding, counted};

const CONFIG: Check = Check("config");
const CATALOGUE: Check = Check("catalogue");
const DATABASE: Check = Check("database");
const TABLES: Check = Check("tables");
const NOTIFICATIONS: Check = Check("notifications");
const PUBLIC_URL: Check = Check("public URL");

pub struct Catalogue {
    pub file: PathBuf,
    pub products: usize,
    pub skipped: usize,
    pub missing_photos: Vec<PathBuf>,
}

pub enum Handshake {
    NoVerifyToken,
    NoPublicUrl,
    NotPublicHttps,
    NotTried,
    Unreachable(String),
    Status(u16),
    WrongAnswer,
    Answered,
}

pub fn bad_config(cause: &str) -> Finding {
    CONFIG.fail(cause, "The server will not start until this is mended. Nothing else was checked.")
}

pub fn config(path: &Path, accounts: usize) -> Finding {
    let fact = format!("{} has {}", path.display(), counted(accounts, "account"));
    match accounts {
        0 => CONFIG.fail(
            fact,
            "Connect one in the console, or add an [[account]] with its channel, id and token.",
        ),
        _ => CONFIG.ok(fact),
    }
}

pub fn catalogue(shop: &str, read: Result<Catalogue, String>) -> Finding {
    let Catalogue { file, products, skipped, missing_photos } = match read {
        Ok(catalogue) => catalogue,
        Err(cause) => {
            let advice = "The server will not start until this is mended.";
            return CATALOGUE.fail(format!("shop {shop:?}: {cause}"), advice);
        }
    };
    let fact = format!("shop {shop:?} sells {}", counted(products, "product"));
    let see_why = match file.as_os_str().is_empty() {
        true => "See the catalogue in the console.".into(),
        false => format!("`kramik catalog check {}` says why.", file.display()),
    };
    match missing_photos.first() {
        _ if products == 0 => CATALOGUE.fail(fact, see_why),
        Some(first) => CATALOGUE.warn(
            format!("{fact}, and cannot read {}", counted(missing_photos.len(), "photo")),
            format!("The first is {}. Copy it there, or correct its name.", first.display()),
        ),
        None if skipped > 0 => {
            CATALOGUE.note(format!("{fact}, and skips {}", counted(skipped, "row")), see_why)
        }
        None => CATALOGUE.ok(fact),
    }
}

pub fn database(name: &str, format: Result<Format, &str>) -> Finding {
    match format {
        Ok(Format::Current) => DATABASE.ok(format!("{name} is reachable and up to date")),
        Ok(Format::Empty) => DATABASE.note(
            format!("{name} holds nothing yet"),
            "`kramik serve` sets it up. If a server has run already, it used another database.",
        ),
        Ok(Format::Older) => DATABASE.note(
            format!("{name} has an older format"),
            "The next `kramik serve` upgrades it. Take a backup first.",
        ),
        Err(cause) => DATABASE.fail(
            format!("{name}: {cause}"),
            "Check `database` in the config, and run this as the same user as the server.",
        ),
    }
}

pub fn tables(damage: &Result<Option<String>, String>) -> Finding {
    match damage {
        Ok(None) => TABLES.ok("every table can be read"),
        Ok(Some(cause)) => TABLES.fail(
            format!("there is damage in {cause}"),
            "Customers may go unanswered. Stop the server, and give `kramik restore` the latest backup.",
        ),
        Err(cause) => TABLES.warn(
            format!("not all were read: {cause}"),
            "A large database needs a longer --timeout.",
        ),
    }
}

pub fn notifications(arrive: &Result<bool, String>) -> Finding {
    let advice = "Connect straight to the primary, or set the pooler to session mode.";
    match arrive {
        Ok(true) => NOTIFICATIONS.ok("LISTEN works"),
        Ok(false) => {
            NOTIFICATIONS.fail("LISTEN hears nothing, as behind a transaction pooler", advice)
        }
        Err(cause) => NOTIFICATIONS.fail(format!("LISTEN fails: {cause}"), advice),
    }
}

pub fn public_url(webhook: Option<&Url>, handshake: &Handshake) -> Finding {
    let url = webhook.map(shown).unwrap_or_default();
    let forward = "Have the proxy pass /webhook, with its query, to the address in `listen`.";
    match handshake {
        Handshake::Answered => PUBLIC_URL.ok(format!("{url} answers Meta's handshake")),
        Handshake::NoVerifyToken => PUBLIC_URL.warn(
            "there is no verify token, so Meta's handshake would be refused",
            "Set `meta.verify_token`, and give Meta the same text.",
        ),
        Handshake::NoPublicUrl => PUBLIC_URL.warn(
            "not set, so the webhook was not checked, and cards cannot show local photos",
            "Set `public_url` to the HTTPS address of this server.",
        ),
        Handshake::NotPublicHttps => PUBLIC_URL.fail(
            format!("Meta cannot call {url}"),
            "Give the server a public name, and an HTTPS proxy with a trusted certificate.",
        ),
        Handshake::NotTried => PUBLIC_URL.note(
            format!("{url} was not tried, since `meta.graph_url` is set"),
            "Remove that key to go live, and run this again.",
        ),
        Handshake::Unreachable(cause) => PUBLIC_URL.fail(
            format!("{url}: {cause}"),
            "Start `kramik serve`, and check the DNS record, the firewall and the proxy's certificate.",
        ),
        Handshake::Status(status) => {
            let advice = match status {
                300..400 => "Set `public_url` to the final address, with no redirect.",
                403 => "Restart the server if `verify_token` has changed, and exempt /webhook from any bot filter.",
                500.. => "The proxy cannot reach Kramik. Start `kramik serve`, and check `listen`.",
                _ => forward,
            };
            PUBLIC_URL.fail(format!("{url} answers the handshake with HTTP {status}"), advice)
        }
        Handshake::WrongAnswer => {
            PUBLIC_URL.fail(format!("something other than Kramik answers at {url}"), forward)
        }
    }
}
