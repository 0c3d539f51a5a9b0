//! Small words that tell how the words beside them relate.

use serde::Deserialize;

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
