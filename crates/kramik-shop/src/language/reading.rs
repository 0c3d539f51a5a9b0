//! What was understood of a message, for the dialogue and checkout to act on.

use kramik_commerce::Money;
use kramik_commerce::text::is_devanagari;

use super::mask::{self, Mask};
use super::meaning::{Meaning, Role};
use super::word::Word;
use super::{ChatContext, Goods, Intent, Language, Mention, Particle, Signal, Want, details};

/// What was understood of a message.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    pub intents: Vec<Intent>,
    /// The words that gave each intent.
    pub sources: Vec<(Intent, Mask)>,
    /// `None` when nothing in the message tells, as with "ok" or a number.
    pub language: Option<Language>,
    /// Each thing that is spoken of. The next four fields sum them up, for an answer.
    pub goods: Goods,
    pub mention: Mention,
    pub wants: Vec<Want>,
    /// Further products that were clearly named, each with its own options.
    pub also: Vec<(usize, Vec<Want>)>,
    /// Every product of the kind or category named.
    pub matches: Vec<usize>,
    pub signals: Vec<Signal>,
    /// The views, details and unknown words asked about: `back`, `about_fabric`, `zip`.
    pub about: Vec<String>,
    pub quantity: Option<u32>,
    /// The lowest and the highest price wanted.
    pub budget: Option<(Money, Money)>,
    /// The position of the owner's FAQ that answers the message.
    pub faq: Option<usize>,
    /// FAQs that share a word with the message.
    pub related_faqs: Vec<usize>,
    /// The intents that need no further answer.
    pub settled: Vec<Intent>,
    /// The message names a kind of goods that no product's name accounts for.
    pub names_goods: bool,
    /// The message names a product or an option, and asks nothing.
    pub is_name_only: bool,
    /// The next message will probably complete this one.
    pub is_fragment: bool,
    /// The message is a picture with no question, or a question about a picture that is yet to come.
    pub is_half_of_picture: bool,
    /// Some word was not understood, and might name a product that the shop lacks.
    pub has_unknown_words: bool,
    /// The message says "this" with no name of a thing beside it.
    pub refers_to_topic: bool,
    /// The message is nothing but "ok", emoji or the like.
    pub is_acknowledgement: bool,
}

impl Reading {
    /// Sums up the things spoken of. One that leaves a doubt comes first, since it needs a question.
    pub(super) fn about(goods: Goods, words: &[Word], context: &ChatContext<'_>) -> Self {
        let mut each: Vec<(Mention, Vec<Want>)> = Vec::new();
        for item in goods.wanted() {
            match each.iter_mut().find(|(mention, _)| *mention == item.mention) {
                Some((_, wants)) => {
                    let new: Vec<_> =
                        item.wants.iter().filter(|it| !it.is_among(wants)).cloned().collect();
                    wants.extend(new);
                    wants.sort_by_key(|want| want.kind);
                }
                None => each.push((item.mention.clone(), item.wants.clone())),
            }
        }
        each.sort_by_key(|(mention, _)| match mention {
            Mention::Unsure(_) => 0,
            Mention::One(_) => 1,
            Mention::None => 2,
        });
        let mut each = each.into_iter();
        let (mut mention, wants) = each.next().unwrap_or_default();
        if let ([word], &[only], Mention::None) = (words, context.offered, &mention)
            && word.marks(&[Particle::Affirmation])
        {
            mention = Mention::One(only);
        }
        let sure = |(mention, wants)| {
            if let Mention::One(at) = mention { Some((at, wants)) } else { None }
        };
        let mut matches: Vec<_> = goods.wanted().flat_map(|item| &item.matches).copied().collect();
        matches.sort_unstable();
        matches.dedup();
        Self {
            mention,
            wants,
            also: each.filter_map(sure).collect(),
            matches,
            goods,
            ..Self::default()
        }
    }

    /// Notes what kind of message the words make, once the rules have taken theirs.
    /// `names` are the words that are spelt as in a product's name.
    pub(super) fn describe(&mut self, words: &[Word], names: Mask, has_question_mark: bool) {
        self.has_unknown_words = words.iter().any(|word| !word.is_taken && word.is_content());
        self.names_goods = names_goods(words);
        self.refers_to_topic = refers_to_topic(words);
        self.about = details::about(words);
        self.language = language(words, names);
        let is_idle = |word: &Word| word.plays(Role::Filler) || word.plays(Role::This);
        let is_approval = |word: &Word| word.plays(Role::Acknowledge) || word.is_cue("praise");
        let is_glue =
            |word: &Word| word.is_cue("verb") || word.is_cue("what") || word.plays(Role::IsThere);
        self.is_acknowledgement =
            words.iter().all(|it| is_idle(it) || is_approval(it) || is_glue(it))
                && (words.len() <= 1 || words.iter().any(is_approval));
        self.is_name_only = self.mention != Mention::None
            && self.faq.is_none()
            && words.iter().all(|word| {
                word.is_taken
                    || is_idle(word)
                    || word.plays(Role::Acknowledge)
                    || word.is_cue("verb")
                    || word.meaning == Some(&Meaning::Intent(Intent::Greeting))
            });
        let only_calls = words.iter().all(is_idle) && has_question_mark;
        if only_calls
            && !words.is_empty()
            && self.intents.is_empty()
            && !words.iter().any(|it| it.plays(Role::This))
        {
            self.intents.push(Intent::Greeting);
        } else if only_calls
            || (!words.is_empty() && words.iter().all(|word| word.plays(Role::This)))
        {
            self.signals.push(Signal::Nudge);
        }
    }

    pub fn has(&self, signal: Signal) -> bool {
        self.signals.contains(&signal)
    }

    pub fn intents_in(&self, words: Mask) -> impl Iterator<Item = Intent> {
        self.sources.iter().filter(move |(_, used)| used & words != 0).map(|&(intent, _)| intent)
    }

    /// The intents that still need an answer.
    pub fn open_intents(&self) -> impl Iterator<Item = Intent> {
        self.intents.iter().copied().filter(|intent| !self.settled.contains(intent))
    }
}

fn refers_to_topic(words: &[Word]) -> bool {
    let stands_alone = |pair: &[Word]| {
        pair[0].plays(Role::This)
            && matches!(
                pair[1].meaning,
                Some(Meaning::Intent(_) | Meaning::Role(Role::HowMuch | Role::IsThere))
            )
    };
    words.windows(2).any(stands_alone) && !names_goods(words)
}

fn names_goods(words: &[Word]) -> bool {
    words.iter().any(|word| !word.is_taken && matches!(word.meaning, Some(Meaning::Goods(_))))
}

fn language(words: &[Word], names: Mask) -> Option<Language> {
    // A product's name, as in "price of dhaka topi", says nothing of the customer's language.
    let words = || mask::positions(mask::span(0..words.len()) & !names).map(|at| &words[at]);
    if words().any(|word| word.text.chars().any(is_devanagari)) {
        return Some(Language::Devanagari);
    }
    // Catalogues are in English whatever their customers speak, so English names get no vote.
    let votes = |language, with_names: bool| {
        let is_vote =
            |word: &&Word| word.language == Some(language) && (with_names || !word.is_taken);
        words().filter(is_vote).count()
    };
    let english = votes(Language::English, false);
    // A Nepali word for goods or a colour votes only where little else tells.
    match (votes(Language::Romanized, english < 2), english) {
        (0, 0) => None,
        // Nepali borrows English words freely, and English borrows none back.
        (nepali, english) if nepali * 2 >= english => Some(Language::Romanized),
        _ => Some(Language::English),
    }
}
