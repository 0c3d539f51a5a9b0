//! Joins the pieces of a message that speak of one product, and shares out their quantities.
//!
//! "Hoodie, black, 2 ota" is one item, and "hoodie 2 ota, black ra maroon" is two.

use super::goods::Item;
use super::mask;
use super::quantity::Quantity;
use super::word::Word;
use super::{Mention, OrderRole, Want};

pub(super) fn group(parts: Vec<Item>, words: &[Word]) -> Vec<Item> {
    let (refused, mut wanted): (Vec<_>, Vec<_>) = parts.into_iter().partition(|it| it.is_refused);
    // "I found my old hook, take the hook off" asks for no hook.
    let is_bare = |it: &Item| it.wants.is_empty() && it.quantity.is_none();
    wanted.retain(|item| {
        !(is_bare(item)
            && refused.iter().any(|it| is_bare(it) && it.is_named && it.mention == item.mention))
    });
    wanted.iter_mut().for_each(|item| refused.iter().for_each(|old| take_over(item, old)));
    let mut groups: Vec<Vec<Item>> = Vec::new();
    for part in wanted {
        match groups.iter_mut().rfind(|group| continues(&group[0], &part, words)) {
            Some(group) => group.push(part),
            None => groups.push(vec![part]),
        }
    }
    let mut items: Vec<_> =
        groups.into_iter().flat_map(settle).flat_map(one_for_each_value).collect();
    if let Some(each) = items.iter().filter_map(|item| item.quantity).find(|it| it.is_each) {
        items.iter_mut().for_each(|item| item.quantity = item.quantity.or(Some(each)));
    }
    refused.into_iter().chain(items).collect()
}

/// In "hoodie black M haina L", the L is black too.
fn take_over(new: &mut Item, old: &Item) {
    let is_corrected =
        conflicts(&old.wants, &new.wants) || (old.quantity.is_some() && new.quantity.is_some());
    if new.mention == old.mention && is_corrected {
        inherit(&mut new.wants, &old.wants);
        new.quantity = new.quantity.or(old.quantity);
    }
}

/// Whether `part` says more of what `first` began.
fn continues(first: &Item, part: &Item, words: &[Word]) -> bool {
    let is_named_again = matches!((&first.mention, &part.mention), (Mention::One(at), Mention::Unsure(among)) if among.contains(at))
        && (first.quantity.is_none() || part.quantity.is_none())
        && part.wants.is_empty()
        && !words[mask::extent(part.words).start].is(&[OrderRole::Joiner]);
    let is_within = part
        .mention
        .products()
        .iter()
        .all(|at| first.matches.contains(at) || first.mention.products().contains(at));
    let is_another = mask::positions(part.words)
        .any(|at| words[at].is(&[OrderRole::Add, OrderRole::More]))
        || (first.quantity.is_some()
            && part.quantity.is_some()
            && words[mask::extent(part.words).start].is(&[OrderRole::Joiner]));
    first.unknown_name == 0
        && part.unknown_name == 0
        && (first.mention == part.mention
            || (is_named_again && !is_another)
            || (matches!(first.mention, Mention::Unsure(_))
                && part.mention != Mention::None
                && is_within
                && !is_another))
}

/// Whether the two have different values of some option.
fn conflicts(one: &[Want], other: &[Want]) -> bool {
    one.iter().any(|want| !want.is_among(other) && other.iter().any(|it| it.is_same_option(want)))
}

/// Adds the wants of `from` for the options that `wants` leaves open.
fn inherit(wants: &mut Vec<Want>, from: &[Want]) {
    let open: Vec<_> =
        from.iter().filter(|new| wants.iter().all(|it| !it.is_same_option(new))).cloned().collect();
    wants.extend(open);
    wants.sort_by_key(|want| want.kind);
}

/// The items in the pieces about one product: one, unless the pieces disagree.
fn settle(group: Vec<Item>) -> Vec<Item> {
    let differs = |one: &Item, other: &Item| match (&one.mention, &other.mention) {
        (Mention::One(a), Mention::One(b)) if a != b => true,
        _ => conflicts(&one.wants, &other.wants),
    };
    let (mut items, common): (Vec<_>, Vec<_>) =
        group.iter().cloned().partition(|one| group.iter().any(|other| differs(one, other)));
    let common = common.into_iter().reduce(merged);
    if items.is_empty() {
        return common.into_iter().collect();
    }
    let siblings = items.clone();
    for item in &mut items {
        inherit(&mut item.wants, common.as_ref().map_or(&[], |it| &it.wants));
        item.words |= common.as_ref().map_or(0, |it| it.words);
        if !item.is_named {
            siblings.iter().for_each(|sibling| inherit(&mut item.wants, &sibling.wants));
        }
        item.is_named |= group.iter().any(|it| it.is_named);
    }
    let given: Vec<_> = items.iter().filter_map(|item| item.quantity).collect();
    let total = common.and_then(|it| it.quantity);
    let sum = items
        .iter()
        .fold(0_u32, |sum, it| sum.saturating_add(it.quantity.map_or(1, |it| it.count)));
    let is_clear = match total {
        Some(total) => {
            total.is_each || total.count == sum || (total.count == 1 && given.is_empty())
        }
        // "Black ra blue 2 ota" can be two in all, or two of each.
        None => given.len() == items.len() || given.iter().all(|it| it.is_each || it.count == 1),
    };
    let each = total.into_iter().chain(given).find(|it| it.is_each);
    for item in &mut items {
        let own = item.quantity.or(each);
        item.quantity = if is_clear { own } else { Some(own.unwrap_or(Quantity::of(1)).doubted()) };
    }
    items
}

fn merged(mut item: Item, next: Item) -> Item {
    item.quantity = match (item.quantity, next.quantity) {
        (Some(first), Some(last)) if first.count != last.count && first.count > 1 => {
            Some(last.doubted())
        }
        (first, last) => last.or(first),
    };
    if next.mention.products().len() <= item.mention.products().len() && next.is_named {
        (item.mention, item.matches) = (next.mention, next.matches);
    }
    inherit(&mut item.wants, &next.wants);
    Item { words: item.words | next.words, is_named: item.is_named || next.is_named, ..item }
}

/// "Black blue euta euta" is one of each, where "black or blue" is a choice still to make.
fn one_for_each_value(item: Item) -> Vec<Item> {
    let groups = Want::by_option(&item.wants);
    let values = groups.iter().find(|values| values.len() > 1);
    let Some(values) = values.filter(|_| item.quantity.is_some_and(|it| it.is_each)) else {
        return vec![item];
    };
    let with = |&value: &&Want| {
        let mut wants = vec![value.clone()];
        inherit(&mut wants, &item.wants);
        Item { wants, ..item.clone() }
    };
    values.iter().map(with).collect()
}
