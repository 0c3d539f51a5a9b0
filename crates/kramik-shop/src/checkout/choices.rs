//! Asks which product, which option or how many, with buttons that each lead to exactly one answer.

use kramik_commerce::catalog::{Product, Variant};
use kramik_core::reply::QuickReply;

use super::CheckoutTurn;
use super::stock::item_name;
use crate::language::{Kind, Want};
use crate::payload::{ORDER_PAYLOAD, Payload, TITLE_PAYLOAD};
use crate::reply::{fits_title, titles};
use crate::state::Line;
use crate::wording::OrderFacts;

/// The most rows of a WhatsApp list, which is less than Messenger's quick replies.
const MAX_BUTTONS: usize = 10;
/// Values beyond the buttons are named in the text, up to this length.
const MAX_LIST_CHARS: usize = 320;

/// The value of each option that is asked about, if the variant has one.
type Values<'a> = Vec<Option<&'a str>>;

/// The distinct values that the variants have of these options.
fn distinct<'a>(variants: &[&'a Variant], names: &[&str]) -> Vec<Values<'a>> {
    let value = |variant: &'a Variant, name: &str| {
        variant.options.iter().find(|it| it.name == name).map(|it| it.value.as_str())
    };
    let all =
        variants.iter().map(|variant| names.iter().map(|name| value(variant, name)).collect());
    let mut seen = foldhash::HashSet::default();
    all.filter(|values: &Values<'a>| seen.insert(values.clone())).collect()
}

/// The names of the options in which the variants differ, in the catalogue's order.
fn differing<'a>(variants: &[&'a Variant]) -> Vec<&'a str> {
    let mut names: Vec<&str> = Vec::new();
    for option in variants.iter().flat_map(|variant| &variant.options) {
        if !names.contains(&option.name.as_str()) {
            names.push(&option.name);
        }
    }
    names.retain(|name| distinct(variants, &[name]).len() > 1);
    names
}

