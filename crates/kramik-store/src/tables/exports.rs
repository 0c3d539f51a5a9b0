//! The batches in which new orders were exported for a courier.

use kramik_core::Timestamp;
use kramik_core::order::Order;

use super::orders::stored_order;
use crate::records::StoredOrder;
use crate::sql::{Sql, ToValue, Value, to_json, values};
use crate::{Result, Store, StoreError};

/// A statement for each order would take PostgreSQL too many round trips for a large export.
const ORDERS_PER_STATEMENT: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    pub id: i64,
    pub exported_at: Timestamp,
    /// How many orders it marked.
    pub orders: usize,
}

impl Store {
    /// The placed and confirmed orders with an id above `after`, the oldest first.
    pub async fn ready_orders(
        &self,
        shop: Option<String>,
        after: i64,
        limit: usize,
    ) -> Result<Vec<StoredOrder>> {
        let select = match shop {
            Some(_) => {
                "SELECT id, conversation, order_json FROM orders WHERE shop = ?1
                 AND status IN ('placed', 'confirmed') AND id > ?2 ORDER BY id LIMIT ?3"
            }
            None => {
                "SELECT id, conversation, order_json FROM orders WHERE CAST(?1 AS TEXT) IS NULL
                 AND status IN ('placed', 'confirmed') AND id > ?2 ORDER BY id LIMIT ?3"
            }
        };
        self.read(move |sql| sql.all(select, values![shop, after, limit], stored_order)).await
    }

    /// With the shop's ready orders in runs of `size`, an `after` for each run but the first.
    pub async fn later_runs_of_ready_orders(&self, shop: &str, size: usize) -> Result<Vec<i64>> {
        let select = "SELECT id - 1 FROM (
                          SELECT id, row_number() OVER (ORDER BY id) - 1 AS place FROM orders
                          WHERE shop = ?1 AND status IN ('placed', 'confirmed')) AS ready
                      WHERE place > 0 AND place % ?2 = 0 ORDER BY id";
        let shop = shop.to_owned();
        self.read(move |sql| sql.all(select, values![shop, size], |row| row.get(0))).await
    }

    /// Sets `exported_at` on all the orders, and returns the id of the batch that they now form.
    /// If any order has changed since it was read, this is a conflict and none is marked.
    pub async fn mark_exported(
        &self,
        orders: Vec<StoredOrder>,
        now: Timestamp,
        request: Option<String>,
    ) -> Result<i64> {
        self.write(move |sql| {
            let insert = "INSERT INTO exports (exported_at, request) VALUES (?1, ?2) RETURNING id";
            let id = sql.scalar(insert, values![now, request])?.ok_or(StoreError::Conflict)?;
            orders.chunks(ORDERS_PER_STATEMENT).try_for_each(|some| mark(sql, id, some, now))?;
            Ok(id)
        })
        .await
    }

    /// The latest batch that this request has made since then.
    pub async fn export_by(&self, request: String, since: Timestamp) -> Result<Option<i64>> {
        let select = "SELECT max(id) FROM exports WHERE request = ?1 AND exported_at >= ?2";
        self.read(move |sql| sql.scalar(select, values![request, since])).await
    }

    /// The latest batches, newest first. With a `shop`, only that shop's orders count.
    pub async fn exports(&self, shop: Option<String>, limit: usize) -> Result<Vec<Export>> {
        let select = match shop {
            Some(_) => {
                "SELECT export, (SELECT exported_at FROM exports WHERE id = export), count(*)
                 FROM exported_orders WHERE shop = ?1 GROUP BY export ORDER BY export DESC LIMIT ?2"
            }
            None => {
                "SELECT id, exported_at, (SELECT count(*) FROM exported_orders WHERE export = id)
                 FROM exports WHERE CAST(?1 AS TEXT) IS NULL ORDER BY id DESC LIMIT ?2"
            }
        };
        self.read(move |sql| {
            sql.all(select, values![shop, limit], |row| {
                Ok(Export { id: row.get(0)?, exported_at: row.get(1)?, orders: row.get(2)? })
            })
        })
        .await
    }

    /// A batch's orders as they stand now, oldest first. With a `shop`, only that shop's.
    pub async fn exported_orders(&self, id: i64, shop: Option<String>) -> Result<Vec<StoredOrder>> {
        let select =
            "SELECT id, conversation, order_json FROM exported_orders JOIN orders ON id = order_id
                      WHERE export = ?1 AND (CAST(?2 AS TEXT) IS NULL OR exported_orders.shop = ?2)
                      ORDER BY order_id";
        self.read(move |sql| sql.all(select, values![id, shop], stored_order)).await
    }
}

fn mark(sql: &mut dyn Sql, export: i64, orders: &[StoredOrder], now: Timestamp) -> Result<()> {
    // Unused places are null, so that each statement has one text and is prepared once.
    let padded = |mut values: Vec<Value<'static>>, per_order: usize| {
        values.resize(per_order * ORDERS_PER_STATEMENT, Value::Null);
        values
    };
    let list = |item: fn(usize) -> String| {
        (1..=ORDERS_PER_STATEMENT).map(item).collect::<Vec<_>>().join(",")
    };
    let ids = list(|place| format!("?{place}"));
    let mut id_values = padded(orders.iter().map(|it| Value::Integer(it.id)).collect(), 1);

    // The update changes nothing but locks the orders, so that none changes before it is marked.
    let lock = format!(
        "UPDATE orders SET status = status WHERE id IN ({ids}) RETURNING id, conversation, order_json"
    );
    let current = sql.all(&lock, &id_values, stored_order)?;
    if !orders.iter().all(|read| current.contains(read)) {
        return Err(StoreError::Conflict);
    }

    let mut marked = Vec::new();
    for StoredOrder { id, order, .. } in current {
        let json = to_json(&Order { exported_at: Some(now), ..order })?;
        marked.extend([Value::Integer(id), Value::Text(json.into())]);
    }
    let rows = list(|row| format!("(CAST(?{} AS BIGINT), ?{})", 2 * row - 1, 2 * row));
    let update = format!(
        "WITH marked (id, json) AS (VALUES {rows})
         UPDATE orders SET order_json = marked.json FROM marked WHERE orders.id = marked.id"
    );
    sql.execute(&update, &padded(marked, 2))?;

    id_values.push(export.to_value());
    let insert = format!(
        "INSERT INTO exported_orders (export, order_id, shop)
         SELECT ?{}, id, shop FROM orders WHERE id IN ({ids})",
        id_values.len()
    );
    sql.execute(&insert, &id_values).map(drop)
}
