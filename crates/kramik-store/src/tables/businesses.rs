//! Which WhatsApp business account holds each number, as the number's webhooks have shown.

use kramik_core::AccountId;

use crate::sql::values;
use crate::{Result, Store};

impl Store {
    pub async fn put_business(&self, account: &AccountId, business: &str) -> Result<()> {
        let put = "INSERT INTO account_businesses (account, business) VALUES (?1, ?2)
                   ON CONFLICT (account) DO UPDATE SET business = ?2";
        let (account, business) = (account.clone(), business.to_owned());
        self.write(move |sql| sql.execute(put, values![account, business]).map(drop)).await
    }

    /// Each known number, with its business account.
    pub async fn businesses(&self) -> Result<Vec<(AccountId, String)>> {
        self.read(|sql| {
            sql.all("SELECT account, business FROM account_businesses", values![], |row| {
                Ok((AccountId::new(&row.get::<String>(0)?), row.get(1)?))
            })
        })
        .await
    }
}
