//! A scripted buyer, who answers what the shop evidently asks and never checks a summary.

use std::collections::{HashMap, VecDeque};

use kramik_core::event::CustomerMessage;
use kramik_core::reply::QuickReply;

use crate::phone::Phone;
use crate::script::{Said, Script, Shelf, Thing, Wanted, plain};

const MAX_TURNS: usize = 14;
const MAX_REPEATS: usize = 2;

/// The words by which a buyer knows a question, in the shop's three languages.
const WHICH_PRODUCT: &[&str] =
    &["which product", "which one", "kun saman", "kun chahi khoj", "कुन सामान", "कुन चाहिँ खोज"];
const HOW_MANY: &[&str] = &["how many", "kati ota", "कति वटा"];
const NAME: &[&str] = &["name", "naam", "नाम"];
const PHONE: &[&str] = &["number", "नम्बर"];
const ADDRESS: &[&str] = &["address", "landmark", "thegana", "tole", "ठेगाना", "टोल"];
const DISTRICT: &[&str] = &["district", "jilla", "जिल्ला"];

pub struct Buyer<'a> {
    script: &'a Script,
    shelf: &'a Shelf,
    phone: &'a mut Phone,
    before_details: VecDeque<Said>,
    details: VecDeque<Said>,
    at_summary: VecDeque<Said>,
    has_spelt_out: bool,
    /// How often each answer has been given.
    given: HashMap<String, usize>,
}

impl<'a> Buyer<'a> {
    pub fn play(script: &'a Script, shelf: &'a Shelf, phone: &'a mut Phone) {
        let mut buyer = Self {
            script,
            shelf,
            phone,
            before_details: script.before_details.clone().into(),
            details: script.details.clone().into(),
            at_summary: script.at_summary.clone().into(),
            has_spelt_out: script.impatient,
            given: HashMap::new(),
        };
        for (at, said) in script.says.iter().enumerate() {
            while at > 0 && !script.types && buyer.choose() {}
            buyer.say(said);
        }
        for _ in 0..MAX_TURNS {
            if !buyer.phone.orders.is_empty() || !buyer.answer() {
                break;
            }
        }
        if !buyer.phone.orders.is_empty() {
            script.after.iter().for_each(|said| buyer.say(said));
        }
    }

