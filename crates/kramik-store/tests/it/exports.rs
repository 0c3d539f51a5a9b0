//! The stories of the contract that concern exported orders.

use kramik_core::conversation::Writes;
use kramik_core::order::{Order, OrderWrite};
use kramik_store::*;

use crate::samples::*;
use crate::scratch::{TestStore, on_both_stores};

on_both_stores!(an_export_marks_all_of_its_orders_or_none_and_can_be_read_again);

async fn an_export_marks_all_of_its_orders_or_none_and_can_be_read_again(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    let place = |number| {
        let shop = if number == 1 { "tarai" } else { "himal" }.into();
        OrderWrite::Place(Box::new(Order { shop, number, ..Order::default() }))
    };
    let writes = Writes { orders: (1..=250).map(place).collect(), ..Writes::default() };
    store.commit(id, 0, &writes).await.unwrap();
    let all = async || store.orders(OrderQuery { limit: 999, ..Default::default() }).await.unwrap();

    assert_eq!(store.ready_orders(None, 0, 2).await.unwrap(), all().await[..2]);
    assert_eq!(store.ready_orders(Some("himal".into()), 0, 2).await.unwrap(), all().await[1..3]);
    assert_eq!(store.later_runs_of_ready_orders("himal", 100).await.unwrap(), [101, 201]);

    let stale = all().await;
    let last = stale[249].order.clone();
    store.change_order(last.clone(), Order { paid: 1, ..last }, Vec::new()).await.unwrap();
    assert!(matches!(store.mark_exported(stale, NOW, None).await, Err(StoreError::Conflict)));
    assert!(all().await.iter().all(|stored| stored.order.exported_at.is_none()));
    assert_eq!(store.exports(None, 9).await.unwrap(), []);

    let mut orders = all().await;
    let first = store.mark_exported(orders[..249].to_vec(), NOW, None).await.unwrap();
    let second = store.mark_exported(orders[249..].to_vec(), NOW, None).await.unwrap();
    orders.iter_mut().for_each(|stored| stored.order.exported_at = Some(NOW));
    assert_eq!(all().await, orders);
    assert_eq!(store.exported_orders(first, None).await.unwrap(), orders[..249]);
    assert_eq!(store.exported_orders(first, Some("tarai".into())).await.unwrap(), orders[..1]);
    let export = |id, orders| Export { id, exported_at: NOW, orders };
    assert_eq!(store.exports(None, 9).await.unwrap(), [export(second, 1), export(first, 249)]);
    assert_eq!(store.exports(Some("tarai".into()), 9).await.unwrap(), [export(first, 1)]);
}
