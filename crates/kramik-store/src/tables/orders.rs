//! Orders, the stock that they take, and a shop's other counts.

use std::collections::BTreeMap;

use kramik_core::ConversationId;
use kramik_core::job::Job;
use kramik_core::order::{Order, OrderItem, OrderStatus, OrderWrite, Taken};

use super::jobs;
use crate::records::{NO_CONVERSATION, OrderQuery, Sold, StoredOrder};
use crate::sql::{Row, Sql, from_json, to_json, values};
use crate::{Result, Store, StoreError};

const RECENT_ORDERS: u32 = 5;

/// Names the request that makes an order. `fingerprint` tells a repeat from another request.
#[derive(Clone, Debug)]
pub struct OrderRequestKey {
    pub key: String,
    pub fingerprint: String,
}

impl Store {
    pub async fn orders(&self, query: OrderQuery) -> Result<Vec<StoredOrder>> {
        let OrderQuery { shop, after, limit } = query;
        self.read(move |sql| match &shop {
            Some(shop) => sql.all(
                "SELECT id, conversation, order_json FROM orders WHERE shop = ?1 AND id > ?2 ORDER BY id LIMIT ?3",
                values![shop, after, limit],
                stored_order,
            ),
            None => sql.all(
                "SELECT id, conversation, order_json FROM orders WHERE id > ?1 ORDER BY id LIMIT ?2",
                values![after, limit],
                stored_order,
            ),
        })
        .await
    }

    pub async fn order(&self, id: i64) -> Result<Option<StoredOrder>> {
        let select = "SELECT id, conversation, order_json FROM orders WHERE id = ?1";
        self.read(move |sql| sql.one(select, values![id], stored_order)).await
    }

    /// The order that was made under this key, with its request's fingerprint.
    pub async fn order_by_request(&self, key: &str) -> Result<Option<(StoredOrder, String)>> {
        let select = "SELECT id, conversation, order_json, fingerprint
        FROM order_requests JOIN orders ON id = order_id WHERE key = ?1";
        let key = key.to_owned();
        self.read(move |sql| {
            sql.one(select, values![key], |row| Ok((stored_order(row)?, row.get(3)?)))
        })
        .await
    }

    /// As [`OrderWrite::Place`], but not as part of a conversation's step. A key that has been used is
    /// a conflict too.
    pub async fn place_order(
        &self,
        conversation: ConversationId,
        order: Order,
        request: OrderRequestKey,
        caused: Vec<Job>,
    ) -> Result<StoredOrder> {
        let note = "INSERT INTO order_requests (key, fingerprint, order_id) VALUES (?1, ?2, ?3)
        ON CONFLICT (key) DO NOTHING";
        self.write(move |sql| {
            let id = place(sql, conversation, &order)?;
            one_row(sql.execute(note, values![request.key, request.fingerprint, id])?)?;
            let chat = Some(conversation).filter(|&it| it != NO_CONVERSATION);
            caused.iter().try_for_each(|job| jobs::insert(sql, chat, job))?;
            Ok(StoredOrder { id, conversation, order: order.clone() })
        })
        .await
    }

    pub async fn order_numbered(&self, shop: &str, number: u32) -> Result<Option<StoredOrder>> {
        let select =
            "SELECT id, conversation, order_json FROM orders WHERE shop = ?1 AND number = ?2";
        let shop = shop.to_owned();
        self.read(move |sql| sql.one(select, values![shop, number], stored_order)).await
    }

    /// The shop's orders with this status and an id below `before`, the newest first.
    pub async fn orders_with_status(
        &self,
        shop: &str,
        status: OrderStatus,
        before: i64,
        limit: usize,
    ) -> Result<Vec<StoredOrder>> {
        let select = "SELECT id, conversation, order_json FROM orders
                      WHERE shop = ?1 AND status = ?2 AND id < ?3 ORDER BY id DESC LIMIT ?4";
        let shop = shop.to_owned();
        self.read(move |sql| {
            sql.all(select, values![shop, status.name(), before, limit], stored_order)
        })
        .await
    }

    /// How many of the shop's orders have this status, up to `most`.
    pub async fn count_orders(
        &self,
        shop: &str,
        status: OrderStatus,
        most: usize,
    ) -> Result<usize> {
        let count = "SELECT count(*) FROM
                     (SELECT 1 FROM orders WHERE shop = ?1 AND status = ?2 LIMIT ?3) AS some_orders";
        let shop = shop.to_owned();
        self.read(move |sql| {
            Ok(sql.scalar(count, values![shop, status.name(), most])?.unwrap_or(0))
        })
        .await
    }

