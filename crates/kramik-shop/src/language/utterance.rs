//! The text of one message, cut and looked up once for both the dialogue and checkout.

use std::ops::Range;

use kramik_commerce::text::{is_invisible, single_spaced};

use super::OrderRole;
use super::lexicon::LEXICON;
use super::word::Word;
use crate::tokens::{MAX_CHARS, Token, tokenise};

pub(crate) struct Utterance {
    text: String,
    tokens: Vec<Token>,
    /// One for each token. Checkout marks those that it has put into the order as taken.
    pub words: Vec<Word>,
}

impl Utterance {
    pub fn new(message: &str) -> Self {
        let visible = message.chars().take(MAX_CHARS).filter(|&c| !is_invisible(c));
        let text: String =
            visible.map(|c| if c.is_control() && c != '\n' { ' ' } else { c }).collect();
        let tokens = tokenise(&text);
        let mut words = LEXICON.look_up(&tokens);
        // In "Tara Gurung", tara is a name and does not mean "but".
        for at in 1..words.len() {
            if LEXICON.is_given_name(&words[at - 1])
                && text[tokens[at - 1].span.clone()].starts_with(char::is_uppercase)
                && words[at].order_role.is_none()
            {
                words[at - 1].order_role = None;
            }
        }
        Self { text, tokens, words }
    }

    pub fn has_question_mark(&self) -> bool {
        self.text.contains('?')
    }

    /// The words of `range` as if they were the whole message, so that no phrase or question mark
    /// reaches in from outside it.
    pub(super) fn in_isolation(&self, range: Range<usize>) -> Vec<Word> {
        let mut words = LEXICON.look_up(&self.tokens[range]);
        if let Some(last) = words.last_mut() {
            last.ends_question = false;
        }
        words
    }

    /// Whether the word, as it is spelt, is one to ask with and not one to name a thing with.
    /// Spelling is not corrected, because Bina is a name and no typo for baina.
    pub fn is_vocabulary(&self, at: usize) -> bool {
        !self.in_isolation(at..at + 1)[0].is_content()
    }

    /// Clears the order roles of a product's name, so that a Power Bank is no way to pay.
    pub fn clear_roles_of(&mut self, name: &str) {
        let name = name.to_lowercase();
        for word in &mut self.words {
            let is_kept = word.is_numeric() || word.is(&[OrderRole::Padding]);
            word.order_role.take_if(|_| !is_kept && name.split(' ').any(|part| part == word.text));
        }
    }

    /// The words as they were typed, with what stands between them, on one line.
    pub fn typed(&self, range: Range<usize>) -> String {
        let tokens = &self.tokens[range];
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
            return String::new();
        };
        let lines = self.text[first.span.start..last.span.end].lines();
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
            if last.text == "6" && before.order_role.is_none() && before.text.len() <= 3);
        ends_in_chha || words.iter().any(|it| it.in_question || it.is(&[OrderRole::Question]))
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
