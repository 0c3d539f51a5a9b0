//! What a word does when the customer is ordering.

use serde::Deserialize;

/// A word's part in an order, which it has beside its meaning in a question: "cash" asks about
/// payment, and at a summary it picks cash on delivery. `data/lexicon` lists the words of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum OrderRole {
    Yes,
    Confirm,
    No,
    Later,
    Wait,
    Wrong,
    /// Takes back the word before it, as "haina" does.
    NotPrevious,
    /// Takes back the word after it, as "not" does.
    NotNext,
    Negation,
    Condition,
    /// Makes its segment a question, even without a question mark.
    Question,
    /// Opens a request that is worded as a question: "can you".
    Polite,
    Order,
    Want,
    Change,
    Instead,
    Add,
    /// Asks for more of the same: "another".
    More,
    /// Leaves out all else: "only".
    Only,
    /// Asks for words to be written on the goods.
    Write,
    Remove,
    /// Asks outright to cancel. Other words of that intent only talk about cancelling.
    Cancel,
    Late,
    Paid,
    Cod,
    Qr,
    Esewa,
    Khalti,
    Bank,
    Joiner,
    /// Makes the number before it a quantity.
    Counter,
    QuantityLabel,
    NameLabel,
    /// Comes before the customer's name: "I am".
    Introduction,
    PhoneLabel,
    AddressLabel,
    NoteLabel,
    /// Marks an instruction that belongs in the order's note: "call before".
    Instruction,
    /// The word before it is part of the address: "chowk".
    Landmark,
    /// The words after it are part of the address: "opposite".
    Near,
    Total,
    /// Asks to reuse the last order's details.
    SameAsBefore,
    /// Says that the customer will collect the order.
    Pickup,
    /// Names a place outside Nepal, which no delivery zone covers.
    Abroad,
    /// Small talk, which is never part of a name.
    Remark,
    /// Can stand beside a yes without putting it in doubt. Most filler cannot: "ok, why".
    Padding,
    /// A quantity by itself: "duita" or `x2`.
    #[serde(skip)]
    Quantity(u32),
    /// A number that may or may not be a quantity.
    #[serde(skip)]
    Number(u32),
    /// Any other word with a digit in it: `400ml` or `7.5`.
    #[serde(skip)]
    Figure,
}

impl OrderRole {
    /// Reads a role as the word lists name it: `yes`, `quantity_2` or `number_3`.
    pub(super) fn named(name: &str) -> Option<Self> {
        let value = |prefix: &str| name.strip_prefix(prefix)?.parse().ok();
        let numeric = value("quantity_").map(Self::Quantity).or(value("number_").map(Self::Number));
        numeric.or_else(|| super::from_name(name))
    }
}