impl CheckoutTurn<'_> {
    pub(super) fn ask_product(&mut self) {
        let request = self.cart.unclear.first().cloned().unwrap_or_default();
        let products: Vec<_> = request
            .choices
            .iter()
            .filter_map(|id| self.shop.product(id))
            .take(MAX_BUTTONS - 1)
            .collect();
        let names: Vec<_> = products.iter().map(|product| item_name(&product.name, "")).collect();
        if !request.said.is_empty() {
            self.reply.say(
                "order_not_found",
                OrderFacts { item: item_name(&request.said, ""), ..OrderFacts::default() },
            );
        }
        let choices = self.reply.list(&names, "or");
        self.reply.say("order_ask_product", OrderFacts { choices, ..OrderFacts::default() });
        let button = |(product, title): (&&Product, String)| QuickReply {
            title,
            payload: format!("{ORDER_PAYLOAD}{}", product.id),
        };
        self.reply.quick_replies = products.iter().zip(titles(&names)).map(button).collect();
        if !self.cart.lines.is_empty()
            && let Some(title) = self.reply.title("order_skip")
        {
            self.reply.quick_replies.push(QuickReply { title, payload: Payload::Skip.encode() });
        }
    }

    /// Offers whole variants if they fit on buttons, and otherwise one option at a time.
    pub(super) fn ask_option(&mut self, line: &Line) {
        let Some(product) = self.shop.product(&line.product) else { return };
        let (possible, in_stock) = (self.shop.variants(line), self.available_variants(line));
        let mut names = differing(&possible);
        if names.is_empty() {
            names = differing(&product.variants.iter().collect::<Vec<_>>());
        }
        if names.is_empty() {
            names = possible.iter().flat_map(|it| &it.options).map(|it| it.name.as_str()).collect();
        }
        let plain = self.reply.render_plain("order_plain");
        let label = |values: &Values<'_>| match values.iter().flatten().copied().collect::<Vec<_>>()
        {
            values if values.is_empty() => plain.clone(),
            values => values.join(" "),
        };
        let whole = distinct(&in_stock, &names);
        if whole.len() > MAX_BUTTONS || !whole.iter().all(|values| fits_title(&label(values))) {
            let open = differing(&in_stock);
            names = open.first().map_or(names, |&first| vec![first]);
        }
        let choices = distinct(&in_stock, &names);
        let labels: Vec<_> = choices.iter().map(label).collect();
        let button = |(values, title): (&Values<'_>, String)| {
            let options = names.iter().zip(values);
            let options =
                options.map(|(&name, value)| (name.to_owned(), value.map(str::to_owned))).collect();
            QuickReply {
                title,
                payload: Payload::Choose { product: product.id.clone(), options }.encode(),
            }
        };
        let shown = titles(&labels[..labels.len().min(MAX_BUTTONS)]);
        self.reply.quick_replies = choices.iter().zip(shown).map(button).collect();

        let mut room = MAX_LIST_CHARS;
        let fits = |label: &&String| {
            room.checked_sub(label.chars().count() + 2).map(|it| room = it).is_some()
        };
        let mut listed: Vec<_> = labels.iter().take_while(fits).map(String::as_str).collect();
        listed.extend((listed.len() < labels.len()).then_some("…"));
        // "Yes or No" and "6 or 8" say little without the option's name.
        let is_unusual = |name: &&&str| {
            possible
                .iter()
                .flat_map(|it| &it.options)
                .any(|it| it.name == **name && Kind::of(it) == Kind::Other)
        };
        let option = names.iter().filter(is_unusual).copied().collect::<Vec<_>>().join(", ");
        let (item, choices) = (item_name(&product.name, ""), self.reply.list(&listed, "or"));
        self.reply
            .say("order_ask_option", OrderFacts { item, option, choices, ..OrderFacts::default() });
    }

    pub(super) fn ask_quantity(&mut self, line: &Line) {
        let Some(item) = self.shop.item(line) else { return };
        let facts = OrderFacts {
            item: item_name(&item.name, &item.label),
            goods: self.reply.minor_amount(item.unit_price),
            ..OrderFacts::default()
        };
        self.reply.say("order_ask_quantity", facts);
        let counts = if item.quantity > 1 { [1, item.quantity] } else { [1, 2] };
        self.offer(&counts.map(|count| self.reply.figure(count)));
    }

    /// Adds quick replies whose titles are read as if typed, unless a title is too long.
    pub(super) fn offer(&mut self, titles: &[impl AsRef<str>]) {
        let titles = titles.iter().map(AsRef::as_ref);
        if titles.clone().all(fits_title) {
            let button = |title: &str| QuickReply {
                title: title.to_owned(),
                payload: TITLE_PAYLOAD.to_owned(),
            };
            self.reply.quick_replies = titles.map(button).collect();
        }
    }

    /// Applies a tapped [`Payload::Choose`]. Returns whether the product still has those values.
    pub(super) fn choose(&mut self, id: &str, options: &[(String, Option<String>)]) -> Option<()> {
        let (shop, at) = (self.shop, self.shop.position(id)?);
        let want = |(name, value): &(String, Option<String>)| match value {
            Some(value) => shop.reader.options.want(at, name, value),
            None => Some(Want::absence(name)),
        };
        let wants = options.iter().map(want).collect::<Option<Vec<_>>>()?;
        let lines = &self.cart.lines;
        let unfinished =
            lines.iter().position(|line| line.product == id && shop.is_unfinished(line));
        match unfinished.or_else(|| lines.iter().rposition(|line| line.product == id)) {
            Some(position) => {
                let line = &mut self.cart.lines[position];
                line.wants = shop.reader.options.resolve(at, &line.wants);
                line.choose(&wants);
            }
            None => {
                let line = self.new_line(at, None, &wants);
                self.push_line(line);
            }
        }
        Some(())
    }
}
