//! Prices a cart. Every amount comes from the catalogue, the settings and checked arithmetic.

use kramik_commerce::Money;
use kramik_commerce::catalog::Stock;
use kramik_core::order::{Order, OrderItem, OrderStatus};

use crate::language::Options;
use crate::state::{Cart, Line};
use crate::{DeliveryZone, Shop};

/// The delivery charge, total and advance for goods of a given value, in minor units.
pub(super) struct DeliveryTerms {
    pub charge: u64,
    pub total: u64,
    pub advance: u64,
}

impl Shop {
    /// The terms in a zone, or `None` if the total overflows. With no zone there is no charge.
    pub(super) fn terms(&self, zone: Option<&DeliveryZone>, goods: u64) -> Option<DeliveryTerms> {
        let is_free =
            self.profile.checkout.free_delivery_from.is_some_and(|from| goods >= from.minor());
        let charge = zone.filter(|_| !is_free).map_or(0, |zone| zone.charge.minor());
        let total = goods.checked_add(charge)?;
        let advance = match zone {
            Some(zone) if !zone.cod => total,
            _ => zone.and_then(|zone| zone.advance).map_or(0, Money::minor).min(total),
        };
        Some(DeliveryTerms { charge, total, advance })
    }

    pub(super) fn item(&self, line: &Line) -> Option<OrderItem> {
        let product = &self.catalog.products[self.position(&line.product)?];
        let [variant] = self.variants(line)[..] else { return None };
        Some(OrderItem {
            product: product.id.clone(),
            variant: variant.key(),
            name: product.name.clone(),
            label: [variant.label()]
                .into_iter()
                .chain(Options::unit(product))
                .collect::<Vec<_>>()
                .join(" ")
                .trim()
                .to_owned(),
            sku: variant.sku.clone(),
            quantity: line.quantity.unwrap_or(1),
            unit_price: variant.price.minor(),
            sheet_stock: match variant.stock {
                Stock::Counted(count) => Some(count),
                _ => None,
            },
        })
    }

    /// The items and their value. `None` until every line is one variant.
    pub(super) fn items(&self, cart: &Cart) -> Option<(Vec<OrderItem>, u64)> {
        let items = cart.lines.iter().map(|line| self.item(line)).collect::<Option<Vec<_>>>()?;
        let goods = items.iter().try_fold(0_u64, |sum, item| {
            sum.checked_add(item.unit_price.checked_mul(item.quantity.into())?)
        })?;
        (!items.is_empty()).then_some((items, goods))
    }

    /// The order that a complete cart would make now, without its number and times.
    pub(super) fn draft_order(&self, cart: &Cart) -> Option<Order> {
        let (items, goods) = self.items(cart)?;
        let address = cart.full_address(&self.zones)?;
        let destination = self.zones.destination(&address);
        let zone = destination.zone.map(|at| &self.profile.delivery[at]);
        let terms = self.terms(zone, goods)?;
        Some(Order {
            shop: self.profile.id.clone(),
            status: if terms.advance > 0 {
                OrderStatus::AwaitingAdvance
            } else {
                OrderStatus::Placed
            },
            currency: self.profile.currency.code().to_owned(),
            items,
            delivery_charge: terms.charge,
            total: terms.total,
            advance: terms.advance,
            name: cart.name.clone()?,
            phone: cart.phones.first()?.clone(),
            other_phone: cart.phones.get(1).cloned(),
            address,
            district: destination.district().map(str::to_owned),
            place: destination.name,
            delivery_days: zone.and_then(|zone| zone.days.clone()),
            note: cart.note.clone(),
            ..Order::default()
        })
    }
}

/// Whether two draft orders have the same summary. The sheet's stock count is not part of it.
pub(super) fn has_same_summary(a: &Order, b: &Order) -> bool {
    let visible = |order: &Order| {
        let mut order = order.clone();
        order.items.iter_mut().for_each(|item| item.sheet_stock = None);
        order
    };
    visible(a) == visible(b)
}
