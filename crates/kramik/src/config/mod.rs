//! Reads the config file. Every refusal names the file, the line and the cause.

mod accounts;
mod environment;
mod file;
mod shops;

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use environment::Environment;
pub use file::LogFormat;
use kramik_engine::declared::{Alerts, WebUrl};
use kramik_engine::{BackupSettings, MediaSettings, Settings, StartSettings};
use kramik_meta::{DEFAULT_VERSION, Hosts};
use kramik_store::{Location, PostgresUrl};
use secrecy::{ExposeSecret, SecretString};

const DEFAULT_RETENTION_DAYS: u16 = 90;
const SHORTEST_RETENTION_DAYS: u16 = 8;
const DEFAULT_BACKUPS_KEPT: u16 = 7;
const PEEK_WITHIN: Duration = Duration::from_secs(3);
const LETS_ENCRYPT: &str = "https://acme-v02.api.letsencrypt.org/directory";

pub struct Config {
    path: PathBuf,
    text: String,
    file: file::File,
    /// The same file, for what shows or compares its tables as they were written.
    untyped: serde_json::Value,
    environment: Environment,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| match path.exists() {
            true => format!("cannot read {}", path.display()),
            false => format!("cannot read {} (`kramik init` writes one)", path.display()),
        })?;
        Self::parse(path, text)
    }

    /// `path` names the text in errors, and other paths are relative to its folder.
    pub fn parse(path: &Path, text: String) -> Result<Self> {
        // The parser's own report quotes the line, and the line can hold a token.
        let refuse = |error: &toml::de::Error, key: String| {
            let key =
                if matches!(key.as_str(), "" | ".") { String::new() } else { format!("{key}: ") };
            refusal(
                path,
                &text,
                error.span().unwrap_or_default(),
                &format!("{key}{}", error.message()),
            )
        };
        let document =
            toml::Deserializer::parse(&text).map_err(|error| refuse(&error, String::new()))?;
        let file = serde_path_to_error::deserialize(document).map_err(|error| {
            let steps = error.path().to_string();
            refuse(
                error.inner(),
                steps
                    .split('.')
                    .filter(|step| !step.starts_with('$'))
                    .collect::<Vec<_>>()
                    .join("."),
            )
        })?;
        let untyped = toml::from_str(&text).map_err(|error| refuse(&error, String::new()))?;
        Ok(Self {
            path: path.to_owned(),
            text,
            file,
            untyped,
            environment: Environment::beside(path),
        })
    }

    /// Lets the command's flags win over the file.
    pub fn with_flags(
        mut self,
        listen: Option<SocketAddr>,
        domain: Option<String>,
        acme_directory: Option<url::Url>,
    ) -> Self {
        self.file.listen = listen.or(self.file.listen);
        self.file.domain = domain.map(|name| toml::Spanned::new(0..0, name)).or(self.file.domain);
        self.file.acme_directory = acme_directory.map(WebUrl).or(self.file.acme_directory);
        self
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The name to get a certificate for, and the ACME directory to get it from.
    pub fn https(&self) -> Result<Option<(String, String)>> {
        let Some(domain) = &self.file.domain else { return Ok(None) };
        let Ok(url::Host::Domain(name)) = url::Host::parse(domain.get_ref().trim()) else {
            let cause = "expected a name such as shop.example.com, with no https:// and no port";
            return Err(match domain.span().is_empty() {
                true => anyhow!("--domain: {cause}"),
                false => self.refuse(domain.span(), format!("domain: {cause}")),
            });
        };
        let directory =
            self.file.acme_directory.as_ref().map_or(LETS_ENCRYPT, |url| url.0.as_str());
        Ok(Some((name, directory.to_owned())))
    }

    fn refuse(&self, span: Range<usize>, cause: impl AsRef<str>) -> anyhow::Error {
        refusal(&self.path, &self.text, span, cause.as_ref())
    }

    fn beside(&self, path: &Path) -> PathBuf {
        self.folder().join(path)
    }

    pub fn listen(&self) -> SocketAddr {
        let usual =
            if self.file.domain.is_some() { ([0, 0, 0, 0], 443) } else { ([127, 0, 0, 1], 8080) };
        self.file.listen.unwrap_or(usual.into())
    }

    pub fn public_url(&self) -> Option<url::Url> {
        let own =
            || format!("https://{}:{}", self.https().ok()??.0, self.listen().port()).parse().ok();
        self.file.public_url.clone().map(|url| url.0).or_else(own)
    }

    pub fn log_format(&self) -> LogFormat {
        self.file.log_format
    }

    /// `KRAMIK_DATABASE` stands in for a key that is left out.
    pub fn database(&self) -> Result<Location> {
        let folder = self.folder();
        let password = self.environment.get("PGPASSWORD");
        match (&self.file.database, self.environment.get("KRAMIK_DATABASE")) {
            (Some(text), _) => location(text.get_ref(), password, folder)
                .map_err(|cause| self.refuse(text.span(), format!("database: {cause}"))),
            (None, Some(text)) => location(&text, password, folder)
                .map_err(|cause| anyhow!("KRAMIK_DATABASE: {cause}")),
            (None, None) => Ok(Location::Sqlite(folder.join("kramik.db"))),
        }
    }

    fn backup(&self) -> Result<Option<BackupSettings>> {
        let written = self.file.backup.as_ref();
        let file::Backup { folder, keep } =
            written.map(|it| it.get_ref().clone()).unwrap_or_default();
        let Some(keep) = NonZeroUsize::new(keep.unwrap_or(DEFAULT_BACKUPS_KEPT).into()) else {
            return Ok(None);
        };
        match (self.database()?, written) {
            (Location::Sqlite(database), _) => {
                let folder = folder.map_or_else(|| database.with_file_name("backups"), |it| self.beside(&it));
                Ok(Some(BackupSettings { folder, keep }))
            }
            (Location::Postgres(_), None) => Ok(None),
            (Location::Postgres(_), Some(table)) => Err(self.refuse(
                table.span(),
                "[backup] is for SQLite; for PostgreSQL, run `kramik backup` or pg_dump from a timer",
            )),
        }
    }

    /// Why the `environment` file beside the config was not read, if there is one and it was not.
    pub fn environment_problem(&self) -> Option<&str> {
        self.environment.problem.as_deref()
    }

    pub fn shop_ids(&self) -> Vec<String> {
        self.file.shops.iter().map(|shop| shop.get_ref().id.clone()).collect()
    }

    /// The config wins over the environment. A blank secret counts as none, so that it can never
    /// match a blank header.
    fn secret(&self, in_file: &Option<SecretString>, variable: &str) -> Option<SecretString> {
        let present = |value: &str| {
            Some(value.trim()).filter(|value| !value.is_empty()).map(SecretString::from)
        };
        in_file
            .as_ref()
            .and_then(|value| present(value.expose_secret()))
            .or_else(|| present(&self.environment.get(variable)?))
    }

    fn retention(&self) -> Result<Option<Duration>> {
        let days = match &self.file.retention_days {
            None => DEFAULT_RETENTION_DAYS,
            Some(days) if (1..SHORTEST_RETENTION_DAYS).contains(days.get_ref()) => {
                let cause = format!(
                    "retention_days: expected {SHORTEST_RETENTION_DAYS} or more, since Meta can \
                     repeat a webhook for a week; 0 keeps everything"
                );
                return Err(self.refuse(days.span(), cause));
            }
            Some(days) => *days.get_ref(),
        };
        Ok((days > 0).then(|| Duration::from_hours(24 * u64::from(days))))
    }

    fn api_key(&self) -> Option<SecretString> {
        self.secret(&self.file.api_key, "KRAMIK_API_KEY")
    }

    fn app_secret(&self) -> Option<SecretString> {
        self.secret(&self.file.meta.app_secret, "KRAMIK_APP_SECRET")
    }

    pub(crate) fn start_settings(&self) -> Result<StartSettings> {
        let file = &self.file;
        let stand_in = file.meta.graph_url.clone().map(|url| Hosts::stand_in(url.0));
        Ok(StartSettings {
            hosts: stand_in.unwrap_or_else(Hosts::meta),
            api_version: self.api_version()?,
            model: self.model(),
            retention: self.retention()?,
            backup: self.backup()?,
            media: MediaSettings {
                allow_private_hosts: file.media.allow_private_hosts,
                send_by_url: file.media.send_by_url,
            },
        })
    }

    /// The engine's settings. A shop with a file can be opened only once the store is open.
    pub(crate) fn settings(&self) -> Result<Settings> {
        let meta = &self.file.meta;
        Ok(Settings {
            shops: self.shops()?,
            accounts: self.accounts()?,
            app_id: meta.app_id.clone().map(|id| id.0),
            login_config_id: meta.login_config_id.clone().map(|id| id.0),
            app_secret: self.app_secret(),
            verify_token: self.secret(&meta.verify_token, "KRAMIK_VERIFY_TOKEN"),
            api_key: self.api_key(),
            alerts: self.file.alerts.as_ref().map(Alerts::settings),
            public_url: self.public_url(),
            ..Settings::default()
        })
    }

    /// The settings with those that the database holds, as a server would run them. A database that
    /// does not answer adds none.
    pub(crate) async fn all_settings(&self) -> Result<Settings> {
        let (settings, database) = (self.settings()?, self.database()?);
        let (sender, stored) = tokio::sync::oneshot::channel();
        // Not on the runtime's pool, which would wait at exit for a database that hangs.
        std::thread::spawn(move || {
            sender.send(kramik_store::peek_at_settings(&database).unwrap_or_default())
        });
        let stored = tokio::time::timeout(PEEK_WITHIN, stored).await.ok().and_then(Result::ok);
        Ok(settings.with_stored(&stored.unwrap_or_default()))
    }

    /// A server that ends TLS itself has no proxy in front, unless the config says so.
    pub(crate) fn proxies(&self) -> Option<u8> {
        self.file.proxies.or(self.file.domain.as_ref().map(|_| 0))
    }

    fn api_version(&self) -> Result<String> {
        match &self.file.meta.api_version {
            None => Ok(DEFAULT_VERSION.into()),
            Some(version) if kramik_meta::is_version(version.get_ref()) => {
                Ok(version.get_ref().clone())
            }
            Some(version) => Err(self.refuse(
                version.span(),
                format!("meta.api_version: expected a version such as \"{DEFAULT_VERSION}\""),
            )),
        }
    }
}

