//! One message's matches in the index, and which of its words can be trusted to mean what they match.
//!
//! "Photo" or "fast" belongs to a name only beside the rest of it, and a 2 is more often a count
//! than a size.

use foldhash::HashMap;

use super::hits::{self, Hit, Score};
use super::index::Index;
use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::meaning::{Meaning, Role};
use super::measure::Measure;
use super::phrase::{Phrase, PhraseId};
use super::word::Word;
use super::{Asked, Language, OrderRole, Particle, numbers};

/// A number up to this is probably a count, unless something says otherwise.
const MAX_LIKELY_COUNT: f64 = 3.0;
/// A number up to this is part of a longer phrase only in its place there.
const MAX_STRAY_NUMBER: f64 = 12.0;
/// Cues that also tell goods apart, as in Ladies Watch and Ilam Tea. So does every `about_` cue.
const QUALIFYING_CUES: [&str; 3] = ["audience", "place", "model_suffix"];
/// Cues whose words can also be in a product's name, as in Cricket Bat and Face Wash.
const NOUN_CUES: [&str; 4] = ["off_topic", "measure", "body", "parcel"];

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
        let of = |test: &dyn Fn(&Word) -> bool| mask::of(words, test);
        let at_each = |test: fn(&[Word], usize) -> bool| {
            (0..words.len()).filter(|&at| test(words, at)).fold(0, |all, at| all | mask::bit(at))
        };
        let measures = Measure::words(words);
        let figures = of(&|it| numbers::value(it).is_some());
        let up_to = |limit: f64| {
            let is_small = |value: f64| value <= limit && value.fract() == 0.0;
            of(&|it| numbers::value(it).is_some_and(is_small)) & !measures
        };
        let small_numbers = up_to(MAX_STRAY_NUMBER);
        let plain = of(&|it| is_plain(it) && !has_role(it));
        // The "copy" of "1 copy" counts the chat's book, and is no exercise book.
        // Likewise "kati dana" asks how many beads it has.
        let follows_amount = measures << 1 | measures << 2 | of(&Word::is_numeric) << 1;
        let containers = (at_each(numbers::is_counted) | at_each(asks_how_many)) << 1
            | follows_amount & of(&|it| LEXICON.is_container(it));
        let ends_price = of(&|it| it.marks(&[Particle::In]) || it.is_cue("within"));
        let opens_price = of(&|it| it.text == "rs" || it.is_cue("within") || it.is_cue("budget"));
        // A long number is often a model's whole name, as 7100 or 1984 is.
        let models =
            of(&|it| it.is_digits() && it.text.len() > 2) & !(ends_price >> 1 | opens_price << 1);
        let mut hits = hits::find(index, words);
        if asked == Some(Asked::Quantity) {
            hits.retain(|hit| !hit.is_within(figures));
        }
        Self {
            hits,
            anchors: (plain | models) & !measures & !containers & !at_each(is_asked_material),
            qualifiers: of(&qualifies) | measures | figures,
            colours: of(&Word::is_colour),
            sizes: of(&|it| matches!(it.meaning, Some(Meaning::Size(_)))),
            nouns: (figures & !small_numbers & !measures & !(ends_price >> 1))
                | (containers & plain)
                | of(&may_be_a_noun),
            grammar: of(&is_grammar) & !measures,
            small_numbers,
            likely_counts: up_to(MAX_LIKELY_COUNT) | of(&Word::may_be_chha) & !measures,
            labelled: figures & at_each(is_labelled),
            follows_code: of(&|it| it.marks(&[Particle::CodeLabel])) << 1,
            opening_figure: Mask::from(ends_price & mask::span(0..2) == 0),
            has_picker: words.iter().any(|word| {
                word.text == "one" || word.text.ends_with("wala") || word.text.ends_with("वाला")
            }),
            is_choosing: asked == Some(Asked::Option),
        }
    }

    pub fn scores(&self, within: Mask) -> HashMap<PhraseId, Score> {
        hits::scores(&self.hits, within)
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

fn has_cue(word: &Word, test: impl Fn(&str) -> bool) -> bool {
    matches!(word.meaning, Some(Meaning::Cue(cue)) if test(cue))
}

fn is_plain(word: &Word) -> bool {
    word.is_content() && word.text.len() > 1
}

fn has_role(word: &Word) -> bool {
    word.order_role.is_some_and(|role| role != OrderRole::Figure)
}

fn qualifies(word: &Word) -> bool {
    word.is_colour_or_size()
        || matches!(word.meaning, Some(Meaning::View(_)))
        || has_cue(word, |cue| cue.starts_with("about_") || QUALIFYING_CUES.contains(&cue))
}

fn may_be_a_noun(word: &Word) -> bool {
    use OrderRole::{Landmark, NoteLabel, PhoneLabel};
    (qualifies(word) && !matches!(word.meaning, Some(Meaning::Size(_))))
        || (is_plain(word) && word.is(&[Landmark, PhoneLabel, NoteLabel]))
        || has_cue(word, |cue| NOUN_CUES.contains(&cue))
}

fn is_grammar(word: &Word) -> bool {
    matches!(word.meaning, Some(Meaning::Role(_) | Meaning::Intent(_)))
        || (word.meaning.is_some() && has_role(word) && !word.is_numeric() && !qualifies(word))
}

fn asks_how_many(words: &[Word], at: usize) -> bool {
    let is_verb = |it: &Word| it.is_cue("verb") || it.plays(Role::IsThere) || it.is_cue("arrive");
    words[at].is_cue("how_many")
        || (words[at].plays(Role::HowMuch)
            && words[at].language != Some(Language::English)
            && words[at + 1..].iter().any(is_verb))
}

/// Whether a material is asked about, as in "is it cotton?", and so names no Cotton Kurta.
fn is_asked_material(words: &[Word], at: usize) -> bool {
    matches!(words[at].meaning, Some(Meaning::Material(_)))
        && match words.get(at + 1) {
            Some(next) => next.marks(&[Particle::Copula]),
            None => words[..at].last().is_some_and(|word| word.text == "it"),
        }
}

fn is_labelled(words: &[Word], at: usize) -> bool {
    let is_label = |word: &Word| word.plays(Role::SizeWord) || word.is_cue("number");
    // In "size 6?" the 6 is more often chha, but not in "size 6 chaiyo".
    let is_chha = words[at].may_be_chha() && at + 1 == words.len() && words[at].ends_question;
    (words[..at].last().is_some_and(|it| is_label(it) || it.text == "uk") && !is_chha)
        || words.get(at + 1).is_some_and(|next| {
            let follows_choice = words[..at].last().is_some_and(Word::is_colour_or_size);
            next.clause == words[at].clause
                && ((is_label(next)
                    && !words
                        .get(at + 2)
                        .is_some_and(|it| it.is_numeric() || it.is_colour_or_size()))
                    || next.marks(&[Particle::FigureLabel])
                    || (next.marks(&[Particle::Of, Particle::In])
                        && !follows_choice
                        && words[at].may_be_chha()))
        })
}
