//! Finds the orders whose parcel is on its way, and the buyers whose parcel came back.

use kramik_core::order::Order;

use super::orders::stored_order;
use crate::sql::{Sql, values};
use crate::{Result, Store, StoredOrder};

impl Store {
    pub async fn followed_parcels(&self, shop: &str) -> Result<Vec<StoredOrder>> {
        let select =
            "SELECT id, conversation, order_json FROM parcels JOIN orders USING (shop, number)
            WHERE shop = ?1 AND is_followed = 1 ORDER BY number";
        let shop = shop.to_owned();
        self.read(move |sql| sql.all(select, values![shop], stored_order)).await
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

fn row_of(order: &Order) -> (bool, Option<&str>) {
    let is_followed = order.shipment.as_ref().is_some_and(|it| it.is_followed);
    (is_followed, Some(&*order.phone).filter(|_| order.returned.is_some() && order.has_customer()))
}

/// Keeps the table in step with a change to an order.
pub(super) fn note_change(sql: &mut dyn Sql, from: &Order, to: &Order) -> Result<()> {
    let put = "INSERT INTO parcels (shop, number, is_followed, phone) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (shop, number) DO UPDATE SET is_followed = excluded.is_followed, phone = excluded.phone";
    match row_of(to) {
        row if row == row_of(from) => Ok(()),
        (false, None) => sql
            .execute(
                "DELETE FROM parcels WHERE shop = ?1 AND number = ?2",
                values![to.shop, to.number],
            )
            .map(drop),
        (is_followed, phone) => sql
            .execute(
                put,
                values![to.shop, to.number, u32::from(is_followed), phone.map(str::to_owned)],
            )
            .map(drop),
    }
}
