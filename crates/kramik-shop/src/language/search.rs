//! One message's matches in the index, and which of its words can be trusted to mean what they match.
//!
//! "Photo" or "fast" belongs to a name only beside the rest of it, and a 2 is more often a count
//! than a size.

use foldhash::HashMap;

use super::index::{self, Hit, Index, Phrase, PhraseId, Score};
use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::measure::Measure;
use super::word::{Meaning, Role, Word};
use super::{Asked, OrderRole, numbers};

/// A number up to this is probably a count, unless something says otherwise.
const MAX_LIKELY_COUNT: f64 = 3.0;
/// A number up to this is part of a longer phrase only in its place there.
const MAX_STRAY_NUMBER: f64 = 12.0;
/// Cues that also tell goods apart, as in Ladies Watch and Ilam Tea. So does every `about_` cue.
const QUALIFYING_CUES: [&str; 3] = ["audience", "place", "model_suffix"];

pub(super) struct Search<'a> {
    hits: Vec<Hit<'a>>,
    /// Words that can name a thing by themselves.
    pub anchors: Mask,
    /// Words that only narrow a thing down: colours, sizes, figures and the like.
    pub qualifiers: Mask,
    pub colours: Mask,
    pub sizes: Mask,
    /// Keywords that can also be the name of a thing, as Battery and Stand can.
    pub nouns: Mask,
    /// Words that hold a sentence together or say what it asks.
    grammar: Mask,
    small_numbers: Mask,
    likely_counts: Mask,
    /// Numbers that are marked as a choice: "size 8" or "400 wala".
    labelled: Mask,
    follows_code: Mask,
    /// A number that opens the message and is no offer of a price.
    opening_figure: Mask,
    /// The message says "wala" or "one", as a choice from a list does.
    pub has_picker: bool,
    is_choosing: bool,
}

