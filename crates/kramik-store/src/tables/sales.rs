//! What a shop has sold, and what it was asked for and did not have.

use kramik_core::responder::Unmet;
use kramik_core::{ConversationId, Timestamp};
use serde::Deserialize;

use crate::sql::{Sql, values};
use crate::{Result, Store};

const ORDERS_PER_READ: usize = 1000;

/// The part of an order that sales figures need. Reading no more keeps a busy month quick.
#[derive(Debug, Deserialize)]
pub struct Sale {
    pub placed_at: Timestamp,
    pub total: u64,
    pub items: Vec<SoldItem>,
}

#[derive(Debug, Deserialize)]
pub struct SoldItem {
    pub name: String,
    pub quantity: u32,
}

impl Store {
    /// The orders placed since then that are not cancelled, the newest first.
    pub async fn sales(&self, shop: &str, since: Timestamp) -> Result<Vec<Sale>> {
        let select = "SELECT id, order_json FROM orders
            WHERE shop = ?1 AND id < ?2 AND status <> 'cancelled' ORDER BY id DESC LIMIT ?3";
        let shop = shop.to_owned();
        self.read(move |sql| {
            let (mut sales, mut before) = (Vec::<Sale>::new(), i64::MAX);
            loop {
                let (count, bound) = (sales.len(), before);
                sql.each(select, values![shop, bound, ORDERS_PER_READ], &mut |row| {
                    before = row.get(0)?;
                    sales.extend(Some(row.json::<Sale>(1)?).filter(|it| it.placed_at >= since));
                    Ok(())
                })?;
                if sales.len() == count {
                    return Ok(sales);
                }
            }
        })
        .await
    }

    /// The items that most customers asked for since then while they were not in stock.
    pub async fn unmet(
        &self,
        shop: &str,
        since: Timestamp,
        limit: usize,
    ) -> Result<Vec<(String, usize)>> {
        let select = "SELECT item, count(*) FROM unmet WHERE shop = ?1 AND asked_at >= ?2
            GROUP BY item ORDER BY 2 DESC, 1 LIMIT ?3";
        let shop = shop.to_owned();
        self.read(move |sql| {
            sql.all(select, values![shop, since, limit], |row| Ok((row.get(0)?, row.get(1)?)))
        })
        .await
    }
}

pub(super) fn note_unmet(
    sql: &mut dyn Sql,
    conversation: ConversationId,
    unmet: &Unmet,
) -> Result<()> {
    let put = "INSERT INTO unmet (conversation, item, shop, asked_at) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (conversation, item) DO UPDATE SET asked_at = excluded.asked_at";
    sql.execute(put, values![conversation, unmet.item, unmet.shop, unmet.asked_at]).map(drop)
}
