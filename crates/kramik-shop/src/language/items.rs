//! Reads the things that a message speaks of, each with its own options and quantity.

use kramik_commerce::catalog::{Catalog, Product};

use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::pieces::{Cutter, Piece};
use super::products::Found;
use super::quantity::{self, Quantity};
use super::search::Search;
use super::word::{Meaning, Role, Word};
use super::{Asked, ChatContext, Mention, OrderRole, Reader, Want, grouping, titles};

/// More unknown words than this in a piece are a remark, and not the name of a thing.
const MAX_UNKNOWN_NAME_WORDS: u32 = 4;

/// One thing that a message speaks of.
#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    /// The words of the pieces that speak of it.
    pub words: Mask,
    /// `None` for the chat's own product, or for one that the shop does not know.
    pub mention: Mention,
    /// Every product of the kind or category named.
    pub matches: Vec<usize>,
    pub wants: Vec<Want>,
    pub quantity: Option<Quantity>,
    /// Its own words name the product, which otherwise is a neighbour's or the chat's.
    pub is_named: bool,
    /// It was picked from a list, by its place or its price.
    pub is_pointed: bool,
    /// It is taken back: the "M" of "M haina L", or the "hoodie" of "remove the hoodie".
    pub is_refused: bool,
    /// It is "the big one", and nothing says which that is.
    pub is_size_unclear: bool,
    /// It is "the other one", and nothing says which that is.
    pub is_another: bool,
    /// Words that seem to name a product, and name none that the shop has.
    pub unknown_name: Mask,
}

/// The things in a message. The masks are of its words.
#[derive(Clone, Debug, Default)]
pub(crate) struct Goods {
    pub items: Vec<Item>,
    /// The words of names, brands and codes.
    pub named: Mask,
    /// The words that pick options, or point into a list.
    pub chosen: Mask,
    /// The words of quantities that are beyond doubt.
    pub counted: Mask,
    /// Words that may say something of the goods, and that nothing else accounts for.
    pub unexplained: Mask,
    /// The words that take a thing back.
    pub refusals: Mask,
}

