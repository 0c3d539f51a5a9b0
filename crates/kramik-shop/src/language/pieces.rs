//! Cuts a message into pieces that each speak of at most one thing.
//!
//! The cuts fall at punctuation, at "and" and "not", between two quantities, and between two names.

use std::ops::Range;

use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::meaning::Role;
use super::measure::Measure;
use super::products::Found;
use super::refusal::{self, Refuses};
use super::search::Search;
use super::word::Word;
use super::{ChatContext, Language, Mention, OrderRole, Particle, Reader, candidates, quantity};

/// After a name, these make it what the next thing is for or in: "guitar ko lagi capo".
const POSTPOSITIONS: [Particle; 4] = [Particle::Of, Particle::For, Particle::In, Particle::By];

pub(super) struct Piece {
    pub words: Range<usize>,
    pub found: Found,
    /// The word that takes the piece back: the "haina" of "M haina L".
    pub refusal: Option<Range<usize>>,
    /// The piece says "this" or "it", and nothing of goods.
    pub is_about_this: bool,
}

pub(super) struct Cutter<'a> {
    pub reader: &'a Reader,
    pub search: &'a Search<'a>,
    pub words: &'a [Word],
    pub context: &'a ChatContext<'a>,
}

impl Cutter<'_> {
    pub fn pieces(&self) -> Vec<Piece> {
        let (words, mut pieces) = (self.words, Vec::new());
        let (mut start, mut at, mut refusal) = (0, 0, None);
        while at <= words.len() {
            let refuses = refusal::at(self.search, words, start, at);
            let is_cut = at == words.len() || (at > start && self.opens_clause(at));
            if !is_cut && refuses.is_none() {
                at += 1;
                continue;
            }
            let first = pieces.len();
            self.split(start..at, &mut pieces);
            if let Some(piece) = pieces.get_mut(first) {
                piece.refusal = refusal.take();
            }
            start = at;
            match refuses {
                Some((Refuses::After, typed)) => (start, refusal) = (typed.end, Some(typed)),
                Some((Refuses::Before, typed)) => {
                    start = typed.end;
                    pieces[first..]
                        .iter_mut()
                        .rev()
                        .take(1)
                        .for_each(|it| it.refusal = Some(typed.clone()));
                }
                None => {}
            }
            at = start.max(at + 1);
        }
        // In "ghanti ta cha, tyo hataidinu", it is the bell that goes.
        for at in 1..pieces.len() {
            if pieces[at].is_about_this
                && pieces[at].refusal.is_some()
                && pieces[at - 1].found.explained != 0
                && !pieces[at].refusal.clone().is_some_and(|it| {
                    words[it.start].is(&[OrderRole::NotPrevious, OrderRole::NotNext])
                })
            {
                pieces[at - 1].refusal = pieces[at].refusal.take();
            }
        }
        pieces
    }

    pub fn find(&self, within: Mask, context: &ChatContext<'_>) -> Found {
        candidates::find(self.reader, self.search, within, context)
    }

    /// Whether a clause begins here, and not in the middle of a name such as Salt & Pepper.
    fn opens_clause(&self, at: usize) -> bool {
        let word = &self.words[at];
        if word.clause == self.words[at - 1].clause {
            return false;
        }
        let next = at + usize::from(word.plays(Role::Joiner));
        let (left, right) = (mask::bit(at - 1), mask::bit(next));
        let scores = self.search.scores(mask::span(at - 1..next + 1));
        !scores.iter().any(|(&id, score)| {
            let phrase = self.reader.index.phrase(id);
            let last = mask::extent(score.covered).end - 1;
            let crosses = score.typed & left != 0
                && score.typed & right != 0
                && mask::has(phrase.breaks, last);
            // The "plus" of iPhone 15 Plus joins nothing.
            crosses
                || (score.in_order == left | mask::bit(at)
                    && last + 1 == phrase.terms.len()
                    && next > at)
        })
    }

    /// As [`Self::find`], but passes over a name that only describes another product.
    fn find_meant(&self, range: Range<usize>) -> Found {
        let (context, within) = (self.context, mask::span(range.clone()));
        let mut found = self.find(within, context);
        // "Gamala ma bhako" tells where the chat's product is, and orders no pot.
        let name_end = mask::extent(found.named).end.clamp(range.start, range.end);
        if let [postposition, verb, ..] = &self.words[name_end..range.end]
            && postposition.marks(&[Particle::In])
            && verb.looks_like_a_participle()
            && found.named != 0
            && context.product.is_some_and(|it| found.mention != Mention::One(it))
        {
            found = self.find(within & !found.named, context);
        }
        // "The one with the bucket" is one of those offered, and no bucket.
        let before = &self.words[range.start..mask::extent(found.named).start.max(range.start)];
        if before.windows(2).any(|it| it[0].text == "one" && it[1].text == "with")
            && !found.mention.products().iter().any(|it| context.offered.contains(it))
            && context.offered.len() > 1
        {
            (found.mention, found.matches) = (Mention::among(context.offered), Vec::new());
        }
        found
    }

    fn split(&self, range: Range<usize>, pieces: &mut Vec<Piece>) {
        if range.is_empty() {
            return;
        }
        let within = mask::span(range.clone());
        let mut found = self.find_meant(range.clone());
        let rest = within & !found.explained;
        let second = match found.mention {
            Mention::None => Found::default(),
            _ => self
                .find(rest, &ChatContext { asked: self.context.asked, ..ChatContext::default() }),
        };
        let goods = found.explained | second.explained | self.search.goods_words();
        let counts = quantity::all(self.words, rest & !second.explained, goods & within);
        let counts: Vec<_> =
            counts.iter().filter(|(_, it)| it.is_sure).map(|(typed, _)| *typed).collect();
        let cut = match counts[..] {
            [first, next, .., last] | [first, next @ last] => {
                let leads = mask::extent(goods & within).end > mask::extent(last).end;
                Some(if leads { mask::extent(next).start } else { mask::extent(first).end })
            }
            _ => self.between(&mut found, second, counts.first().copied().unwrap_or(0), within),
        };
        match cut.filter(|&cut| range.start < cut && cut < range.end) {
            Some(cut) => {
                [range.start..cut, cut..range.end].into_iter().for_each(|it| self.split(it, pieces))
            }
            None => pieces.push(Piece {
                is_about_this: found.explained == 0
                    && self.words[range.clone()].iter().any(|it| it.plays(Role::This)),
                words: range,
                found,
                refusal: None,
            }),
        }
    }

    /// Where to cut between two names. If they are not two things, `best` becomes the one meant.
    fn between(
        &self,
        best: &mut Found,
        second: Found,
        counts: Mask,
        within: Mask,
    ) -> Option<usize> {
        if second.is_weak || second.named & self.search.anchors == 0 && !second.is_whole {
            return None;
        }
        let own = |found: &Found| if found.named == 0 { found.explained } else { found.named };
        let (a, b) = (mask::extent(own(best)), mask::extent(own(&second)));
        let is_best_first = a.start < b.start;
        let gap = if is_best_first { a.end..b.start } else { b.end..a.start };
        if gap.start > gap.end {
            return None;
        }
        let (left, right) =
            if is_best_first { (best.clone(), second) } else { (second, best.clone()) };
        let words = self.words;
        let has_preposition =
            words[gap.clone()].iter().any(|it| it.marks(&[Particle::Preposition]));
        let amounts = counts | Measure::words(words) & within;
        let in_gap = amounts & mask::span(gap.clone());
        let last = &words[gap.start - 1];
        let has_ending =
            last.ends_with_particle(&POSTPOSITIONS) && !self.reader.index.has_word(&last.text);
        let is_for_right = has_ending || words[gap.start].marks(&POSTPOSITIONS);
        if words[gap.clone()].iter().any(|word| {
            word.is_cue("or") || word.is_cue("otherwise") || word.marks(&[Particle::Or])
        }) {
            *best = left.or(&right);
        } else if is_for_right
            && mask::positions(right.named).all(|at| LEXICON.is_container(&words[at]))
            && !right.is_whole
        {
            // "Ferrero ko box" is no Gift Box.
            *best = left;
        } else if is_for_right && left.is_whole && matches!(right.mention, Mention::Unsure(_)) {
            // "Tulsi ko biruwa" may be the Tulsi, or some plant that goes with it.
            *best = left.or(&right);
        } else if is_for_right && right.has_head && in_gap & counts == 0 {
            *best = right;
        } else if has_preposition && left.has_head {
            *best = left;
        } else if in_gap != 0 {
            let leads = amounts & mask::span(0..gap.start) & within != 0
                || (amounts & !mask::span(0..gap.end) & within == 0
                    && words[gap.start].language == Some(Language::English));
            return Some(if leads { mask::extent(in_gap).start } else { mask::extent(in_gap).end });
        } else if left.has_head
            && right.has_head
            && (!gap.is_empty() || (left.is_whole && right.is_whole))
        {
            let is_lefts =
                |at: &usize| mask::has(left.explained, *at) || !mask::has(right.explained, *at);
            let end =
                gap.clone().take_while(is_lefts).filter(|&at| mask::has(left.explained, at)).last();
            return Some(end.map_or(gap.start, |at| at + 1));
        } else if gap.is_empty() && !best.is_whole {
            // "Phone cover" is neither the Phone Stand nor the Cushion Cover.
            *best = left.or(&right);
        } else if right.has_head && !left.has_head {
            *best = right;
        }
        None
    }
}
