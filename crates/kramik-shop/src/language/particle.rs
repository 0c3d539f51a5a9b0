//! Small words that tell how the words beside them relate.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;

use super::from_name;
use super::lists::{self, items};

pub(super) static GRAMMAR: LazyLock<Grammar> = LazyLock::new(Grammar::load);

/// A word can be several of these, whatever else it means: "ma" is both "in" and "I".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Particle {
    /// This and the next six are Nepali postpositions, which follow their noun.
    Of,
    In,
    On,
    For,
    By,
    With,
    UpTo,
    /// "Tin madhye" (of the three) counts what is there, and not what is wanted.
    Among,
    /// Before a name, makes it what another thing is for or in: "a capo for the guitar".
    Preposition,
    /// Before a word, makes it whom the goods are for: "my sister".
    Recipient,
    Article,
    And,
    Or,
    But,
    /// Nepali "is", which ends a question such as "cotton ho?".
    Copula,
    /// Says yes to "did you mean this one?".
    Affirmation,
    /// May refuse only this summary, whereas "chahidaina" refuses the goods.
    BareNo,
    /// After a figure or "small", makes it the choice of a thing and no offer or remark.
    Picker,
    /// After a count, makes it a description of one thing: "6 pcs wala", "6 piece set".
    Describer,
    /// Before a word, makes it a product's code.
    CodeLabel,
    /// After a figure, makes it a size or a shade: "8 no".
    FigureLabel,
    /// Stands between a label and its value: "my name is".
    LabelLink,
    /// Asks that one thing take the place of another.
    Swap,
    /// Opens a second thought: "sorry", "actually".
    SecondThought,
}

/// What the end of an unlisted Nepali verb says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum VerbForm {
    Request,
    /// No name ends like this, and the verb tells the shop nothing to do.
    Statement,
    Participle,
    Negative,
}

#[derive(Default)]
pub(super) struct Grammar {
    particles: HashMap<String, Vec<Particle>>,
    verb_endings: HashMap<VerbForm, Vec<String>>,
}

impl Grammar {
    fn load() -> Self {
        let mut grammar = Self::default();
        for file in lists::files() {
            for (name, list) in &file.particles {
                let particle = from_name(name).expect("a known particle");
                for word in items(list) {
                    grammar.particles.entry(word.to_owned()).or_default().push(particle);
                }
            }
            for (name, list) in &file.verb_endings {
                let endings = grammar.verb_endings.entry(from_name(name).expect("a known form"));
                endings.or_default().extend(items(list).map(str::to_owned));
            }
        }
        grammar
    }

    pub fn is_particle(&self, word: &str, wanted: &[Particle]) -> bool {
        self.particles.get(word).is_some_and(|all| all.iter().any(|it| wanted.contains(it)))
    }

    pub fn has_verb_ending(&self, word: &str, form: VerbForm) -> bool {
        word.len() >= 4 && self.verb_endings[&form].iter().any(|ending| word.ends_with(ending))
    }
}
