//! Decides what is being asked, clause by clause, by the rules in `data/rules.toml`.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;

use super::mask::Mask;
use super::meaning::{Meaning, Role};
use super::word::Word;
use super::{Intent, Mention, Reading, Signal, from_name, narrative, numbers};

/// The words that carry each tag.
type Tags = HashMap<Tag, Mask>;

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        rules: Vec<String>,
    }
    let file: File = toml::from_str(include_str!("../../data/rules.toml"))
        .expect("the rules are built in and tested");
    file.rules.iter().map(|rule| Rule::parse(rule).expect("a rule ends in its outcome")).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Tag {
    Intent(Intent),
    Role(Role),
    /// A cue, or a class of words such as `amount`.
    Named(&'static str),
}

struct Term {
    /// One of `=`, `?`, `!`, `^` and `~`, or a space.
    mode: char,
    any_of: Vec<Tag>,
}

struct Rule {
    terms: Vec<Term>,
    intent: Option<Intent>,
    signals: Vec<Signal>,
    /// The rule counts only if the message asks nothing else.
    is_weak: bool,
}

impl Rule {
    fn parse(rule: &str) -> Option<Self> {
        let (terms, outcome) = rule.split_once('>')?;
        let tag = |name: &str| {
            let known = from_name(name).map(Tag::Intent).or_else(|| from_name(name).map(Tag::Role));
            known.unwrap_or_else(|| Tag::Named(name.to_owned().leak()))
        };
        let term = |term: &str| {
            let names = term.trim_start_matches(['=', '?', '!', '^', '~']);
            let mode = term.chars().next().filter(|_| names != term).unwrap_or(' ');
            Term { mode, any_of: names.split('|').map(tag).collect() }
        };
        let mut rule = Self {
            terms: terms.split_whitespace().map(term).collect(),
            intent: None,
            signals: Vec::new(),
            is_weak: false,
        };
        for name in outcome.split_whitespace() {
            match from_name(name) {
                Some(intent) => rule.intent = Some(intent),
                None if name == "weak" => rule.is_weak = true,
                None => rule.signals.push(from_name(name)?),
            }
        }
        Some(rule)
    }

    /// Whether the rule counts in a background clause too. Complaints and haggling are told that
    /// way.
    fn counts_in_narrative(&self) -> bool {
        use Intent::*;
        matches!(self.intent, Some(Returns | OrderStatus | Cancel | Human | Discount))
    }

    /// The words that the rule uses up, if it applies.
    fn apply(&self, tags: &Tags, clause: Mask, free: Mask) -> Option<Mask> {
        self.terms.iter().try_fold(0, |used, term| {
            let all = term.any_of.iter().filter_map(|tag| tags.get(tag)).fold(0, |a, b| a | b);
            match term.mode {
                '=' => (all & clause != 0).then_some(used),
                '!' => (all & clause == 0).then_some(used),
                '^' => (all != 0).then_some(used),
                '~' => (all == 0).then_some(used),
                '?' => Some(used | all & free),
                _ => (all & free != 0).then_some(used | all & free),
            }
        })
    }
}

#[derive(Default)]
pub(super) struct RuleOutcome {
    /// In the order in which they were asked, each once.
    pub intents: Vec<Intent>,
    pub signals: Vec<Signal>,
    /// The intents of the clauses that an FAQ answers.
    pub settled: Vec<Intent>,
    /// The words that gave each intent.
    pub sources: Vec<(Intent, Mask)>,
}

pub(super) fn read(words: &[Word], named: &[bool], reading: &Reading, faq: Mask) -> RuleOutcome {
    let tags = tags(words, named, reading);
    let background = narrative::words(words, named);
    let mut fired: Vec<(Mask, &Rule, bool)> = Vec::new();
    let mut told = Vec::new();
    for range in clauses(words) {
        let clause = range.fold(0, |mask, at| mask | 1 << at);
        let mut free: Mask = clause;
        for rule in RULES.iter() {
            if let Some(used) = rule.apply(&tags, clause, free) {
                free &= !used;
                let is_told = clause & !background == 0 && !rule.counts_in_narrative();
                let list = if is_told { &mut told } else { &mut fired };
                list.push((used, rule, clause & faq != 0));
            }
        }
    }
    let is_firm = |rule: &Rule| !rule.is_weak && rule.intent.is_some();
    if !fired.iter().any(|(_, rule, _)| is_firm(rule)) {
        fired.append(&mut told);
    }
    if fired.iter().any(|(_, rule, _)| is_firm(rule)) {
        fired.retain(|(_, rule, _)| !rule.is_weak);
    } else if let Some(first) = RULES
        .iter()
        .find(|rule| rule.is_weak && fired.iter().any(|(_, other, _)| std::ptr::eq(*rule, *other)))
    {
        fired.retain(|(_, rule, _)| !rule.is_weak || std::ptr::eq(*rule, first));
    }
    fired.sort_by_key(|&(used, ..)| used.trailing_zeros());
    let mut outcome = RuleOutcome::default();
    for (used, rule, is_in_faq) in fired {
        outcome.sources.extend(rule.intent.map(|intent| (intent, used)));
        outcome.signals.extend(&rule.signals);
        outcome.settled.extend(rule.intent.filter(|_| is_in_faq));
        let new = rule.intent.filter(|intent| !outcome.intents.contains(intent));
        outcome.intents.extend(new);
    }
    if tags.contains_key(&Tag::Intent(Intent::Greeting)) {
        outcome.signals.push(Signal::Greets);
    }
    drop_incidental(&mut outcome);
    outcome
}

/// Drops shopping intents from a complaint or a question about a parcel, whatever it mentions.
fn drop_incidental(outcome: &mut RuleOutcome) {
    use Intent::*;
    let asked = outcome.intents.clone();
    let has = |intent| asked.contains(&intent);
    let complains = outcome.signals.contains(&Signal::Complaint);
    let is_after_sale = complains || has(OrderStatus) || has(Cancel);
    outcome.intents.retain(|intent| match intent {
        Price | Availability | Photo | SizeChart | Browse | Delivery | Discount => !is_after_sale,
        Order => !is_after_sale && !has(Returns),
        Payment => !complains,
        _ => true,
    });
}

fn tags(words: &[Word], named: &[bool], reading: &Reading) -> Tags {
    let mut tags = Tags::default();
    for (at, word) in words.iter().enumerate() {
        let is_counted = !word.is_taken && numbers::is_counted(words, at);
        let mut add = |tag| *tags.entry(tag).or_default() |= 1 << at;
        if numbers::amount_at(words, at).is_some() {
            add(Tag::Named("amount"));
        } else if is_counted && numbers::value(word).is_some() {
            add(Tag::Named("quantity"));
            if numbers::value(word).is_some_and(|count| count >= 10.0) {
                add(Tag::Named("dozens"));
            }
        }
        add(match word.meaning {
            _ if named[at] => Tag::Named("product"),
            _ if word.is_taken => Tag::Named("option"),
            _ if is_chha(words, at) => Tag::Role(Role::IsThere),
            Some(&Meaning::Intent(intent)) => Tag::Intent(intent),
            Some(&Meaning::Role(role)) => Tag::Role(role),
            Some(Meaning::Cue(cue)) if cue.starts_with("about_") => Tag::Named("detail"),
            Some(Meaning::Cue(cue)) => Tag::Named(cue),
            Some(Meaning::View(_)) => Tag::Named("view"),
            Some(Meaning::Material(_)) => Tag::Named("material"),
            Some(Meaning::Goods(_)) => Tag::Named("goods"),
            Some(Meaning::Colour(_) | Meaning::Size(_)) => Tag::Named("option"),
            None if word.is_content() => Tag::Named("unknown"),
            None => Tag::Named("figure"),
        });
        if word.text.contains("haru") || word.text.contains("हरू") || word.text.contains("हरु")
        {
            add(Tag::Named("plural"));
        }
        if named[at] && word.text.ends_with('s') {
            add(Tag::Named("many"));
        }
        if !word.is_taken && word.is_content() && named[..at].contains(&true) {
            add(Tag::Named("afterword"));
        }
        if named[at] && matches!(reading.mention, Mention::One(_)) {
            add(Tag::Named("one_product"));
        }
    }
    tags
}

/// Whether a 6 stands for chha ("is there"), because it counts and measures nothing.
fn is_chha(words: &[Word], at: usize) -> bool {
    let is_unit = |next: &Word| {
        next.plays(Role::Counter)
            || ["measure", "day", "oclock", "thousand", "hundred"]
                .iter()
                .any(|cue| next.is_cue(cue))
    };
    words[at].may_be_chha() && !words[at].is_taken && !words.get(at + 1).is_some_and(is_unit)
}

/// Splits at punctuation and after a Nepali verb: "kati ho M chha" is two questions.
fn clauses(words: &[Word]) -> Vec<Range<usize>> {
    let is_verb = |at: usize| {
        let word = &words[at];
        let is_english = word.language == Some(super::Language::English);
        !is_english
            && (word.plays(Role::IsThere)
                || word.is_cue("verb")
                || word.is_cue("arrive")
                || is_chha(words, at))
    };
    let asks = |at: usize| is_verb(at) || words[at].plays(Role::HowMuch);
    let is_glue = |at: usize| is_verb(at) || words[at].plays(Role::Filler);
    let is_whole = |at: usize| {
        matches!(words[at].meaning, Some(Meaning::Intent(Intent::Availability | Intent::Photo)))
    };
    let mut clauses: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    for marked in words.chunk_by(|a, b| a.clause == b.clause) {
        let end = start + marked.len();
        // A bare "kati?" completes the topic in the fragment before it.
        let only_asks = (start..end).all(|at| asks(at) || is_glue(at));
        if let Some(last) =
            clauses.pop_if(|last| only_asks && !last.clone().any(|at| asks(at) || is_whole(at)))
        {
            start = last.start;
        }
        let first = start;
        for at in first..end {
            let next = (at + 1..end).find(|&next| !is_glue(next));
            let is_last_verb = next.is_some_and(|next| !(at + 1..next).any(is_verb));
            let is_new_question = |next: usize| {
                !words[next].is_cue("if")
                    && (next..end).any(|it| asks(it) || words[it].is_cue("send"))
            };
            if is_verb(at) && is_last_verb && next.is_some_and(is_new_question) {
                clauses.push(start..at + 1);
                start = at + 1;
            }
        }
        clauses.push(start..end);
        start = end;
    }
    clauses
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::lexicon::LEXICON;

    /// A misspelt tag would silently switch its rule off.
    #[test]
    fn every_tag_in_a_rule_exists() {
        let classes = "amount quantity dozens product one_product option detail view material goods unknown figure plural many afterword";
        let tags = RULES.iter().flat_map(|rule| &rule.terms).flat_map(|term| &term.any_of);
        for tag in tags {
            if let Tag::Named(name) = tag {
                assert!(
                    classes.split(' ').any(|it| it == *name) || LEXICON.has_cue(name),
                    "{name}"
                );
            }
        }
    }
}
