//! Cuts a message into words that remember their place in it, so that a name or an address can be
//! kept as it was typed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use kramik_commerce::text::{ascii_digit, is_invisible, is_word_char};
use serde::Deserialize;

const MAX_CHARS: usize = 600;
const MAX_PHRASE_WORDS: usize = 4;

static LISTS: LazyLock<Lists> = LazyLock::new(Lists::load);

/// What a word does in an order. `data/checkout/words.toml` lists the words of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cue {
    Yes,
    Confirm,
    No,
    Later,
    Wait,
    Wrong,
    NotPrevious,
    NotNext,
    Negation,
    Condition,
    Question,
    Polite,
    Order,
    Want,
    Change,
    Instead,
    Add,
    Remove,
    Cancel,
    Late,
    Paid,
    Cod,
    Qr,
    Esewa,
    Khalti,
    Bank,
    Joiner,
    Counter,
    QuantityLabel,
    NameLabel,
    Introduction,
    PhoneLabel,
    AddressLabel,
    NoteLabel,
    Note,
    Landmark,
    Near,
    Total,
    Same,
    Abroad,
    /// Never a part of a name.
    Remark,
    Filler,
    #[serde(skip)]
    Quantity(u32),
    #[serde(skip)]
    Number(u32),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    names: String,
    cues: BTreeMap<Cue, String>,
    quantities: BTreeMap<String, String>,
    numbers: BTreeMap<String, String>,
}

#[derive(Default)]
struct Lists {
    names: Vec<String>,
    as_spelt: HashMap<String, Cue>,
    folded: HashMap<String, Cue>,
}

fn fold(phrase: &str) -> String {
    let mut key = String::with_capacity(phrase.len());
    for c in phrase.chars() {
        let c = match c {
            'h' if key.ends_with(['c', 'b', 's']) => continue,
            'ँ' | 'ं' | '्' => continue,
            'x' => 'c',
            'v' => 'b',
            'ी' => 'ि',
            'ू' => 'ु',
            'ई' => 'इ',
            _ => c,
        };
        if !key.ends_with(c) {
            key.push(c);
        }
    }
    key
}

impl Lists {
    fn load() -> Self {
        let file: File = toml::from_str(include_str!("../../data/checkout/words.toml"))
            .expect("the word list is built in and tested");
        let figure = |text: String| text.parse().expect("the keys are numbers");
        let quantities =
            file.quantities.into_iter().map(|(n, list)| (Cue::Quantity(figure(n)), list));
        let numbers = file.numbers.into_iter().map(|(n, list)| (Cue::Number(figure(n)), list));
        let names = file.names.split(", ").map(str::to_owned).collect();
        let mut lists = Self { names, ..Self::default() };
        for (cue, list) in file.cues.into_iter().chain(quantities).chain(numbers) {
            for phrase in list.split(',').map(str::trim) {
                lists.as_spelt.entry(phrase.to_owned()).or_insert(cue);
                if fold(phrase).len() > 1 {
                    lists.folded.entry(fold(phrase)).or_insert(cue);
                }
            }
        }
        lists
    }