    fn wants(&self) -> &'a [Wanted] {
        let has_changed = self.before_details.is_empty() && self.at_summary.is_empty();
        self.script.first_wants.as_ref().filter(|_| !has_changed).unwrap_or(&self.script.wants)
    }

    fn say(&mut self, said: &Said) {
        let texts = match said {
            Said::One(text) => std::slice::from_ref(text),
            Said::Burst(texts) => texts,
        };
        self.phone.send(texts.iter().map(CustomerMessage::typed).collect());
    }

    /// Returns whether the buyer still had the patience to give this answer.
    fn give(&mut self, text: &str, payload: Option<&str>) -> bool {
        let times = self.given.entry(format!("{text}{payload:?}")).or_default();
        *times += 1;
        if *times > MAX_REPEATS {
            return false;
        }
        let payload = payload.map(str::to_owned);
        self.phone.send(vec![CustomerMessage { payload, ..CustomerMessage::typed(text) }]);
        true
    }

    fn tap(&mut self, button: &QuickReply) -> bool {
        self.give(&button.title, Some(&*button.payload).filter(|_| !self.script.types))
    }

    fn is_asked(&self, words: &[&str]) -> bool {
        let text = plain(&self.phone.screen.text);
        words.iter().any(|word| text.contains(word))
    }

    /// Returns whether the buyer stays.
    fn answer(&mut self) -> bool {
        let screen = self.phone.screen.clone();
        if self.wants().is_empty() {
            return false;
        }
        if let Some(yes) = screen.quick_replies.iter().find(|it| it.payload.starts_with("confirm:"))
        {
            let next = self
                .before_details
                .pop_front()
                .or_else(|| self.details.pop_front())
                .or_else(|| self.at_summary.pop_front());
            return match (next, &self.script.yes) {
                (Some(said), _) => {
                    self.say(&said);
                    true
                }
                (None, Some(words)) => self.give(words, None),
                (None, None) => self.tap(yes),
            };
        }
        if self.choose() || self.count() || self.spell_out() {
            return true;
        }
        if let Some(said) = self.before_details.pop_front().or_else(|| self.details.pop_front()) {
            self.say(&said);
            return true;
        }
        let script = self.script;
        let facts = [
            (DISTRICT, &script.district),
            (PHONE, &script.phone),
            (NAME, &script.name),
            (ADDRESS, &script.address),
        ];
        let asked = facts.into_iter().find(|(words, _)| self.is_asked(words));
        asked.is_some_and(|(_, fact)| self.give(fact, None))
    }

    /// The wants, those that the shop's reply names coming first.
    fn wants_by_relevance(&self) -> Vec<(&'a Wanted, &'a Thing)> {
        let text = plain(&self.phone.screen.text);
        let mut wants: Vec<_> = self.wants().iter().map(|it| (it, self.shelf.wanted(it))).collect();
        wants.sort_by_key(|(_, thing)| {
            let options = thing.options.iter().filter(|option| text.contains(*option)).count();
            std::cmp::Reverse((text.rfind(&thing.name).map(|at| at + thing.name.len()), options))
        });
        wants
    }

    fn choose(&mut self) -> bool {
        let screen = self.phone.screen.clone();
        let things: Vec<_> = self.wants_by_relevance().into_iter().map(|(_, it)| it).collect();
        let is_new = |it: &QuickReply| self.given.keys().all(|key| !key.contains(&it.payload));
        let names = |button: &QuickReply, thing: &Thing| {
            let title = plain(&button.title);
            let is_cut =
                |text: &String| title.strip_suffix('…').is_some_and(|it| text.starts_with(it));
            title == thing.name
                || is_cut(&thing.name)
                || thing.options.iter().any(is_cut)
                || (thing.is_described_by(&title)
                    && thing.options.iter().any(|it| title.contains(it))
                    && !self.is_asked(HOW_MANY))
        };
        let best = |buttons: &[QuickReply]| {
            let fitting = things.iter().filter_map(|thing| {
                buttons.iter().filter(|it| names(it, thing)).max_by_key(|it| it.title.len())
            });
            fitting.min_by_key(|button| !is_new(button)).cloned()
        };
        let district = screen.quick_replies.iter().find(|it| it.title == self.script.district);
        if let Some(button) = best(&screen.quick_replies).or(district.cloned()) {
            return self.tap(&button);
        }
        if let Some(card) = best(&screen.cards).filter(is_new) {
            return self.tap(&card);
        }
        // A choice with more values than buttons goes on in words.
        let text = plain(&screen.text);
        let listed = text.rsplit_once(':').filter(|_| text.ends_with('?')).unwrap_or_default().1;
        let is_listed = |option: &&String| listed.contains(&format!(" {option},"));
        let option = things.iter().take(1).flat_map(|thing| &thing.options).find(is_listed);
        option.is_some_and(|option| self.give(option, None))
    }

    fn count(&mut self) -> bool {
        let quantity = self.wants_by_relevance()[0].0.quantity;
        self.is_asked(HOW_MANY) && self.give(&quantity.to_string(), None)
    }

    fn spell_out(&mut self) -> bool {
        let screen = &self.phone.screen;
        let is_offered = !(screen.quick_replies.is_empty() && screen.cards.is_empty());
        if self.has_spelt_out || !(is_offered || self.is_asked(WHICH_PRODUCT)) {
            return false;
        }
        self.has_spelt_out = true;
        let calls: Vec<_> = self.wants().iter().map(|wanted| wanted.calls.as_str()).collect();
        self.give(&calls.join(", "), None)
    }
}
