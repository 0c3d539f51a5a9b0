//! Finds the orders whose parcel is on its way, and the buyers whose parcel came back.

use super::orders::stored_order;
use crate::sql::values;
use crate::{Result, Store, StoredOrder};

impl Store {
    pub async fn followed_parcels(&self, shop: &str) -> Result<Vec<StoredOrder>> {
        let select =
            "SELECT id, conversation, order_json FROM parcels JOIN orders USING (shop, number)
            WHERE shop = ?1 AND is_followed = 1 ORDER BY number";
        let shop = shop.to_owned();
        self.read(move |sql| sql.all(select, values![shop], stored_order)).await
    }

    /// Reads all the shop's orders, so it is only for a tracking number that somebody has typed.
    pub async fn orders_tracked_as(&self, shop: &str, tracking: u64) -> Result<Vec<StoredOrder>> {
        let select = "SELECT id, conversation, order_json FROM orders WHERE shop = ?1 AND order_json LIKE ?2";
        let (shop, pattern) = (shop.to_owned(), format!(r#"%"tracking":"{tracking}"%"#));
        self.read(move |sql| sql.all(select, values![shop, pattern], stored_order)).await
    }

    /// The number of each of the shop's orders that came back, with its buyer's phone.
    pub async fn returns(&self, shop: &str) -> Result<Vec<(u32, String)>> {
        let (select, shop) = (
            "SELECT number, phone FROM parcels WHERE shop = ?1 AND phone IS NOT NULL",
            shop.to_owned(),
        );
        self.read(move |sql| sql.all(select, values![shop], |row| Ok((row.get(0)?, row.get(1)?))))
            .await
    }
}
