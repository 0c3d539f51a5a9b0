//! Prices a cart. Every amount comes from the catalogue, the settings and checked arithmetic.

use kramik_commerce::Money;
use kramik_commerce::catalog::{Product, Stock, Variant};
use kramik_core::order::{Order, OrderItem, OrderStatus};

use crate::language::Options;
use crate::state::{Cart, Line};
use crate::{DeliveryZone, Shop};

/// What stands in the address of an order that is collected, for programs that know only addresses.
const PICKUP_ADDRESS: &str = "Pick-up from the shop";

/// The delivery charge, total and advance for goods of a given value, in minor units.
pub(super) struct DeliveryTerms {
    pub charge: u64,
    pub total: u64,
    pub advance: u64,
}

impl Shop {
    /// The terms in a zone, or `None` if the total overflows. With no zone there is no charge.
    pub(super) fn terms(&self, zone: Option<&DeliveryZone>, goods: u64) -> Option<DeliveryTerms> {
        self.terms_with(zone, goods, None)
    }

    fn terms_with(
        &self,
        zone: Option<&DeliveryZone>,
        goods: u64,
        charge: Option<Money>,
    ) -> Option<DeliveryTerms> {
        let is_free =
            self.profile.checkout.free_delivery_from.is_some_and(|from| goods >= from.minor());
        let charge =
            charge.or(zone.filter(|_| !is_free).map(|zone| zone.charge)).map_or(0, Money::minor);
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
        Some(order_item(product, variant, line.quantity.unwrap_or(1)))
    }

    /// The items and their value. `None` until every line is one variant.
    pub(super) fn items(&self, cart: &Cart) -> Option<(Vec<OrderItem>, u64)> {
        let items = cart.lines.iter().map(|line| self.item(line)).collect::<Option<Vec<_>>>()?;
        let goods = value_of(&items)?;
        (!items.is_empty()).then_some((items, goods))
    }

    /// The order that a complete cart would make now, without its number and times.
    pub(super) fn draft_order(&self, cart: &Cart) -> Option<Order> {
        let (items, _) = self.items(cart)?;
        let address = if cart.is_pickup { None } else { Some(cart.full_address(&self.zones)?) };
        Some(Order {
            name: cart.name.clone()?,
            phone: cart.phones.first()?.clone(),
            other_phone: cart.phones.get(1).cloned(),
            note: cart.note.clone(),
            ..self.priced(items, address, None)?
        })
    }

    /// An order for these items, with no customer yet. With no address it is picked up. `charge`
    /// takes the place of the zone's.
    pub(super) fn priced(
        &self,
        items: Vec<OrderItem>,
        address: Option<String>,
        charge: Option<Money>,
    ) -> Option<Order> {
        let destination = address.as_ref().map(|address| self.zones.destination(address));
        let zone = destination.as_ref().and_then(|to| to.zone).map(|at| &self.profile.delivery[at]);
        let terms = self.terms_with(zone, value_of(&items)?, charge)?;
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
            is_pickup: address.is_none(),
            address: address.unwrap_or_else(|| PICKUP_ADDRESS.to_owned()),
            district: destination.as_ref().and_then(|to| to.district()).map(str::to_owned),
            place: destination.and_then(|to| to.name),
            delivery_days: zone.and_then(|zone| zone.days.clone()),
            ..Order::default()
        })
    }
}

fn value_of(items: &[OrderItem]) -> Option<u64> {
    items.iter().try_fold(0_u64, |sum, item| {
        sum.checked_add(item.unit_price.checked_mul(item.quantity.into())?)
    })
}

pub(super) fn order_item(product: &Product, variant: &Variant, quantity: u32) -> OrderItem {
    let label: Vec<_> = [variant.label()].into_iter().chain(Options::unit(product)).collect();
    OrderItem {
        product: product.id.clone(),
        variant: variant.key(),
        name: product.name.clone(),
        label: label.join(" ").trim().to_owned(),
        sku: variant.sku.clone(),
        quantity,
        unit_price: variant.price.minor(),
        sheet_stock: match variant.stock {
            Stock::Counted(count) => Some(count),
            _ => None,
        },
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