impl<'a> Search<'a> {
    pub fn new(index: &'a Index, words: &[Word], asked: Option<Asked>) -> Self {
        let at_each = |test: &dyn Fn(usize) -> bool| {
            (0..words.len()).filter(|&at| test(at)).fold(0, |all, at| all | mask::bit(at))
        };
        let measures = (0..words.len())
            .filter_map(|at| Some(mask::span(at..at + Measure::at(words, at)?.length)))
            .fold(0, |all, one| all | one);
        let figures = mask::of(words, |word| numbers::value(word).is_some());
        let up_to = |limit: f64| {
            mask::of(words, |word| {
                numbers::value(word).is_some_and(|it| it <= limit && it.fract() == 0.0)
            }) & !measures
        };
        let is_cue = |word: &Word, test: &dyn Fn(&str) -> bool| matches!(word.meaning, Some(Meaning::Cue(cue)) if test(cue));
        let qualifies = |word: &Word| {
            word.is_colour_or_size()
                || matches!(word.meaning, Some(Meaning::View(_)))
                || is_cue(word, &|cue| cue.starts_with("about_") || QUALIFYING_CUES.contains(&cue))
        };
        let is_plain = |word: &Word| word.is_content() && word.text.len() > 1;
        let has_role = |word: &Word| word.order_role.is_some_and(|role| role != OrderRole::Figure);
        let anchors = mask::of(words, |word| is_plain(word) && !has_role(word));
        // The "copy" of "1 copy" counts the chat's book, and is no exercise book.
        // Likewise "kati dana" asks how many beads it has.
        let asks_how_many = |at: usize| {
            words[at].is_cue("how_many")
                || (words[at].plays(Role::HowMuch)
                    && words[at].language != Some(super::Language::English)
                    && words[at + 1..].iter().any(|it| {
                        it.is_cue("verb") || it.plays(Role::IsThere) || it.is_cue("arrive")
                    }))
        };
        let leads_to_container = |at: usize| {
            let follows_amount = mask::has(measures, at) || (at > 0 && mask::has(measures, at - 1));
            (follows_amount || words[at].is_numeric())
                && words.get(at + 1).is_some_and(|it| LEXICON.is_container(it))
        };
        let containers = at_each(&|at| {
            numbers::is_counted(words, at) || asks_how_many(at) || leads_to_container(at)
        }) << 1;
        let prices = at_each(&|at| {
            words.get(at + 1).is_some_and(|it| it.text == "ma" || it.is_cue("within"))
        });
        let amounts = prices
            | mask::of(words, |it| it.text == "rs" || it.is_cue("within") || it.is_cue("budget"))
                << 1;
        // A long number is often a model's whole name, as 7100 or 1984 is.
        let models = mask::of(words, |it| it.is_digits() && it.text.len() > 2) & !amounts;
        let noun_roles = [OrderRole::Landmark, OrderRole::PhoneLabel, OrderRole::NoteLabel];
        let mut search = Self {
            hits: index.hits(words),
            anchors: (anchors | models)
                & !measures
                & !containers
                & !at_each(&|at| is_asked_material(words, at)),
            qualifiers: mask::of(words, qualifies) | measures | figures,
            colours: mask::of(words, |word| matches!(word.meaning, Some(Meaning::Colour(_)))),
            sizes: mask::of(words, |word| matches!(word.meaning, Some(Meaning::Size(_)))),
            nouns: (figures & !up_to(MAX_STRAY_NUMBER) & !measures & !prices)
                | (containers & anchors)
                | mask::of(words, |word| {
                    (qualifies(word) && !matches!(word.meaning, Some(Meaning::Size(_))))
                        || (is_plain(word) && word.is(&noun_roles))
                        || is_cue(word, &|cue| {
                            ["off_topic", "measure", "body", "parcel"].contains(&cue)
                        })
                }),
            grammar: mask::of(words, |word| {
                matches!(word.meaning, Some(Meaning::Role(_) | Meaning::Intent(_)))
                    || (word.meaning.is_some()
                        && has_role(word)
                        && !word.is_numeric()
                        && !qualifies(word))
            }) & !measures,
            small_numbers: up_to(MAX_STRAY_NUMBER),
            // A bare 6 is chha.
            likely_counts: up_to(MAX_LIKELY_COUNT)
                | mask::of(words, |word| word.text == "6") & !measures,
            labelled: figures & at_each(&|at| is_labelled(words, at)),
            follows_code: mask::of(words, |word| {
                ["code", "sku", "no", "item", "कोड"].contains(&&*word.text)
            }) << 1,
            opening_figure: Mask::from(
                !words
                    .iter()
                    .take(2)
                    .any(|it| ["ma", "मा"].contains(&&*it.text) || it.is_cue("within")),
            ),
            has_picker: words.iter().any(|word| {
                word.text == "one" || word.text.ends_with("wala") || word.text.ends_with("वाला")
            }),
            is_choosing: asked == Some(Asked::Option),
        };
        if asked == Some(Asked::Quantity) {
            search.hits.retain(|hit| !hit.is_within(figures));
        }
        search
    }

    pub fn scores(&self, within: Mask) -> HashMap<PhraseId, Score> {
        index::scores(&self.hits, within)
    }

    pub fn finds_anything(&self, within: Mask) -> bool {
        self.hits.iter().any(|hit| hit.is_within(within))
    }

    /// The words that name or describe some goods, whichever those are.
    pub fn goods_words(&self) -> Mask {
        let found = mask::positions(self.anchors).filter(|&at| self.finds_anything(mask::bit(at)));
        found.fold(self.colours | self.sizes, |all, at| all | mask::bit(at))
    }

    /// Whether some word that could name or describe a thing is in the catalogue.
    pub fn finds_goods(&self, within: Mask) -> bool {
        self.finds_anything(within & (self.anchors | self.qualifiers))
    }