impl Goods {
    pub fn wanted(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| !item.is_refused)
    }
}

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
        let mut goods = Goods::default();
        let (mut parts, joined) = (Vec::new(), joined_this(&pieces, words));
        for (piece, subject) in pieces.iter().zip(subjects) {
            let (found, within) = (&piece.found, mask::span(piece.words.clone()));
            let taken = |words: &[Word]| within & mask::of(words, |word| word.is_taken);
            // The "and" of Salt and Pepper can stand for an ampersand.
            let joiners = mask::of(words, |word| word.plays(Role::Joiner))
                & found.named << 1
                & found.named >> 1;
            mask::positions(found.named | joiners).for_each(|at| words[at].is_taken = true);
            let named = taken(words);
            let is_named = found.mention != Mention::None;
            let is_this = joined.as_ref() == Some(&piece.words);
            let subject = context.product.filter(|_| is_this).map_or(subject, Mention::One);
            let mention = if is_named { found.mention.clone() } else { subject };
            let products = match mention.products() {
                [] => context.product.as_slice(),
                products => products,
            };
            let mut wants = self.take_wants(&search, words, within, products);
            if let (Some(code), &[at]) = (found.code, products) {
                let implied = self.coded_wants(at, &catalog.products[at], code);
                let given = wants.clone();
                wants.extend(
                    implied
                        .into_iter()
                        .filter(|it| given.iter().all(|own| !own.is_same_option(it))),
                );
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
                parts.last().map_or(context.product.as_slice(), |it: &Item| it.mention.products());
            let mut items = self.follow_pointer(catalog, words, item, (context, passed));
            titles::mark(self, catalog, &search, words, within, products);
            let free = within & !taken(words);
            let counts = quantity::all(words, free, taken(words));
            let quantity = counts.last().map(|&(_, quantity)| match context.asked {
                Some(Asked::Quantity) => Quantity { is_sure: true, ..quantity },
                _ if counts.iter().any(|(_, other)| other.count != quantity.count) => {
                    quantity.doubted()
                }
                _ => quantity,
            });
            let counted = counts.iter().fold(0, |all, (typed, _)| all | typed);
            super::mark_places(&mut words[piece.words.clone()]);
            super::correct_typos(&mut words[piece.words.clone()]);
            let is_listed = words[piece.words.start].plays(Role::Joiner)
                || (quantity.is_some()
                    && parts.last().is_none_or(|it: &Item| it.quantity.is_some()));
            for item in &mut items {
                item.quantity = quantity;
                item.is_another = !item.is_named
                    && item.wants.is_empty()
                    && mask::positions(free).any(|at| words[at].is_cue("other_one"));
                // "Tyo hataidinu" takes out the chat's own product.
                item.is_named |= item.is_refused
                    && item.wants.is_empty()
                    && quantity.is_none()
                    && piece.is_about_this;
                match item.mention {
                    Mention::One(at)
                        if is_named && !item.is_pointed && !context.is_familiar(at) =>
                    {
                        if self.is_partial_match(
                            &search,
                            words,
                            (found, within),
                            &catalog.products[at],
                            at,
                        ) {
                            item.mention = Mention::Unsure(vec![at]);
                        }
                    }
                    // In "kajal, euta taja", the second piece only counts the first.
                    _ if item.is_named || (!is_listed && item.mention != Mention::None) => {}
                    _ => {
                        item.unknown_name =
                            unknown_name(words, free & !counted, counted, taken(words));
                        if item.unknown_name != 0 {
                            item.mention = Mention::None;
                        }
                    }
                }
            }
            // "Otherwise the blue one" is a second choice, which only the owner can weigh.
            let is_fallback = !parts.is_empty()
                && mask::positions(within).any(|at| words[at].is_cue("otherwise"));
            if is_fallback {
                goods.unexplained |= within;
                continue;
            }
            goods.named |= named;
            goods.chosen |= taken(words) & !named;
            goods.counted |=
                counts.iter().filter(|(_, it)| it.is_sure).fold(0, |all, (typed, _)| all | typed);
            goods.unexplained |= free & !counted & mask::of(words, Word::is_unaccounted);
            items.retain(|it| {
                it.is_named
                    || !it.wants.is_empty()
                    || it.quantity.is_some()
                    || it.unknown_name != 0
                    || it.is_another
            });
            if let Some(refusal) =
                piece.refusal.clone().filter(|_| items.iter().any(|it| it.unknown_name == 0))
            {
                goods.refusals |= mask::span(refusal);
            }
            parts.extend(items);
        }
        if let Some(topic) = context.product.filter(|it| !context.in_cart.contains(it))
            && let Some(this) = joined
            && parts.iter().all(|it| it.mention != Mention::One(topic))
        {
            let (words, mention) = (mask::span(this), Mention::One(topic));
            parts.insert(
                0,
                Item { words, mention, is_named: true, is_pointed: true, ..Item::default() },
            );
        }
        goods.items = grouping::group(parts, words);
        goods
    }

    /// The options that the variants with a code have in common.
    fn coded_wants(&self, at: usize, product: &Product, code: super::index::PhraseId) -> Vec<Want> {
        let key = &self.index.phrase(code).terms[0];
        let has_code = |sku: &String| super::index::code_key(sku) == *key;
        let variants: Vec<_> =
            product.variants.iter().filter(|it| it.sku.as_ref().is_some_and(has_code)).collect();
        self.options.shared(at, product, &variants)
    }

    /// Whether the words name only a part of the product, with another word in place of the rest:
    /// "leather jacket" or "denim shorts" in a shop that has a Denim Jacket.
    fn is_partial_match(
        &self,
        search: &Search<'_>,
        words: &[Word],
        (found, within): (&Found, Mask),
        product: &Product,
        at: usize,
    ) -> bool {
        // The description can confirm a material, but it also names goods that go well with it.
        let is_described = |word: &Word| {
            let texts = product.facts.iter().map(|fact| &fact.value).chain([&product.description]);
            matches!(word.meaning, Some(Meaning::Material(it)) if texts.into_iter().any(|text| text.to_lowercase().contains(it)))
        };
        let is_unknown = |word: &Word| word.could_be_a_name() && !is_described(word);
        let has_ending = |word: &Word| word.stem.is_some() && !self.index.has_word(&word.text);
        let is_by_option_alone =
            found.named == 0 && mask::positions(within).any(|at| is_unknown(&words[at]));
        is_by_option_alone
            || found.code.is_none()
                && words.windows(2).enumerate().any(|(left, pair)| {
                    let (is_left_named, is_right_named) =
                        (mask::has(found.named, left), mask::has(found.named, left + 1));
                    let is_other_goods = !pair[1].is_taken
                        && matches!(pair[1].meaning, Some(Meaning::Goods(_)))
                        && !words
                            .get(left + 2)
                            .is_some_and(|it| ["lai", "ko", "लाई"].contains(&&*it.text));
                    let is_other_brand =
                        || self.products.is_anothers_label(&search.scores(mask::bit(left)), at);
                    pair[0].clause == pair[1].clause
                        && !has_ending(&pair[0])
                        && ((is_left_named
                            && (is_other_goods
                                || (!found.is_whole && !found.has_head && is_unknown(&pair[1]))))
                            || (is_right_named
                                && is_unknown(&pair[0])
                                && (!found.is_whole || is_other_brand())))
                })
    }
}

