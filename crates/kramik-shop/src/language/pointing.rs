//! Words that point into what the shop has just listed: "dosro", "duitai", "sasto wala", "550 ko".

use kramik_commerce::Money;
use kramik_commerce::catalog::{Catalog, Variant};

use super::goods::Item;
use super::mask;
use super::meaning::{Meaning, Role};
use super::word::Word;
use super::{ChatContext, Mention, OrderRole, Particle, Reader, numbers};

/// "All of them" is asked about beyond this many.
const MAX_TAKEN_TOGETHER: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Pointer {
    Nth(usize),
    Last,
    Other,
    /// Both, or all three.
    All(Option<usize>),
    Cheapest,
    Dearest,
    /// The size of one product, which its price stands in for.
    Smallest,
    Largest,
    Priced(Money),
}

/// The position in a list that a word gives, if it is an ordinal.
fn ordinal(word: &Word) -> Option<usize> {
    let Some(Meaning::Cue(cue)) = word.meaning.filter(|_| !word.is_taken) else { return None };
    cue.strip_prefix("nth_")?.parse::<usize>().ok()?.checked_sub(1)
}

/// The position that a message gives, if it says nothing but "the second one".
pub(crate) fn only_ordinal(words: &[Word]) -> Option<usize> {
    let is_idle =
        |word: &&Word| word.plays(Role::Filler) || word.is(&[OrderRole::Padding, OrderRole::Yes]);
    match words.iter().filter(|word| !is_idle(word)).collect::<Vec<_>>()[..] {
        [word] => ordinal(word),
        _ => None,
    }
}

fn pointer_at(words: &[Word], at: usize, context: &ChatContext<'_>) -> Option<Pointer> {
    let (word, next) = (&words[at], words.get(at + 1).filter(|it| it.clause == words[at].clause));
    let picks =
        next.is_some_and(|next| next.marks(&[Particle::Picker])) || word.text.ends_with("wala");
    let picks_size = picks || context.is_choosing() || next.is_some_and(|next| next.is_taken);
    if let Some(place) = ordinal(word) {
        // The second floor is no second product.
        return next
            .is_none_or(|it| it.is_taken || !it.is_content())
            .then_some(Pointer::Nth(place));
    }
    let is_possessive = next.is_some_and(|next| next.marks(&[Particle::Of]));
    Some(match () {
        () if word.is_cue("last") && picks => Pointer::Last,
        () if word.is_cue("other_one") => Pointer::Other,
        () if word.is_cue("both") => Pointer::All(Some(2)),
        () if word.is_cue("all") => Pointer::All(None),
        () if word.is_cue("cheapest") => Pointer::Cheapest,
        () if word.is_cue("dearest") => Pointer::Dearest,
        () if word.is_cue("small") && picks_size => Pointer::Smallest,
        () if word.is_cue("large") && picks_size => Pointer::Largest,
        () if picks || is_possessive => {
            Pointer::Priced(Money::from_minor((numbers::amount_at(words, at)? * 100.0) as u64))
        }
        () => return None,
    })
}

