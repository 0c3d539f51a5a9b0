//! Who may use the console: owners' logins, and the sessions of signed-in browsers.

use kramik_core::Timestamp;

use crate::sql::{Row, from_json, to_json, values};
use crate::{Result, Store};

/// With this many sessions open, signing in ends the oldest session of that login, or of the operator.
const MOST_SESSIONS_EACH: u32 = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Login {
    pub id: String,
    pub shop: String,
    pub name: String,
    pub created_at: Timestamp,
    pub signed_in_at: Option<Timestamp>,
    /// Set for a client's key, which also opens the API. Its `shop` is empty.
    pub reach: Option<Reach>,
}

/// What a client's key is for. A shop brings its accounts with it. Stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Reach {
    pub accounts: Vec<String>,
    pub shops: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Session {
    Operator,
    Owner(Login),
}

impl Store {
    /// Does nothing if a login has this id.
    pub async fn add_login(&self, login: Login, key_hash: String) -> Result<()> {
        let insert =
            "INSERT INTO logins (id, hash, shop, name, created_at, reach_json) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT DO NOTHING";
        let Login { id, shop, name, created_at, reach, .. } = login;
        let reach = reach.as_ref().map(to_json).transpose()?;
        self.write(move |sql| {
            sql.execute(insert, values![id, key_hash, shop, name, created_at, reach]).map(drop)
        })
        .await
    }

    pub async fn logins(&self) -> Result<Vec<Login>> {
        let select = "SELECT id, shop, name, created_at, signed_in_at, reach_json FROM logins ORDER BY shop, created_at";
        self.read(move |sql| sql.all(select, values![], login)).await
    }

    pub async fn login_with_key(&self, key_hash: String) -> Result<Option<Login>> {
        let select = "SELECT id, shop, name, created_at, signed_in_at, reach_json FROM logins WHERE hash = ?1";
        self.read(move |sql| sql.one(select, values![key_hash], login)).await
    }

    /// Deletes a login, and ends its sessions.
    pub async fn revoke_login(&self, id: String) -> Result<()> {
        self.write(move |sql| {
            sql.execute("DELETE FROM logins WHERE id = ?1", values![id])?;
            sql.execute("DELETE FROM push_subscriptions WHERE login = ?1", values![id])?;
            sql.execute("DELETE FROM sessions WHERE login = ?1", values![id]).map(drop)
        })
        .await
    }

    /// Takes a removed account or shop out of every key, since its id may go to another client. A
    /// login that is left with nothing is revoked.
    pub async fn withdraw_from_logins(&self, gone: Reach) -> Result<()> {
        for login in self.logins().await? {
            let before =
                login.reach.unwrap_or(Reach { shops: vec![login.shop], ..Reach::default() });
            let mut reach = before.clone();
            reach.accounts.retain(|it| !gone.accounts.contains(it));
            reach.shops.retain(|it| !gone.shops.contains(it));
            if reach == Reach::default() {
                self.revoke_login(login.id).await?;
            } else if reach != before {
                let (update, json) =
                    ("UPDATE logins SET reach_json = ?1 WHERE id = ?2", to_json(&reach)?);
                self.write(move |sql| sql.execute(update, values![json, login.id])).await?;
            }
        }
        Ok(())
    }

    /// A session with no `login` is the operator's. Also deletes the sessions that have expired.
    pub async fn open_session(
        &self,
        hash: String,
        login: Option<String>,
        now: Timestamp,
        expires_at: Timestamp,
    ) -> Result<()> {
        self.write(move |sql| {
            sql.execute(
                "DELETE FROM sessions WHERE expires_at <= ?1 OR coalesce(login, '') = ?2 AND hash NOT IN
                     (SELECT hash FROM sessions WHERE coalesce(login, '') = ?2 ORDER BY expires_at DESC LIMIT ?3)",
                values![now, login.as_deref().unwrap_or(""), MOST_SESSIONS_EACH - 1],
            )?;
            sql.execute("UPDATE logins SET signed_in_at = ?1 WHERE id = ?2", values![now, login])?;
            let insert = "INSERT INTO sessions (hash, login, expires_at) VALUES (?1, ?2, ?3)";
            sql.execute(insert, values![hash, login, expires_at]).map(drop)
        })
        .await
    }

    pub async fn session(&self, hash: String, now: Timestamp) -> Result<Option<Session>> {
        let select = "SELECT id, shop, name, created_at, signed_in_at, reach_json, login
                      FROM sessions LEFT JOIN logins ON id = login
                      WHERE sessions.hash = ?1 AND expires_at > ?2 AND (login IS NULL OR id IS NOT NULL)";
        self.read(move |sql| {
            sql.one(select, values![hash, now], |row| match row.get::<Option<String>>(6)? {
                Some(_) => login(row).map(Session::Owner),
                None => Ok(Session::Operator),
            })
        })
        .await
    }

    pub async fn close_session(&self, hash: String) -> Result<()> {
        self.write(move |sql| {
            sql.execute("DELETE FROM push_subscriptions WHERE session = ?1", values![hash])?;
            sql.execute("DELETE FROM sessions WHERE hash = ?1", values![hash]).map(drop)
        })
        .await
    }
}

fn login(row: &dyn Row) -> Result<Login> {
    Ok(Login {
        id: row.get(0)?,
        shop: row.get(1)?,
        name: row.get(2)?,
        created_at: row.get(3)?,
        signed_in_at: row.get(4)?,
        reach: row.get::<Option<String>>(5)?.as_deref().map(from_json).transpose()?,
    })
}