    fn cue(&self, phrase: &str) -> Option<Cue> {
        self.as_spelt.get(phrase).or_else(|| self.folded.get(&fold(phrase))).copied()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Word {
    span: Range<usize>,
    /// Lower case, with ASCII digits.
    pub text: String,
    pub cue: Option<Cue>,
    /// Counts up at each comma, full stop or line.
    pub run: usize,
    pub is_question: bool,
    /// It has gone into a field of the order.
    pub is_used: bool,
}

impl Word {
    pub fn is(&self, cues: &[Cue]) -> bool {
        self.cue.is_some_and(|cue| cues.contains(&cue))
    }

    pub fn is_digits(&self) -> bool {
        self.text.bytes().all(|b| b.is_ascii_digit())
    }

    pub fn number(&self) -> Option<u32> {
        match self.cue {
            Some(Cue::Number(number)) => Some(number),
            _ => None,
        }
    }
}

pub(super) struct Words {
    text: String,
    pub list: Vec<Word>,
}

impl Words {
    pub fn new(message: &str) -> Self {
        let visible = message.chars().take(MAX_CHARS).filter(|&c| !is_invisible(c));
        let text = visible.map(|c| if c.is_control() && c != '\n' { ' ' } else { c }).collect();
        let mut words = Self { text, list: Vec::new() };
        words.cut();
        words.mark_cues();
        words
    }

    fn cut(&mut self) {
        let (mut run, mut in_word) = (0, false);
        for (at, typed) in self.text.char_indices() {
            let (c, end) = (ascii_digit(typed), at + typed.len_utf8());
            match self.list.last_mut() {
                _ if in_word && matches!(c, '\'' | '’') => {}
                last if !is_word_char(c) => {
                    // A full stop after an initial or inside 7.5 ends nothing.
                    let is_inner = last.is_some_and(|word| word.text.len() <= 2)
                        && (self.text[end..].starts_with(is_word_char)
                            || self.text[..at].ends_with(char::is_uppercase));
                    let asked = self.list.iter_mut().rev().take_while(|word| word.run == run);
                    asked.for_each(|word| word.is_question |= c == '?');
                    run += usize::from(",;\n?!।|".contains(c) || (c == '.' && !is_inner));
                    in_word = false;
                }
                Some(word) if in_word && word.is_digits() == c.is_ascii_digit() => {
                    word.text.extend(c.to_lowercase());
                    word.span.end = end;
                }
                _ => {
                    let text = c.to_lowercase().collect();
                    let (span, cue) = (at..end, None);
                    self.list.push(Word {
                        span,
                        text,
                        cue,
                        run,
                        is_question: false,
                        is_used: false,
                    });
                    in_word = true;
                }
            }
        }
    }

    fn mark_cues(&mut self) {
        let mut at = 0;
        while let Some(first) = self.list.get(at) {
            let reach = self.list[at..].iter().take(MAX_PHRASE_WORDS);
            let texts: Vec<_> =
                reach.take_while(|word| word.run == first.run).map(|word| &*word.text).collect();
            let mut lengths = (1..=texts.len()).rev();
            let listed = lengths.find_map(|n| Some((n, Some(LISTS.cue(&texts[..n].join(" "))?))));
            let (length, cue) = listed.unwrap_or((1, first.text.parse().ok().map(Cue::Number)));
            self.list[at..at + length].iter_mut().for_each(|word| word.cue = cue);
            at += length;
        }
        for at in 1..self.list.len() {
            let word = &self.list[at - 1];
            if LISTS.names.contains(&word.text)
                && self.text[word.span.clone()].starts_with(char::is_uppercase)
                && self.list[at].cue.is_none()
            {
                self.list[at - 1].cue = None;
            }
        }
    }

    /// Takes the cues from a product's name, so that a Power Bank is no way to pay.
    pub fn unmark(&mut self, name: &str) {
        let name = name.to_lowercase();
        let is_kept =
            |word: &Word| matches!(word.cue, Some(Cue::Number(_) | Cue::Quantity(_) | Cue::Filler));
        for word in self.list.iter_mut().filter(|word| !is_kept(word)) {
            word.cue = word.cue.filter(|_| !name.split(' ').any(|part| part == word.text));
        }
    }

    /// The words as they were typed, with what stands between them, on one line.
    pub fn typed(&self, range: Range<usize>) -> String {
        let words = &self.list[range];
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return String::new() };
        let lines = self.text[first.span.start..last.span.end].lines();
        let lines: Vec<_> = lines.map(|line| line.trim_matches([' ', ','])).collect();
        kramik_commerce::text::single_spaced(&lines.join(", "))
    }

    /// What stands between a word and the one before it.
    pub fn gap_before(&self, at: usize) -> &str {
        let start = at.checked_sub(1).map_or(0, |previous| self.list[previous].span.end);
        &self.text[start..self.list[at].span.start]
    }

    /// The message without the words that `omits` picks.
    pub fn without(&self, omits: impl Fn(usize, &Word) -> bool) -> String {
        let mut text = self.text.clone();
        for (at, word) in self.list.iter().enumerate().rev() {
            if omits(at, word) {
                text.replace_range(word.span.clone(), "");
            }
        }
        text
    }

    /// The stretches of unused words that no punctuation parts.
    pub fn runs(&self) -> Vec<Range<usize>> {
        let mut start = 0;
        let chunks = self.list.chunk_by(|a, b| a.run == b.run && a.is_used == b.is_used);
        let ranges = chunks.map(|chunk| {
            start += chunk.len();
            start - chunk.len()..start
        });
        ranges.filter(|range| !self.list[range.start].is_used).collect()
    }

    pub fn asks(&self, range: Range<usize>) -> bool {
        let words = &self.list[range];
        // A 6 that ends a sentence is chha, as in "L 6".
        let ends_in_chha = matches!(words, [.., before, last] if last.text == "6" && before.cue.is_none() && before.text.len() <= 3);
        ends_in_chha || words.iter().any(|word| word.is_question || word.is(&[Cue::Question]))
    }

    pub fn mark_used(&mut self, range: Range<usize>) {
        self.list[range].iter_mut().for_each(|word| word.is_used = true);
    }

    /// Whether an unused word has one of the cues.
    pub fn has(&self, cues: &[Cue]) -> bool {
        self.list.iter().any(|word| !word.is_used && word.is(cues))
    }

    /// Whether the message has one of `cues`, and otherwise only `allowed` ones and filler.
    pub fn is_only(&self, cues: &[Cue], allowed: &[Cue]) -> bool {
        let fits = |word: &Word| word.is(cues) || word.is(allowed) || word.is(&[Cue::Filler]);
        self.has(cues) && self.list.iter().all(|word| fits(word) && !word.is_question)
    }
}
