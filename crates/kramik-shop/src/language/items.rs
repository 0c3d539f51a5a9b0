//! Reads each piece of a message as an item: a product, its options and its count.

use std::ops::Range;

use kramik_commerce::catalog::Catalog;

use super::doubts::unknown_name;
use super::goods::{Goods, Item};
use super::mask::{self, Mask};
use super::meaning::Role;
use super::neighbours::{joined_this, lean_on_neighbours};
use super::phrase::{PhraseId, code_key};
use super::pieces::{Cutter, Piece};
use super::quantity::{self, Quantity};
use super::search::Search;
use super::word::Word;
use super::{Asked, ChatContext, Mention, Reader, Want, grouping, mending, titles};

impl Reader {
    /// Takes the words that name products and options. Quantities stay free, since they also tell
    /// what is asked.
    pub(super) fn take_goods(
        &self,
        catalog: &Catalog,
        words: &mut [Word],
        context: &ChatContext<'_>,
    ) -> Goods {
        let search = Search::new(&self.index, words, context.asked);
        let cutter = Cutter { reader: self, search: &search, words, context };
        let mut pieces = cutter.pieces();
        let subjects = lean_on_neighbours(&cutter, &mut pieces);
        let joined = joined_this(&pieces, words);
        let goods = Goods::default();
        let mut reader =
            ItemReader { reader: self, catalog, search: &search, context, words, goods };
        for (piece, subject) in pieces.iter().zip(subjects) {
            let is_this = joined.as_ref() == Some(&piece.words);
            reader.read(piece, context.product.filter(|_| is_this).map_or(subject, Mention::One));
        }
        reader.finish(joined)
    }
}

/// Reads the pieces of one message, from left to right.
struct ItemReader<'a> {
    reader: &'a Reader,
    catalog: &'a Catalog,
    search: &'a Search<'a>,
    context: &'a ChatContext<'a>,
    words: &'a mut [Word],
    /// Its items are not yet grouped.
    goods: Goods,
}

/// The numbers of one piece that count something.
struct Counts {
    quantity: Option<Quantity>,
    words: Mask,
    sure_words: Mask,
}

