//! What the wording is told about an order.

use kramik_core::order::{Booking, Order};

use super::stock::item_name;
use crate::reply::ReplyBuilder;
use crate::wording::OrderFacts;

impl ReplyBuilder<'_> {
    pub fn order_facts(&self, order: &Order) -> OrderFacts {
        let (reply, parcel) = (self, order.parcel().filter(|it| it.booking == Booking::Booked));
        let unless_zero =
            |minor| if minor == 0 { String::new() } else { reply.minor_amount(minor) };
        let items: Vec<_> = (order.items.iter())
            .map(|item| {
                format!("{} x {}", item_name(&item.name, &item.label), reply.figure(item.quantity))
            })
            .collect();
        let phones: Vec<_> =
            [&order.phone].into_iter().chain(&order.other_phone).cloned().collect();
        let has_zone = || self.shop.zones.destination(&order.address).zone.is_some();
        OrderFacts {
            number: order.number.to_string(),
            items: items.join(", "),
            goods: reply.minor_amount(order.total.saturating_sub(order.delivery_charge)),
            charge: unless_zero(order.delivery_charge),
            is_free: order.delivery_charge == 0 && has_zone(),
            total: reply.minor_amount(order.total),
            advance: unless_zero(order.advance),
            rest: unless_zero(order.total.saturating_sub(order.advance)),
            days: reply.figure(order.delivery_days.as_deref().unwrap_or_default()),
            name: order.name.clone(),
            phone: phones.join(" / "),
            is_pickup: order.is_pickup,
            address: if order.is_pickup {
                reply.render_plain("pickup_address")
            } else {
                order.address.clone()
            },
            note: order.note.clone().unwrap_or_default(),
            courier: parcel.map(|it| it.courier.clone()).unwrap_or_default(),
            tracking: parcel.and_then(|it| it.tracking.clone()).unwrap_or_default(),
            courier_status: parcel.and_then(|it| it.status.clone()).unwrap_or_default(),
            is_returned: order.returned.is_some() || parcel.is_some_and(|it| it.is_coming_back),
            to_collect: unless_zero(order.to_collect()),
            ..OrderFacts::default()
        }
    }
}