    /// As [`OrderWrite::Change`], but not as part of a conversation's step. If the order then has a
    /// notice due, its conversation is due too, and that conversation's next commit is a conflict.
    pub async fn change_order(&self, from: Order, to: Order, caused: Vec<Job>) -> Result<()> {
        let wake = "UPDATE conversations SET wake_at = 0, epoch = epoch + 1
            WHERE id = (SELECT conversation FROM orders WHERE shop = ?1 AND number = ?2)";
        self.write(move |sql| {
            if to.has_due_notice() {
                sql.execute(wake, values![to.shop, to.number])?;
            }
            change(sql, &from, &to)?;
            caused.iter().try_for_each(|job| jobs::insert(sql, None, job))
        })
        .await
    }

    pub async fn sold(&self, shop: &str) -> Result<Sold> {
        let shop = shop.to_owned();
        self.read(move |sql| {
            Ok(Sold { last_order_number: last_number(sql, &shop)?, ..sold(sql, &shop)? })
        })
        .await
    }

    /// Adds one to the calls under this name on that day, and returns their number. A shop's calls
    /// to the language model go under its id.
    pub async fn count_call(&self, name: &str, day: i64) -> Result<u32> {
        let shop = name.to_owned();
        let count = "INSERT INTO model_calls (shop, day, calls) VALUES (?1, ?2, 1)
                     ON CONFLICT (shop) DO UPDATE SET day = excluded.day,
                         calls = CASE model_calls.day WHEN excluded.day THEN model_calls.calls + 1 ELSE 1 END
                     RETURNING calls";
        self.write(move |sql| Ok(sql.scalar(count, values![shop, day])?.unwrap_or(1))).await
    }
}

/// The highest number that the shop's orders have used, or that a restore has skipped.
pub(crate) fn last_number(sql: &mut dyn Sql, shop: &str) -> Result<Option<u32>> {
    let select = "SELECT max(number) FROM (SELECT max(number) AS number FROM orders WHERE shop = ?1
                  UNION ALL SELECT number FROM order_floors WHERE shop = ?1) AS used";
    sql.scalar(select, values![shop])
}

/// An SQL query for the highest id that an order has had, or that a restore has skipped.
macro_rules! last_id {
    () => {
        "SELECT coalesce(max(id), 0) FROM (SELECT max(id) AS id FROM orders
         UNION ALL SELECT max(id) FROM order_floors) AS used"
    };
}

pub(crate) fn last_id(sql: &mut dyn Sql) -> Result<i64> {
    Ok(sql.scalar(last_id!(), values![])?.unwrap_or(0))
}

/// Reads only what every format has, so it leaves out the numbers that a restore has skipped.
pub(crate) fn sold(sql: &mut dyn Sql, shop: &str) -> Result<Sold> {
    let taken = |row: &dyn Row| {
        let (product, variant) = (row.get(0)?, row.get(1)?);
        Ok(Taken { product, variant, sheet_stock: row.get(2)?, quantity: row.get(3)? })
    };
    let last = "SELECT max(number) FROM orders WHERE shop = ?1";
    let all = "SELECT product, variant, sheet_stock, quantity FROM taken WHERE shop = ?1";
    Ok(Sold {
        last_order_number: sql.scalar(last, values![shop])?,
        taken: sql.all(all, values![shop], taken)?,
    })
}

/// Reads `id, conversation, order_json`.
pub(super) fn stored_order(row: &dyn Row) -> Result<StoredOrder> {
    Ok(StoredOrder { id: row.get(0)?, conversation: row.get(1)?, order: row.json(2)? })
}

pub(super) fn write(
    sql: &mut dyn Sql,
    conversation: ConversationId,
    write: &OrderWrite,
) -> Result<()> {
    match write {
        OrderWrite::Place(order) => place(sql, conversation, order).map(drop),
        OrderWrite::Change { from, to } => change(sql, from, to),
    }
}

/// Returns the order's id.
fn place(sql: &mut dyn Sql, conversation: ConversationId, order: &Order) -> Result<i64> {
    move_stock(sql, &order.shop, &[], &order.items)?;
    // Ids from a sequence could commit out of order, and a reader who pages by id would miss one.
    let insert = concat!(
        "INSERT INTO orders (id, shop, number, conversation, status, order_json) VALUES ((",
        last_id!(),
        ") + 1, ?1, ?2, ?3, ?4, ?5) ON CONFLICT (shop, number) DO NOTHING RETURNING id"
    );
    let row = to_json(order)?;
    let id = sql.scalar(
        insert,
        values![order.shop, order.number, conversation, order.status.name(), row],
    )?;
    id.ok_or(StoreError::Conflict)
}