impl ItemReader<'_> {
    /// `subject` is the product that the piece speaks of, if it names none.
    fn read(&mut self, piece: &Piece, subject: Mention) {
        let within = mask::span(piece.words.clone());
        let named = self.take_name(piece);
        let mut items = self.take_choice(piece, subject);
        let taken = self.taken(within);
        let free = within & !taken;
        let counts = self.counts(free, taken);
        mending::mark_places(&mut self.words[piece.words.clone()]);
        mending::correct_typos(&mut self.words[piece.words.clone()]);
        items.iter_mut().for_each(|item| self.complete(item, piece, &counts));

        // "Otherwise the blue one" is a second choice, which only the owner can weigh.
        if !self.goods.items.is_empty() && self.has_cue(within, "otherwise") {
            self.goods.unexplained |= within;
            return;
        }
        let goods = &mut self.goods;
        goods.named |= named;
        goods.chosen |= taken & !named;
        goods.counted |= counts.sure_words;
        goods.unexplained |= free & !counts.words & mask::of(self.words, Word::is_unaccounted);
        items.retain(Item::says_something);
        if items.iter().any(|item| item.unknown_name == 0) {
            goods.refusals |= piece.refusal.clone().map_or(0, mask::span);
        }
        goods.items.extend(items);
    }

    fn taken(&self, within: Mask) -> Mask {
        within & mask::of(self.words, |word| word.is_taken)
    }

    fn has_cue(&self, within: Mask, cue: &str) -> bool {
        mask::positions(within).any(|at| self.words[at].is_cue(cue))
    }

    fn take_name(&mut self, piece: &Piece) -> Mask {
        let named = piece.found.named;
        // The "and" of Salt and Pepper can stand for an ampersand.
        let joiners = mask::of(self.words, |it| it.plays(Role::Joiner)) & named << 1 & named >> 1;
        mask::positions(named | joiners).for_each(|at| self.words[at].is_taken = true);
        self.taken(mask::span(piece.words.clone()))
    }

    /// Takes the words that pick options or point into a list. "Both" gives two items.
    fn take_choice(&mut self, piece: &Piece, subject: Mention) -> Vec<Item> {
        let Self { reader, catalog, search, context, .. } = *self;
        let (found, within) = (&piece.found, mask::span(piece.words.clone()));
        let is_named = found.mention != Mention::None;
        let mention = if is_named { found.mention.clone() } else { subject };
        let products = match mention.products() {
            [] => context.product.as_slice(),
            products => products,
        };
        let mut wants = reader.take_wants(search, self.words, within, products);
        if let (Some(code), &[at]) = (found.code, products) {
            let mut implied = self.coded_wants(at, code);
            implied.retain(|it| wants.iter().all(|given| !given.is_same_option(it)));
            wants.extend(implied);
        }
        let item = Item {
            words: within,
            matches: found.matches.clone(),
            is_refused: piece.refusal.is_some(),
            mention: mention.clone(),
            wants,
            is_named,
            ..Item::default()
        };
        let passed =
            self.goods.items.last().map_or(context.product.as_slice(), |it| it.mention.products());
        let items = reader.follow_pointer(catalog, self.words, item, (context, passed));
        titles::mark(reader, catalog, search, self.words, within, products);
        items
    }

    /// The options that the variants with a code have in common.
    fn coded_wants(&self, at: usize, code: PhraseId) -> Vec<Want> {
        let (product, key) = (&self.catalog.products[at], &self.reader.index.phrase(code).terms[0]);
        let has_code = |sku: &String| code_key(sku) == *key;
        let variants: Vec<_> =
            product.variants.iter().filter(|it| it.sku.as_ref().is_some_and(has_code)).collect();
        self.reader.options.shared(at, product, &variants)
    }

    /// The last count holds, and is in doubt if an earlier one differs.
    fn counts(&self, free: Mask, taken: Mask) -> Counts {
        let all = quantity::all(self.words, free, taken);
        let quantity = all.last().map(|&(_, last)| match self.context.asked {
            Some(Asked::Quantity) => Quantity { is_sure: true, ..last },
            _ if all.iter().any(|(_, other)| other.count != last.count) => last.doubted(),
            _ => last,
        });
        let union = |words, (typed, _): &(Mask, Quantity)| words | typed;
        let sure_words = all.iter().filter(|(_, it)| it.is_sure).fold(0, union);
        Counts { quantity, words: all.iter().fold(0, union), sure_words }
    }

    /// Gives an item its quantity, and marks what is in doubt about it.
    fn complete(&self, item: &mut Item, piece: &Piece, counts: &Counts) {
        let within = mask::span(piece.words.clone());
        let taken = self.taken(within);
        let free = within & !taken;
        item.quantity = counts.quantity;
        item.is_another =
            !item.is_named && item.wants.is_empty() && self.has_cue(free, "other_one");
        // "Tyo hataidinu" takes out the chat's own product.
        item.is_named |= item.is_refused
            && item.wants.is_empty()
            && item.quantity.is_none()
            && piece.is_about_this;
        let is_listed = self.words[piece.words.start].plays(Role::Joiner)
            || (item.quantity.is_some()
                && self.goods.items.last().is_none_or(|it| it.quantity.is_some()));
        let is_typed = piece.found.mention != Mention::None && !item.is_pointed;
        match item.mention {
            Mention::One(at) if is_typed && !self.context.is_familiar(at) => {
                if self.reader.is_partial_match(self.catalog, self.search, self.words, piece, at) {
                    item.mention = Mention::Unsure(vec![at]);
                }
            }
            // In "kajal, euta taja", the second piece only counts the first.
            _ if item.is_named || (!is_listed && item.mention != Mention::None) => {}
            _ => {
                let name = unknown_name(self.words, free & !counts.words, counts.words, taken);
                if name != 0 {
                    (item.unknown_name, item.mention) = (name, Mention::None);
                }
            }
        }
    }

    /// `joined` holds the words that add the chat's product to the others.
    fn finish(self, joined: Option<Range<usize>>) -> Goods {
        let Self { context, words, mut goods, .. } = self;
        if let Some(topic) = context.product.filter(|it| !context.in_cart.contains(it))
            && let Some(this) = joined
            && goods.items.iter().all(|it| it.mention != Mention::One(topic))
        {
            let (words, mention) = (mask::span(this), Mention::One(topic));
            let item = Item { words, mention, is_named: true, is_pointed: true, ..Item::default() };
            goods.items.insert(0, item);
        }
        Goods { items: grouping::group(goods.items, words), ..goods }
    }
}