impl Reader {
    /// Settles an item by a pointer among its words, which it then takes. "Both" gives two items.
    /// `passed` holds the product just spoken of, which "the other one" is not.
    pub(super) fn follow_pointer(
        &self,
        catalog: &Catalog,
        words: &mut [Word],
        item: Item,
        (context, passed): (&ChatContext<'_>, &[usize]),
    ) -> Vec<Item> {
        for at in mask::positions(item.words) {
            let Some(pointer) = pointer_at(words, at, context) else { continue };
            // With two in the cart, "duitai 8 inch" means those two, and not two variants.
            let is_in_cart = context.product.is_some_and(|it| context.in_cart.contains(&it));
            if matches!(pointer, Pointer::All(_))
                && is_in_cart
                && !context.is_choosing()
                && !item.wants.is_empty()
            {
                continue;
            }
            let others: Vec<_> = context.offered.iter().filter(|it| !passed.contains(it)).collect();
            let picked = match (pointer, &others[..]) {
                (Pointer::Other, &[&other]) if context.offered.len() == 2 && !item.is_named => {
                    vec![(other, Vec::new())]
                }
                (Pointer::Other, _) => Vec::new(),
                _ => self.picked(catalog, pointer, &item, context),
            };
            if picked.is_empty() {
                continue;
            }
            let meaning = words[at].meaning;
            let phrase = words[at..].iter_mut().take_while(|it| it.meaning == meaning);
            phrase
                .take(if meaning.is_some() { usize::MAX } else { 1 })
                .for_each(|it| it.is_taken = true);
            let settle = |(product, variants): (usize, Vec<&Variant>)| {
                let mut wants = self.options.shared(product, &catalog.products[product], &variants);
                wants.retain(|want| item.wants.iter().all(|given| !given.is_same_option(want)));
                wants.extend_from_slice(&item.wants);
                Item {
                    mention: Mention::One(product),
                    wants,
                    is_named: true,
                    is_pointed: true,
                    ..item.clone()
                }
            };
            return picked.into_iter().map(settle).collect();
        }
        let is_size = |at| {
            matches!(pointer_at(words, at, context), Some(Pointer::Smallest | Pointer::Largest))
        };
        vec![Item {
            is_size_unclear: item.wants.is_empty() && mask::positions(item.words).any(is_size),
            ..item
        }]
    }

    /// The products that a pointer picks, each with the variants that it leaves.
    fn picked<'a>(
        &self,
        catalog: &'a Catalog,
        pointer: Pointer,
        item: &Item,
        context: &ChatContext<'_>,
    ) -> Vec<(usize, Vec<&'a Variant>)> {
        let is_offered = |at: &&usize| item.matches.is_empty() || item.matches.contains(at);
        let listed: Vec<_> = context.offered.iter().filter(is_offered).copied().collect();
        let is_size = matches!(pointer, Pointer::Smallest | Pointer::Largest);
        let products = match &item.mention {
            Mention::One(at) if item.matches.len() < 2 || is_size => vec![*at],
            Mention::None if is_size || context.is_choosing() || listed.len() < 2 => {
                let is_pair = matches!(pointer, Pointer::All(_))
                    && context.recent.len() > 1
                    && !context.is_choosing();
                if is_pair {
                    context.recent.to_vec()
                } else {
                    context.product.into_iter().collect()
                }
            }
            _ if is_size => return Vec::new(),
            _ if listed.len() > 1 => listed,
            _ if matches!(pointer, Pointer::Nth(_) | Pointer::Last) => return Vec::new(),
            _ => item.matches.clone(),
        };
        let fitting = |&at: &usize| {
            let mut variants =
                self.options.matching_recorded(at, &catalog.products[at], &item.wants);
            let settled = self.options.matching_recorded(at, &catalog.products[at], context.wants);
            let within: Vec<_> =
                variants.iter().copied().filter(|it| settled.contains(it)).collect();
            if context.product == Some(at) && within.iter().any(|it| it.price != within[0].price) {
                variants = within;
            }
            if variants.iter().any(|variant| variant.stock.is_available()) {
                variants.retain(|variant| variant.stock.is_available());
            }
            (at, variants)
        };
        let mut all: Vec<_> = products.iter().map(fitting).collect();
        let mut prices: Vec<_> =
            all.iter().flat_map(|(_, it)| it).map(|variant| variant.price).collect();
        prices.sort();
        prices.dedup();
        let is_one = all.len() == 1;
        let price = match pointer {
            Pointer::All(count) => {
                if let [(at, variants)] = &all[..] {
                    all = variants.iter().map(|&variant| (*at, vec![variant])).collect();
                } else if products == context.recent {
                    all.drain(..all.len().saturating_sub(count.unwrap_or(usize::MAX)));
                }
                let is_meant = (2..=MAX_TAKEN_TOGETHER).contains(&all.len())
                    && count.is_none_or(|it| it == all.len());
                return if is_meant { all } else { Vec::new() };
            }
            Pointer::Nth(place) if !is_one => return all.into_iter().skip(place).take(1).collect(),
            Pointer::Last if !is_one => return all.pop().into_iter().collect(),
            Pointer::Priced(price) => Some(price),
            Pointer::Other => None,
            _ if prices.len() < 2 => None,
            // One product's prices are listed from the lowest up.
            Pointer::Nth(place) => prices.get(place).copied(),
            Pointer::Cheapest | Pointer::Smallest => prices.first().copied(),
            Pointer::Dearest | Pointer::Largest | Pointer::Last => prices.last().copied(),
        };
        all.iter_mut().for_each(|(_, variants)| variants.retain(|it| Some(it.price) == price));
        all.retain(|(_, variants)| !variants.is_empty());
        if all.len() == 1 { all } else { Vec::new() }
    }
}
