//! The browsers that take Web Push.

use crate::sql::{Row, values};
use crate::{Result, Store};

/// With more browsers than this for one shop, the oldest is dropped.
const MOST_FOR_A_SHOP: u32 = 50;
const COLUMNS: &str = "id, shop, endpoint, p256dh, auth, language, login, session";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PushSubscription {
    /// Given by the store.
    pub id: i64,
    /// Empty for the operator's own alerts.
    pub shop: String,
    pub endpoint: String,
    /// The browser's public key and its secret, in base64url.
    pub p256dh: String,
    pub auth: String,
    pub language: String,
    /// Revoking this login, or signing this session out, ends the subscription.
    pub login: Option<String>,
    pub session: String,
}

fn subscription(row: &dyn Row) -> Result<PushSubscription> {
    Ok(PushSubscription {
        id: row.get(0)?,
        shop: row.get(1)?,
        endpoint: row.get(2)?,
        p256dh: row.get(3)?,
        auth: row.get(4)?,
        language: row.get(5)?,
        login: row.get(6)?,
        session: row.get(7)?,
    })
}

impl Store {
    pub async fn put_push_subscription(&self, new: PushSubscription) -> Result<()> {
        let put = "INSERT INTO push_subscriptions (shop, endpoint, p256dh, auth, language, login, session)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (shop, endpoint)
            DO UPDATE SET p256dh = ?3, auth = ?4, language = ?5, login = ?6, session = ?7";
        let trim = "DELETE FROM push_subscriptions WHERE shop = ?1 AND id NOT IN
            (SELECT id FROM push_subscriptions WHERE shop = ?1 ORDER BY id DESC LIMIT ?2)";
        let PushSubscription { shop, endpoint, p256dh, auth, language, login, session, .. } = new;
        self.write(move |sql| {
            sql.execute(put, values![shop, endpoint, p256dh, auth, language, login, session])?;
            sql.execute(trim, values![shop, MOST_FOR_A_SHOP]).map(drop)
        })
        .await
    }

    pub async fn push_subscriptions(&self, shop: &str) -> Result<Vec<PushSubscription>> {
        let select = format!("SELECT {COLUMNS} FROM push_subscriptions WHERE shop = ?1");
        let shop = shop.to_owned();
        self.read(move |sql| sql.all(&select, values![shop], subscription)).await
    }

    pub async fn push_subscription(&self, id: i64) -> Result<Option<PushSubscription>> {
        let select = format!("SELECT {COLUMNS} FROM push_subscriptions WHERE id = ?1");
        self.read(move |sql| sql.one(&select, values![id], subscription)).await
    }

    pub async fn delete_push_subscription(&self, shop: &str, endpoint: &str) -> Result<()> {
        let delete = "DELETE FROM push_subscriptions WHERE shop = ?1 AND endpoint = ?2";
        let (shop, endpoint) = (shop.to_owned(), endpoint.to_owned());
        self.write(move |sql| sql.execute(delete, values![shop, endpoint]).map(drop)).await
    }
}
