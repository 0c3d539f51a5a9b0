//! The text of one message, cut and looked up once for both the dialogue and checkout.

use std::ops::Range;

use kramik_commerce::text::{is_invisible, single_spaced};

use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::meaning::{Meaning, Role};
use super::word::Word;
use super::{Language, OrderRole, Particle};
use crate::tokens::{MAX_CHARS, Token, tokenise};

pub(crate) struct Utterance {
    text: String,
    tokens: Vec<Token>,
    /// The words before checkout has changed any.
    as_written: Vec<Word>,
    /// One for each token. Checkout marks those that it has put into the order as taken.
    pub words: Vec<Word>,
}

impl Utterance {
    /// `is_name` tells the words of the catalogue, which are never taken for misspelt keywords.
    pub fn new(message: &str, is_name: impl Fn(&str) -> bool) -> Self {
        let visible = message.chars().take(MAX_CHARS).filter(|&c| !is_invisible(c));
        let text: String =
            visible.map(|c| if c.is_control() && c != '\n' { ' ' } else { c }).collect();
        let tokens = tokenise(&text);
        let mut words = LEXICON.look_up(&tokens, is_name);
        // In "Tara Gurung", tara is a name and does not mean "but".
        for at in 1..words.len() {
            if LEXICON.is_given_name(&words[at - 1])
                && text[tokens[at - 1].span.clone()].starts_with(char::is_uppercase)
                && words[at].order_role.is_none()
            {
                words[at - 1].order_role = None;
            }
        }
        // After another word, "nai" stresses it and refuses nothing.
        for at in 1..words.len() {
            if words[at].text == "nai"
                && words[at].segment == words[at - 1].segment
                && words[at].is(&[OrderRole::No])
                && !words[at - 1].is(&[OrderRole::No])
            {
                words[at].order_role = Some(OrderRole::Padding);
            }
        }
        Self { text, tokens, as_written: words.clone(), words }
    }

    pub fn has_question_mark(&self) -> bool {
        self.text.contains('?')
    }

    /// The words of `kept` as if they were the whole message. The others are blank.
    pub(super) fn only(&self, kept: Mask) -> Vec<Word> {
        let mut words = self.as_written[..mask::extent(kept).end.min(self.words.len())].to_vec();
        let others = words.iter_mut().enumerate().filter(|(at, _)| !mask::has(kept, *at));
        others.for_each(|(_, word)| word.blank());
        words
    }

    /// Whether the word, as it is spelt, is one to ask with and not one to name a thing with.
    /// Spelling is not corrected, because Bina is a name and no typo for baina.
    pub fn is_vocabulary(&self, at: usize) -> bool {
        !self.as_written[at].is_content()
    }

    pub fn is_surname(&self, at: usize) -> bool {
        LEXICON.is_surname(&self.words[at])
    }

    /// Whether the word is written as a proper name is: `Sita`, and not `sita` or `XL`.
    pub fn is_capitalised(&self, at: usize) -> bool {
        let typed = &self.text[self.tokens[at].span.clone()];
        typed.starts_with(char::is_uppercase) && typed.ends_with(char::is_lowercase)
    }

    /// Clears the order roles of the words that name goods, so that a Power Bank is no way to pay.
    pub fn clear_roles(&mut self, words: Mask) {
        for at in mask::positions(words) {
            // The Stand of a Phone Stand may yet turn out to be a bus stand.
            self.words[at]
                .order_role
                .take_if(|role| !matches!(role, OrderRole::Landmark | OrderRole::Near));
        }
    }

    /// Gives loosely typed yeses their role, and returns them. Call this only where a yes is expected.
    pub fn mark_yeses(&mut self) -> Mask {
        let yeses =
            mask::of(&self.words, |word| LEXICON.sounds_like_yes(word) && !word.looks_negative());
        mask::positions(yeses).for_each(|at| self.words[at].order_role = Some(OrderRole::Yes));
        yeses
    }

    /// The words between the first pair of quotation marks.
    pub fn quoted(&self) -> Option<Range<usize>> {
        let is_mark = |(at, c): &(usize, char)| {
            let is_inside_word =
                || self.tokens.iter().any(|it| it.span.start < *at && *at < it.span.end);
            let follows_figure = self.text[..*at].ends_with(|c: char| c.is_ascii_digit());
            "\"“”'‘’".contains(*c)
                && !is_inside_word()
                && !(follows_figure && self.text.matches(*c).count() == 1)
        };
        let mut marks = self.text.char_indices().filter(is_mark).map(|(at, _)| at);
        let (open, close) = (marks.next()?, marks.next()?);
        let before = |at: usize| self.tokens.partition_point(|token| token.span.start < at);
        Some(before(open)..before(close)).filter(|words| !words.is_empty())
    }

