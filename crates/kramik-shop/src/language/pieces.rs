//! Cuts a message into pieces that each speak of at most one thing.
//!
//! The cuts fall at punctuation, at "and" and "not", between two quantities, and between two names.

use std::ops::Range;

use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::measure::Measure;
use super::products::Found;
use super::search::Search;
use super::word::{Meaning, Role, Word};
use super::{ChatContext, Language, Mention, OrderRole, Reader, quantity};

/// After a name, these make it what the next thing is for or in: "guitar ko lagi capo".
const POSTPOSITIONS: [&str; 10] = ["ko", "lagi", "ma", "lai", "le", "को", "लागि", "मा", "लाई", "ले"];
/// Before a name, these do the same: "a capo for the guitar".
const PREPOSITIONS: [&str; 4] = ["for", "on", "in", "from"];

pub(super) struct Piece {
    pub words: Range<usize>,
    pub found: Found,
    /// The word that takes the piece back: the "haina" of "M haina L".
    pub refusal: Option<Range<usize>>,
    /// The piece says "this" or "it", and nothing of goods.
    pub is_about_this: bool,
}

/// Which side of a word is taken back by it.
#[derive(Clone, Copy, PartialEq)]
enum Refuses {
    Before,
    After,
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
            let refuses = self.refusal_at(at, start);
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
        let Reader { products, index, options, .. } = self.reader;
        if !self.search.finds_anything(within) {
            return Found::default();
        }
        products.find((index, options), self.search, within, context)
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

    /// The words at `at` that take something back, if they do. The piece began at `start`.
    fn refusal_at(&self, at: usize, start: usize) -> Option<(Refuses, Range<usize>)> {
        let words = self.words;
        let word = words.get(at)?;
        let is_same = |it: &&Word| {
            (it.meaning, it.order_role, it.clause) == (word.meaning, word.order_role, word.clause)
        };
        let typed = at..at + words[at..].iter().take_while(is_same).count();
        let clause_end =
            typed.end + words[typed.end..].iter().take_while(|it| it.clause == word.clause).count();
        let has_goods_after = || self.search.finds_goods(mask::span(typed.end..clause_end));
        let is_removal = word.is(&[OrderRole::Remove, OrderRole::Cancel])
            || ["remove", "refuse", "dont_send"].iter().any(|cue| word.is_cue(cue));
        // "Cancel garera" is Nepali, whose verbs follow what they act on.
        let is_english = word.language != Some(Language::Romanized)
            && word.text.is_ascii()
            && !words.get(typed.end).is_some_and(|next| next.text.starts_with("gar"));
        let side = if word.is(&[OrderRole::NotPrevious]) {
            // A haina that ends the message is a question, and "photo haina" takes back no goods.
            let follows_request =
                words[..at].last().is_some_and(|it| matches!(it.meaning, Some(Meaning::Intent(_))));
            (!word.ends_question && !follows_request).then_some(Refuses::Before)?
        } else if word.is(&[OrderRole::NotNext]) {
            Refuses::After
        } else if word.lessens() {
            // "Euta ghataidinu" and "one less" lower the count, and not the price.
            let counts = |it: &Word| {
                it.is(&[OrderRole::Counter])
                    || matches!(
                        it.order_role,
                        Some(OrderRole::Quantity(_) | OrderRole::Number(..10))
                    )
            };
            words[start..at].last().is_some_and(counts).then_some(Refuses::Before)?
        } else if ["off", "out"].contains(&&*word.text)
            && words[start..at].iter().any(|it| ["take", "leave"].contains(&&*it.text))
        {
            Refuses::Before
        } else if word.text == "no"
            && words[..at].last().is_none_or(|it| {
                it.clause != word.clause
                    || it.order_role.is_some() && !it.is_numeric() && !it.plays(Role::SizeWord)
            })
            && !words.get(at + 1).is_some_and(Word::is_numeric)
        {
            let names_next = self.search.finds_goods(mask::bit(at + 1)) && clause_end > at + 1;
            (names_next && (at > 0 || clause_end < words.len())).then_some(Refuses::After)?
        } else if is_removal
            && is_english
            && (has_goods_after()
                || words[typed.end..clause_end].iter().any(|it| it.plays(Role::This)))
        {
            Refuses::After
        } else if word.is_cue("dislike") && word.language == Some(Language::English) {
            has_goods_after().then_some(Refuses::After)?
        } else if (word.is_cue("dislike")
            || (word.meaning.is_none() && word.looks_negative() && !word.looks_like_a_request()))
            && !word.in_question
        {
            // "Buff ta khadaina" (we do not eat buff) orders no buff.
            self.search.finds_goods(mask::span(start..at)).then_some(Refuses::Before)?
        } else {
            (is_removal && at > start).then_some(Refuses::Before)?
        };
        // "Without Stand" can be an option's value.
        let scores = self.search.scores(mask::span(at..typed.end + 1));
        scores.values().all(|score| !mask::has(score.in_order, at)).then_some((side, typed))
    }