    /// Whether the words are meant as the code that they match. A code of digits alone could be a
    /// price or a count, and one of letters alone any word.
    pub fn is_code(&self, score: &Score, code: &Phrase) -> bool {
        let key = &code.terms[0];
        let is_marked = score.typed & self.follows_code != 0;
        match (key.contains(char::is_alphabetic), key.contains(char::is_numeric)) {
            (true, true) => key.len() > 2 || is_marked,
            (true, false) => is_marked || score.typed.count_ones() > 1,
            _ => is_marked || (key.len() > 2 && score.typed & self.opening_figure != 0),
        }
    }

    /// The matched words that are surely of a name, a brand or a category. None, if there is no
    /// word to anchor them.
    pub fn in_name(&self, score: &Score, phrase: &Phrase) -> Mask {
        let mut anchors = score.typed & self.anchors & !score.far;
        if score.is_vague {
            // The 400 of a Shampoo 400ml names no shampoo.
            anchors &= !self.qualifiers;
        }
        let is_long = phrase.needed.count_ones() > 1;
        if is_long && score.is_whole(phrase) && score.typed != score.far {
            return score.typed;
        }
        // "Fit me" opens the name Fit Me Foundation.
        if score.in_order & !self.grammar & !self.qualifiers & (!score.far | self.anchors) != 0 {
            anchors |= score.in_order;
        }
        if anchors == 0 {
            return 0;
        }
        let firm = self.firm(score);
        let beside = firm & (score.in_order | !self.grammar);
        mask::grown(anchors, beside) | firm & (self.qualifiers | self.anchors)
    }

    /// The matched words, less any small number that is out of its place in the phrase.
    pub fn firm(&self, score: &Score) -> Mask {
        score.typed & !(self.small_numbers & !score.in_order & !self.labelled)
    }

    /// The matched words that pick an option's value, given a product that has it.
    pub fn in_value(&self, score: &Score, phrase: &Phrase) -> Mask {
        let is_whole = score.is_whole(phrase);
        let is_guess = score.far & !score.in_order != 0 && score.typed == score.far;
        if is_guess
            && !(is_whole && score.far & self.anchors != 0 && phrase.terms.concat().len() > 5)
        {
            return 0;
        } else if self.is_choosing && is_whole {
            return score.typed;
        }
        let counts = if score.is_vague { self.small_numbers } else { self.likely_counts };
        let counts = if self.is_choosing { 0 } else { counts & !score.in_order & !self.labelled };
        let keywords = if is_whole { !self.grammar } else { 0 };
        let seeds = score.typed & !counts & (self.anchors | self.qualifiers | keywords);
        if seeds == 0 && !(is_whole && score.in_order == score.typed) {
            return 0;
        }
        seeds | score.in_order
    }
}

/// Whether a material is asked about, as in "is it cotton?", and so names no Cotton Kurta.
fn is_asked_material(words: &[Word], at: usize) -> bool {
    matches!(words[at].meaning, Some(Meaning::Material(_)))
        && match words.get(at + 1) {
            Some(next) => ["ho", "हो"].contains(&&*next.text),
            None => words[..at].last().is_some_and(|word| word.text == "it"),
        }
}

fn is_labelled(words: &[Word], at: usize) -> bool {
    let is_label = |word: &Word| word.plays(Role::SizeWord) || word.is_cue("number");
    // In "size 6?" the 6 is more often chha, but not in "size 6 chaiyo".
    let is_chha = words[at].text == "6" && at + 1 == words.len() && words[at].ends_question;
    (words[..at].last().is_some_and(|it| is_label(it) || it.text == "uk") && !is_chha)
        || words.get(at + 1).is_some_and(|next| {
            let follows_choice = words[..at].last().is_some_and(Word::is_colour_or_size);
            next.clause == words[at].clause
                && ((is_label(next)
                    && !words
                        .get(at + 2)
                        .is_some_and(|it| it.is_numeric() || it.is_colour_or_size()))
                    || ["no", "नं", "wala", "वाला"].contains(&&*next.text)
                    || (["ko", "को", "ma"].contains(&&*next.text)
                        && !follows_choice
                        && words[at].text == "6"))
        })
}
