//! Reads a piece of a message in the light of the pieces beside it.

use std::ops::Range;

use super::mask;
use super::meaning::Role;
use super::pieces::{Cutter, Piece};
use super::products::Found;
use super::word::Word;
use super::{ChatContext, Mention, Particle};

/// The words that make the chat's product one of several: the "that" of "that and a cable", or the
/// "yo" of "yo sanga cable".
pub(super) fn joined_this(pieces: &[Piece], words: &[Word]) -> Option<Range<usize>> {
    let is_named = |piece: &Piece| piece.found.mention != Mention::None && piece.refusal.is_none();
    let is_linked = |piece: &Piece| words[piece.words.start].marks(&[Particle::And]);
    let joined = pieces.windows(2).find_map(|pair| match pair {
        [this, other] | [other, this]
            if this.is_about_this
                && this.refusal.is_none()
                && is_named(other)
                && is_linked(&pair[1]) =>
        {
            words[this.words.clone()].iter().any(Word::is_demonstrative).then(|| this.words.clone())
        }
        _ => None,
    });
    let with = |piece: &Piece| {
        let at = piece.words.clone().find(|&at| {
            words[at].plays(Role::This)
                && words.get(at + 1).is_some_and(|it| it.marks(&[Particle::With]))
        })?;
        is_named(piece).then_some(at..at + 1)
    };
    joined.or_else(|| pieces.iter().find_map(with))
}

/// Reads again, beside its neighbours, each piece that does not say what kind of thing it means:
/// the "buff" of "chicken momo ra buff", or the "seto" of "kalo ra seto plazo". Returns the
/// product that each piece speaks of without naming it.
pub(super) fn lean_on_neighbours(cutter: &Cutter<'_>, pieces: &mut [Piece]) -> Vec<Mention> {
    let is_full = |piece: &Piece| piece.found.has_head && !piece.found.is_weak;
    let picks = |piece: &Piece| {
        let next = cutter.words.get(mask::extent(piece.found.explained).end);
        next.is_some_and(|word| word.marks(&[Particle::Describer]))
    };
    if pieces.iter().any(is_full) || (pieces.len() > 1 && cutter.context.product.is_some()) {
        // Beside a real name, a word that only sounds like one is chatter.
        pieces
            .iter_mut()
            .filter(|it| it.found.is_weak && !it.found.has_head && !picks(it))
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
