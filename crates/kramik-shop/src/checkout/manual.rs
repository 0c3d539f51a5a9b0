//! Orders that the shop writes down or changes itself, in the console or by API.

use std::collections::BTreeMap;

use kramik_commerce::catalog::{Product, Stock, Variant};
use kramik_commerce::text::{quoted, single_spaced};
use kramik_commerce::{Money, StockLedger};
use kramik_core::Timestamp;
use kramik_core::order::{Order, OrderItem, OrderStatus};

use super::phone::{self, Phone};
use super::quote::order_item;
use super::stock::item_name;
use crate::owner::Refusal;
use crate::{DialogueState, Shop};

const MAX_LINES: usize = 50;
const MAX_QUANTITY: u32 = 10_000;
const MAX_NAME_CHARS: usize = 100;
const MAX_TEXT_CHARS: usize = 1_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OrderRequest {
    pub name: String,
    pub phone: String,
    pub other_phone: String,
    /// `None` for an order that is picked up.
    pub address: Option<String>,
    pub note: String,
    pub lines: Vec<OrderLine>,
    /// In place of the zone's.
    pub delivery_charge: Option<Money>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OrderLine {
    /// A product's id or name.
    pub product: String,
    /// The variant's key. Without it, `options` must leave one variant.
    pub variant: Option<String>,
    pub options: BTreeMap<String, String>,
    pub quantity: u32,
    /// In place of the catalogue's.
    pub unit_price: Option<Money>,
}

fn text(what: &str, typed: &str, most: usize) -> Result<String, Refusal> {
    let text = single_spaced(&typed.trim().replace('\n', ", "));
    match text.chars().count() {
        0 => Err(Refusal(format!("the {what} is empty; fill it in"))),
        length if length > most => {
            Err(Refusal(format!("the {what} is over {most} characters; shorten it")))
        }
        _ => Ok(text),
    }
}

fn is_same(one: &str, other: &str) -> bool {
    single_spaced(one).to_lowercase() == single_spaced(other).to_lowercase()
}

impl OrderLine {
    pub fn of(item: &OrderItem) -> Self {
        let (product, variant) = (item.product.clone(), Some(item.variant.clone()));
        let unit_price = Some(Money::from_minor(item.unit_price));
        Self { product, variant, quantity: item.quantity, unit_price, ..Self::default() }
    }

    fn means(&self, variant: &Variant) -> bool {
        let has = |(name, value): (&String, &String)| {
            variant.options.iter().any(|option| {
                let is_colour =
                    option.is_colour() && ["color", "colour"].iter().any(|it| is_same(it, name));
                (is_colour || is_same(&option.name, name)) && is_same(&option.value, value)
            })
        };
        self.variant
            .as_ref()
            .map_or_else(|| self.options.iter().all(has), |key| variant.answers_to(key))
    }
}

impl Shop {
    /// A new order, priced from the catalogue and the zones.
    pub fn manual_order(
        &self,
        request: &OrderRequest,
        ledger: &StockLedger,
        now: Timestamp,
    ) -> Result<Order, Refusal> {
        let (order, number) = (self.written(request, &[], ledger)?, ledger.next_order_number());
        Ok(Order { number, placed_at: now, updated_at: now, is_manual: true, ..order })
    }

    /// The order with other contents or details. What has happened to it so far is kept.
    pub fn edited_order(
        &self,
        order: &Order,
        request: &OrderRequest,
        ledger: &StockLedger,
    ) -> Result<Order, Refusal> {
        if order.status == OrderStatus::Cancelled || !order.has_customer() {
            return Err(Refusal("an order that is cancelled or erased cannot be edited".into()));
        }
        let new = self.written(request, &order.items, ledger)?;
        if new.total < order.paid {
            return Err(Refusal(
                "more has been paid than the new total; correct the payment first".into(),
            ));
        }
        let status = match order.status {
            OrderStatus::AwaitingAdvance | OrderStatus::Placed if new.advance != order.advance => {
                if order.paid < new.advance {
                    OrderStatus::AwaitingAdvance
                } else {
                    OrderStatus::Placed
                }
            }
            status => status,
        };
        Ok(Order {
            status,
            items: new.items,
            delivery_charge: new.delivery_charge,
            total: new.total,
            advance: new.advance,
            name: new.name,
            phone: new.phone,
            other_phone: new.other_phone,
            address: new.address,
            place: new.place,
            district: new.district,
            delivery_days: new.delivery_days,
            note: new.note,
            is_pickup: new.is_pickup,
            ..order.clone()
        })
    }

    /// The items of a cancelled order, as they would be taken from today's stock.
    pub fn retaken(
        &self,
        items: &[OrderItem],
        ledger: &StockLedger,
    ) -> Result<Vec<OrderItem>, Refusal> {
        self.items_for(&items.iter().map(OrderLine::of).collect::<Vec<_>>(), &[], ledger)
    }

    /// The lines of a chat's cart that are settled, or else what it last asked about.
    pub fn lines_in_cart(&self, state: &DialogueState) -> Vec<OrderLine> {
        let interest = state.cart.interest.iter().filter(|_| state.cart.lines.is_empty());
        let items = state.cart.lines.iter().chain(interest).filter_map(|line| self.item(line));
        items.map(|item| OrderLine::of(&item)).collect()
    }

    fn written(
        &self,
        request: &OrderRequest,
        held: &[OrderItem],
        ledger: &StockLedger,
    ) -> Result<Order, Refusal> {
        let optional = |typed: &str| Some(typed.to_owned()).filter(|it| !it.trim().is_empty());
        let (name, phone) =
            (text("name", &request.name, MAX_NAME_CHARS)?, self.mobile(&request.phone)?);
        let other_phone = optional(&request.other_phone).map(|it| self.mobile(&it)).transpose()?;
        let address =
            request.address.as_ref().map(|it| text("address", it, MAX_TEXT_CHARS)).transpose()?;
        let note =
            optional(&request.note).map(|it| text("note", &it, MAX_TEXT_CHARS)).transpose()?;
        let items = self.items_for(&request.lines, held, ledger)?;
        let is_unplaced = address.as_ref().is_some_and(|address| {
            let to = self.zones.destination(address);
            to.zone.is_none() && to.name.is_none() && !self.profile.delivery.is_empty()
        });
        if is_unplaced && request.delivery_charge.is_none() {
            return Err(Refusal("the address is in no known place; add its town or district, or give the delivery charge".into()));
        }
        let order = self.priced(items, address, request.delivery_charge);
        let order = order.ok_or_else(|| Refusal("the total is too large".into()))?;
        Ok(Order { name, phone, other_phone, note, ..order })
    }

    fn mobile(&self, typed: &str) -> Result<String, Refusal> {
        match &phone::find(&self.reader.utterance(typed))[..] {
            [(_, Phone::Mobile(digits))] => Ok(digits.clone()),
            _ => Err(Refusal("the phone is not a Nepali mobile number of 10 digits".into())),
        }
    }

    fn variant_for(&self, line: &OrderLine) -> Result<(&Product, &Variant), Refusal> {
        let named = || self.catalog.products.iter().filter(|it| is_same(&it.name, &line.product));
        let product = match (self.product(&line.product), named().next(), named().nth(1)) {
            (Some(product), ..) | (_, Some(product), None) => product,
            (_, None, _) => {
                return Err(Refusal(format!("there is no product {}", quoted(&line.product))));
            }
            (_, Some(first), _) => {
                return Err(Refusal(format!(
                    "several products have that name; give an id, such as {}",
                    first.id
                )));
            }
        };
        let fitting: Vec<_> = product.variants.iter().filter(|it| line.means(it)).collect();
        if let [variant] = fitting[..] {
            return Ok((product, variant));
        }
        let labels: Vec<_> = product.variants.iter().take(12).map(Variant::label).collect();
        Err(Refusal(format!("choose one option of {}: {}", product.name, labels.join(", "))))
    }

    /// `held` are the items whose stock the order has already. They stay as they were sold, even if
    /// the catalogue has changed.
    fn items_for(
        &self,
        lines: &[OrderLine],
        held: &[OrderItem],
        ledger: &StockLedger,
    ) -> Result<Vec<OrderItem>, Refusal> {
        if !(1..=MAX_LINES).contains(&lines.len()) {
            return Err(Refusal(format!("an order has 1 to {MAX_LINES} items")));
        }
        let (mut items, mut held, mut ledger) = (Vec::new(), held.to_vec(), ledger.clone());
        for line in lines {
            if !(1..=MAX_QUANTITY).contains(&line.quantity) {
                return Err(Refusal(format!("a quantity is from 1 to {MAX_QUANTITY}")));
            }
            let priced = |item: OrderItem| OrderItem {
                unit_price: line.unit_price.map_or(item.unit_price, Money::minor),
                ..item
            };
            let is_held = |it: &OrderItem| {
                it.product == line.product && Some(&it.variant) == line.variant.as_ref()
            };
            let kept = held.iter().position(is_held).map(|at| held.remove(at));
            let mut kept =
                kept.map(|it| priced(OrderItem { quantity: it.quantity.min(line.quantity), ..it }));
            let more = line.quantity - kept.as_ref().map_or(0, |it| it.quantity);
            let mut added = None;
            if more > 0 {
                let (product, variant) = self.variant_for(line)?;
                let item = priced(order_item(product, variant, more));
                if let Stock::Counted(left) = ledger.stock(product, variant)
                    && left < more
                {
                    return Err(Refusal(format!(
                        "{} has {left} left; correct its stock first",
                        item_name(&item.name, &item.label)
                    )));
                }
                ledger.record(&Order { items: vec![item.clone()], ..Order::default() });
                // After a recount, the pieces come from two stock figures and must stay apart.
                match kept.as_mut().filter(|it| it.sheet_stock == item.sheet_stock) {
                    Some(kept) => kept.quantity += more,
                    None => added = Some(item),
                }
            }
            items.extend(kept.into_iter().chain(added));
        }
        Ok(items)
    }
}