/// The words that make the chat's product one of several: the "that" of "that and a cable", or the
/// "yo" of "yo sanga cable".
fn joined_this(pieces: &[Piece], words: &[Word]) -> Option<std::ops::Range<usize>> {
    let is_named = |piece: &Piece| piece.found.mention != Mention::None && piece.refusal.is_none();
    let is_linked = |piece: &Piece| {
        ["and", "ra", "ani", "plus", "र", "अनि"].contains(&&*words[piece.words.start].text)
    };
    let joined = pieces.windows(2).find_map(|pair| match pair {
        [this, other] | [other, this]
            if this.is_about_this
                && this.refusal.is_none()
                && is_named(other)
                && is_linked(&pair[1]) =>
        {
            let is_demonstrative =
                |word: &Word| word.plays(Role::This) && !["it", "its"].contains(&&*word.text);
            words[this.words.clone()].iter().any(is_demonstrative).then(|| this.words.clone())
        }
        _ => None,
    });
    let with = |piece: &Piece| {
        let at = piece.words.clone().find(|&at| {
            words[at].plays(Role::This)
                && words
                    .get(at + 1)
                    .is_some_and(|it| ["sanga", "sangai", "सँग", "सँगै"].contains(&&*it.text))
        })?;
        is_named(piece).then_some(at..at + 1)
    };
    joined.or_else(|| pieces.iter().find_map(with))
}