    /// The words as they were typed, with what stands between them, on one line.
    pub fn typed(&self, range: Range<usize>) -> String {
        let tokens = &self.tokens[range];
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
            return String::new();
        };
        let mut span = first.span.start..last.span.end;
        // A quotation that opens or closes just outside the words is kept whole.
        if self.text[span.clone()].matches(['"', '“', '”']).count() % 2 == 1 {
            let quote = |c: &char| "\"“”".contains(*c);
            match self.text[..span.start].chars().next_back().filter(quote) {
                Some(opening) => span.start -= opening.len_utf8(),
                None => {
                    span.end +=
                        self.text[span.end..].chars().next().filter(quote).map_or(0, char::len_utf8)
                }
            }
        }
        let lines = self.text[span].lines();
        let lines: Vec<_> = lines.map(|line| line.trim_matches([' ', ','])).collect();
        single_spaced(&lines.join(", "))
    }

    /// The text between a word and the one before it.
    pub fn gap_before(&self, at: usize) -> &str {
        let start = at.checked_sub(1).map_or(0, |previous| self.tokens[previous].span.end);
        // Spans overlap where one character, such as ½, gives two tokens.
        self.text.get(start..self.tokens[at].span.start).unwrap_or_default()
    }

    /// The message without the words that are taken.
    pub fn remainder(&self) -> String {
        let (mut text, mut from) = (String::new(), 0);
        for (token, _) in self.tokens.iter().zip(&self.words).filter(|(_, word)| word.is_taken) {
            text += self.text.get(from..token.span.start).unwrap_or_default();
            from = token.span.end;
        }
        text + &self.text[from..]
    }

    /// The runs of words that are not taken, each within one segment.
    pub fn free_runs(&self) -> Vec<Range<usize>> {
        let mut start = 0;
        let chunks = self.words.chunk_by(|a, b| a.segment == b.segment && a.is_taken == b.is_taken);
        let ranges = chunks.map(|chunk| {
            start += chunk.len();
            start - chunk.len()..start
        });
        ranges.filter(|range| !self.words[range.start].is_taken).collect()
    }

    /// Whether the words of `range` hold a question.
    pub fn asks(&self, range: Range<usize>) -> bool {
        let words = &self.words[range];
        // A 6 that ends a sentence is chha, as in "L 6".
        let ends_in_chha = matches!(words, [.., before, last]
            if last.may_be_chha() && before.order_role.is_none() && before.text.len() <= 3);
        // "Chahiyeko cha" only says "I need".
        let is_question_word = |it: &Word| it.is(&[OrderRole::Question]) && !it.is_cue("want");
        ends_in_chha || words.iter().any(|it| it.in_question || is_question_word(it))
    }

    /// As [`Self::asks`], without the verbs that can as well state something: "cha" or "parcha".
    pub fn surely_asks(&self, range: Range<usize>) -> bool {
        let may_state = |it: &Word| {
            matches!(it.meaning, Some(Meaning::Role(Role::IsThere | Role::Acknowledge)))
                || ["want", "arrive", "takes"].iter().any(|cue| it.is_cue(cue))
                || ["par", "पर्", "can", "does", "who"]
                    .iter()
                    .any(|start| it.text.starts_with(start))
        };
        let words = &self.words[range];
        let opens =
            |it: &Word| it.is(&[OrderRole::Question]) && it.language == Some(Language::English);
        words.first().is_some_and(opens)
            || words
                .iter()
                .any(|it| it.in_question || (it.is(&[OrderRole::Question]) && !may_state(it)))
    }

    /// Whether the words only greet or thank.
    pub fn is_greeting(&self, range: Range<usize>) -> bool {
        let is_courtesy =
            |it: &Word| matches!(it.meaning, Some(Meaning::Intent(intent)) if intent.is_courtesy());
        let words = &self.as_written[range];
        words.iter().any(is_courtesy)
            && words.iter().all(|it| is_courtesy(it) || it.plays(Role::Filler))
    }

    /// Whether the number at `at` is a time of day or a span of days.
    pub fn is_time(&self, at: usize) -> bool {
        self.as_written.get(at + 1).is_some_and(|next| next.is_cue("oclock") || next.is_cue("day"))
    }

    pub fn has_particle(&self, particle: Particle) -> bool {
        self.words.iter().any(|word| word.marks(&[particle]))
    }

    pub fn has_demonstrative(&self) -> bool {
        self.as_written.iter().any(Word::is_demonstrative)
    }

    /// Whether the message speaks of colours as such, as "which colours?" does.
    pub fn has_colour_word(&self) -> bool {
        self.as_written.iter().any(|word| word.plays(Role::ColourWord))
    }

    pub fn opens_with_and(&self) -> bool {
        self.words.first().is_some_and(|word| word.marks(&[Particle::And]))
    }

    pub fn is_question(&self) -> bool {
        self.asks(0..self.words.len())
    }

    pub fn take(&mut self, range: Range<usize>) {
        self.words[range].iter_mut().for_each(|word| word.is_taken = true);
    }

    /// Whether a word that is not taken has one of the roles.
    pub fn has(&self, roles: &[OrderRole]) -> bool {
        self.words.iter().any(|word| !word.is_taken && word.is(roles))
    }

    /// Whether the message asks nothing, has one of `roles`, and otherwise has only `allowed`
    /// ones and padding.
    pub fn is_only(&self, roles: &[OrderRole], allowed: &[OrderRole]) -> bool {
        let fits = |it: &Word| it.is(roles) || it.is(allowed) || it.is(&[OrderRole::Padding]);
        self.has(roles) && self.words.iter().all(|word| fits(word) && !word.in_question)
    }
}