fn change(sql: &mut dyn Sql, from: &Order, to: &Order) -> Result<()> {
    let select = "SELECT order_json FROM orders WHERE shop = ?1 AND number = ?2";
    let stored: String =
        sql.scalar(select, values![from.shop, from.number])?.ok_or(StoreError::Conflict)?;
    if from_json::<Order>(&stored)? != *from {
        return Err(StoreError::Conflict);
    }
    one_row(sql.execute(
        "UPDATE orders SET order_json = ?1, status = ?5 WHERE shop = ?2 AND number = ?3 AND order_json = ?4",
        values![to_json(to)?, from.shop, from.number, stored, to.status.name()],
    )?)?;
    note_parcel(sql, from, to)?;
    move_stock(sql, &from.shop, from.held_items(), to.held_items())
}

/// Takes what `after` holds more of than `before`, and gives back what it holds less of. A conflict
/// if there is not that much to take.
fn move_stock(
    sql: &mut dyn Sql,
    shop: &str,
    before: &[OrderItem],
    after: &[OrderItem],
) -> Result<()> {
    let take = "INSERT INTO taken (shop, product, variant, sheet_stock, quantity) VALUES (?1, ?2, ?3, ?4, ?5)
        ON CONFLICT (shop, product, variant) DO UPDATE SET sheet_stock = excluded.sheet_stock,
            quantity = excluded.quantity
                + CASE taken.sheet_stock WHEN excluded.sheet_stock THEN taken.quantity ELSE 0 END
        RETURNING quantity";
    let give_back =
        "UPDATE taken SET quantity = CASE WHEN quantity > ?5 THEN quantity - ?5 ELSE 0 END
        WHERE shop = ?1 AND product = ?2 AND variant = ?3 AND sheet_stock = ?4";
    let mut changes = BTreeMap::<_, i64>::new();
    for (items, sign) in [(before, -1), (after, 1)] {
        for item in items {
            let Some(stock) = item.sheet_stock else { continue };
            *changes.entry((&item.product, &item.variant, stock)).or_default() +=
                sign * i64::from(item.quantity);
        }
    }
    for ((product, variant, stock), change) in changes {
        let quantity = change.abs();
        let row = values![shop, product, variant, stock, quantity];
        if change < 0 {
            sql.execute(give_back, row)?;
        } else if change > 0 && sql.scalar::<u32>(take, row)? > Some(stock) {
            return Err(StoreError::Conflict);
        }
    }
    Ok(())
}

fn one_row(changed: u64) -> Result<()> {
    if changed == 1 { Ok(()) } else { Err(StoreError::Conflict) }
}

/// The latest few, and any older one with a notice that has not gone.
pub(super) fn of_conversation(sql: &mut dyn Sql, id: ConversationId) -> Result<Vec<Order>> {
    let select = "SELECT order_json FROM orders WHERE conversation = ?1 ORDER BY id DESC LIMIT ?2";
    let mut orders: Vec<Order> = sql.all(select, values![id, RECENT_ORDERS], |row| row.json(0))?;
    if orders.len() == RECENT_ORDERS as usize {
        let older = r#"SELECT order_json FROM (SELECT id, order_json FROM orders WHERE conversation = ?1
            ORDER BY id DESC LIMIT 1000 OFFSET ?2) AS older
            WHERE order_json LIKE '%"state":"due"%' OR order_json LIKE '%"state":"held"%' ORDER BY id DESC"#;
        orders.extend(sql.all(older, values![id, RECENT_ORDERS], |row| row.json(0))?);
    }
    Ok(orders)
}

fn parcel_row(order: &Order) -> (bool, Option<&str>) {
    let is_followed = order.shipment.as_ref().is_some_and(|it| it.is_followed);
    (is_followed, Some(&*order.phone).filter(|_| order.returned.is_some() && order.has_customer()))
}

/// Keeps the `parcels` table in step with a change to an order.
pub(super) fn note_parcel(sql: &mut dyn Sql, from: &Order, to: &Order) -> Result<()> {
    let put = "INSERT INTO parcels (shop, number, is_followed, phone) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (shop, number) DO UPDATE SET is_followed = excluded.is_followed, phone = excluded.phone";
    match parcel_row(to) {
        row if row == parcel_row(from) => Ok(()),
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