/// Reads again, beside its neighbours, each piece that does not say what kind of thing it means:
/// the "buff" of "chicken momo ra buff", or the "seto" of "kalo ra seto plazo". Returns the
/// product that each piece speaks of without naming it.
fn lean_on_neighbours(cutter: &Cutter<'_>, pieces: &mut [Piece]) -> Vec<Mention> {
    let is_full = |piece: &Piece| piece.found.has_head && !piece.found.is_weak;
    if pieces.iter().any(is_full) || (pieces.len() > 1 && cutter.context.product.is_some()) {
        // Beside a real name, a word that only sounds like one is chatter.
        pieces
            .iter_mut()
            .filter(|it| it.found.is_weak && !it.found.has_head)
            .for_each(|it| it.found = Found::default());
    }
    let mut subjects = vec![Mention::None; pieces.len()];
    for at in 0..pieces.len() {
        let within = mask::span(pieces[at].words.clone());
        let is_named = |piece: &&Piece| {
            piece.found.mention != Mention::None
                && !(piece.found.is_weak && cutter.context.product.is_some())
        };
        // "Not the shampoo, two please" asks for no shampoo, but "hoodie M haina L" for a hoodie.
        let can_lend = |piece: &&Piece| {
            let is_for_topic =
                pieces[at].found.explained != 0 && pieces[at].found.mention == Mention::None;
            piece.refusal.is_none()
                || piece.found.explained != piece.found.named && piece.found.has_head
                || (cutter.search.finds_goods(within) && !is_for_topic)
        };
        let before = pieces[..at].iter().rev().filter(is_named).find(can_lend);
        let after = pieces[at + 1..].iter().filter(is_named).find(|it| it.refusal.is_none());
        let read_beside = |neighbour: &Piece| {
            let mention = &neighbour.found.mention;
            let product = if let Mention::One(at) = *mention { Some(at) } else { None };
            let context = ChatContext {
                product,
                offered: mention.products(),
                in_cart: &[],
                ..*cutter.context
            };
            (cutter.find(within, &context), mention.clone())
        };
        // In "tesko satta the other painting", it is the chat's product that goes.
        if is_full(&pieces[at]) || (pieces[at].is_about_this && pieces[at].refusal.is_some()) {
            continue;
        }
        let readings = after.into_iter().chain(before).map(read_beside);
        let best = readings.max_by_key(|(found, _)| {
            (found.explained.count_ones(), found.mention == Mention::None)
        });
        if let Some((found, subject)) = best
            .filter(|(it, _)| it.explained.count_ones() >= pieces[at].found.explained.count_ones())
        {
            let is_chatter = found.is_weak && pieces[at].found.mention == Mention::None;
            (pieces[at].found, subjects[at]) =
                (if is_chatter { Found::default() } else { found }, subject);
        }
    }
    subjects
}

/// The words of a piece that stand where a product's name would: beside a quantity or an option,
/// after "and", or before "chaiyo".
fn unknown_name(words: &[Word], free: Mask, counted: Mask, chosen: Mask) -> Mask {
    let has_purpose = |at: usize| {
        let is_marker = |word: &Word| {
            ["lai", "lagi", "ko", "ma", "le", "sanga", "लाई", "लागि", "को", "मा"]
                .contains(&&*word.text)
        };
        words.get(at + 1).is_some_and(is_marker)
            || (words[at].stem.is_some()
                && words[at].meaning.is_none()
                && ["lai", "लाई"].iter().any(|it| words[at].text.ends_with(it)))
            || words[..at]
                .iter()
                .rev()
                .take(2)
                .any(|word| ["for", "my", "mero"].contains(&&*word.text))
    };
    let candidates =
        mask::positions(free).filter(|&at| words[at].could_be_a_name() && !has_purpose(at));
    let unknown = candidates.fold(0, |all, at| all | mask::bit(at));
    let is = |roles: &[OrderRole]| free & mask::of(words, |word| word.is(roles));
    let is_wish = mask::positions(free).any(|at| {
        words[at].is(&[OrderRole::Instruction, OrderRole::Landmark, OrderRole::Near])
            || LEXICON.is_narrative(&words[at])
            || words[at].plays(Role::This)
    });
    let asks = is(&[OrderRole::Order, OrderRole::Want, OrderRole::Add])
        | free & mask::of(words, |word| word.is_cue("want"));
    let is_listed = mask::positions(free).all(|at| {
        mask::has(unknown, at)
            || words[at].is(&[
                OrderRole::Joiner,
                OrderRole::Padding,
                OrderRole::Add,
                OrderRole::Want,
                OrderRole::Order,
            ])
    });
    let colours = chosen & mask::of(words, Word::is_colour);
    let is_goods =
        unknown & mask::of(words, |word| matches!(word.meaning, Some(Meaning::Goods(_))));
    // Beside an option of the chat's product, most unknown words are only remarks.
    let asks = if chosen == 0 { asks } else { 0 };
    let marks = counted
        | colours << 1 & unknown
        | is_goods & (chosen << 1 | chosen >> 1)
        | asks
        | if is_listed { is(&[OrderRole::Joiner]) } else { 0 };
    let articles = free & mask::of(words, |word| ["a", "an", "the", "some"].contains(&&*word.text));
    let name = mask::grown(marks, unknown | articles) & unknown;
    if is_wish || name.count_ones() > MAX_UNKNOWN_NAME_WORDS { 0 } else { name }
}