    fn split(&self, range: Range<usize>, pieces: &mut Vec<Piece>) {
        if range.is_empty() {
            return;
        }
        let within = mask::span(range.clone());
        let mut found = self.find(within, self.context);
        // "Gamala ma bhako" tells where the chat's product is, and orders no pot.
        let after = self.words[range.clone()]
            .iter()
            .skip(mask::extent(found.named).end.saturating_sub(range.start));
        let is_place = matches!(after.take(2).collect::<Vec<_>>()[..], [ma, verb] if ["ma", "मा"].contains(&&*ma.text) && verb.looks_like_a_participle());
        if is_place
            && found.named != 0
            && self.context.product.is_some_and(|it| found.mention != Mention::One(it))
        {
            found = self.find(within & !found.named, self.context);
        }
        // "The one with the bucket" is one of those offered, and no bucket.
        let before = &self.words[range.start..mask::extent(found.named).start.max(range.start)];
        if before.windows(2).any(|it| it[0].text == "one" && it[1].text == "with")
            && !found.mention.products().iter().any(|it| self.context.offered.contains(it))
            && self.context.offered.len() > 1
        {
            found = Found {
                mention: Mention::among(self.context.offered),
                matches: Vec::new(),
                ..found
            };
        }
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
        let has = |list: &[&str]| words[gap.clone()].iter().any(|word| list.contains(&&*word.text));
        let measures = mask::positions(within)
            .filter_map(|at| Some(mask::span(at..at + Measure::at(words, at)?.length)));
        let amounts = measures.fold(counts, |all, one| all | one);
        let in_gap = amounts & mask::span(gap.clone());
        let last = &words[gap.start - 1];
        let has_ending = last
            .stem
            .as_ref()
            .is_some_and(|stem| POSTPOSITIONS.contains(&&last.text[stem.len()..]))
            && !self.reader.index.has_word(&last.text);
        let is_for_right = has_ending || POSTPOSITIONS.contains(&&*words[gap.start].text);
        let both = |named| {
            let products: Vec<_> =
                [&left, &right].iter().flat_map(|it| it.mention.products()).copied().collect();
            let mut distinct = Vec::new();
            products.iter().for_each(|at| distinct.extend((!distinct.contains(at)).then_some(*at)));
            let (mention, matches) = (Mention::among(&distinct), distinct);
            Found {
                mention,
                matches,
                named,
                explained: left.explained | right.explained,
                has_head: true,
                ..Found::default()
            }
        };
        if words[gap.clone()].iter().any(|word| {
            word.is_cue("or") || word.is_cue("otherwise") || word.text == "ki" || word.text == "कि"
        }) {
            *best = both(left.named | right.named);
        } else if is_for_right
            && mask::positions(right.named).all(|at| LEXICON.is_container(&words[at]))
            && !right.is_whole
        {
            // "Ferrero ko box" is no Gift Box.
            *best = left;
        } else if is_for_right && left.is_whole && matches!(right.mention, Mention::Unsure(_)) {
            // "Tulsi ko biruwa" may be the Tulsi, or some plant that goes with it.
            *best = both(left.named | right.named);
        } else if is_for_right && right.has_head && in_gap & counts == 0 {
            *best = right;
        } else if has(&PREPOSITIONS) && left.has_head {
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
            *best = both(left.named | right.named);
        } else if right.has_head && !left.has_head {
            *best = right;
        }
        None
    }
}