/// Reads a `postgres://` URL, or the path of a SQLite file relative to `folder`.
pub fn location(text: &str, password: Option<String>, folder: &Path) -> Result<Location, String> {
    match text.trim().split_once("://") {
        Some(("postgres" | "postgresql", _)) => {
            let url = PostgresUrl::parse(text.trim(), password.as_deref(), folder)?;
            Ok(Location::Postgres(Box::new(url)))
        }
        None if !text.trim().is_empty() => Ok(Location::Sqlite(folder.join(text))),
        _ => Err("expected the path of a file, or a URL that begins with postgres://".into()),
    }
}

fn refusal(path: &Path, text: &str, span: Range<usize>, cause: &str) -> anyhow::Error {
    let line = text.as_bytes().iter().take(span.start).filter(|&&byte| byte == b'\n').count() + 1;
    anyhow!("{}, line {line}: {cause}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    const ACCOUNT: &str =
        "[meta]\napp_secret = 's'\n\n[[account]]\nchannel = 'messenger'\nid = 1001\n";

    fn refusal(text: &str) -> String {
        let settings = Config::parse(Path::new("kramik.toml"), text.into())
            .and_then(|config| config.start_settings().and(config.settings()));
        settings.err().expect("the config is refused").to_string()
    }

    #[test]
    fn a_refusal_names_the_file_the_line_and_the_cause() {
        for (text, expected) in [
            (
                "\nlisten = 'nowhere'".to_owned(),
                "kramik.toml, line 2: listen: invalid socket address",
            ),
            (
                format!("{ACCOUNT}tokn = 't'"),
                "kramik.toml, line 7: account[0].tokn: unknown field `tokn`",
            ),
            (
                ACCOUNT.to_owned(),
                "kramik.toml, line 4: account 1001 has no token; set `token`, or KRAMIK_TOKEN_1001",
            ),
            (
                format!("{ACCOUNT}token = 't'\nshop = 'himal'"),
                "line 4: account 1001 names the shop \"himal\"",
            ),
            (
                format!("{ACCOUNT}token = 't'\ncalls_per_second = 0"),
                "line 8: account[0].calls_per_second",
            ),
            (
                "database = 'postgres://db/shop'\n[backup]\nkeep = 3".to_owned(),
                "line 2: [backup] is for SQLite",
            ),
            ("[meta]\napi_version = '26'".to_owned(), "line 2: meta.api_version"),
        ] {
            assert!(refusal(&text).contains(expected), "{}", refusal(&text));
        }
    }

    #[test]
    fn a_broken_line_is_not_quoted_since_it_may_hold_a_token() {
        let refusal = refusal(&format!("{ACCOUNT}token = \"EAAB-secret"));
        assert!(refusal.contains("line 7") && !refusal.contains("EAAB"), "{refusal}");
    }

    #[test]
    fn a_file_saved_by_notepad_is_read() {
        let text = format!("\u{feff}{ACCOUNT}token = ' t '\n").replace('\n', "\r\n");
        let settings = Config::parse(Path::new("k.toml"), text).unwrap().settings().unwrap();
        assert_eq!(settings.accounts[0].token.expose_secret(), "t");
    }
}
