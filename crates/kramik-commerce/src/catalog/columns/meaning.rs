//! What a column means to a reader, which is more than an owner can say of it.

use crate::catalog::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::catalog) enum Meaning {
    Is(Role),
    /// Describes the goods. Each product's rows decide whether it is an option.
    Detail(Detail),
    /// Holds the reason, for the owner.
    LeftOut(&'static str),
    /// May change the price. A row that fills it in is not sold until the owner says what it is.
    Unclear,
    /// Yes or no. A no on a product's first row holds for the rows that continue it.
    Visible,
    /// Yes or no: whether the sale price is paid.
    OnSale,
    /// Whether the discount is `PERCENT` or `AMOUNT`.
    DiscountKind,
    /// Joins a product's rows, without being its id.
    Group,
    /// Whether the row is a `Product`, or a `Variant` that has the product's cells where its own
    /// are empty.
    RowKind,
    /// The name of the option whose values are under the title with the same number.
    OptionName,
    OptionValues,
    /// All of one variant's values, parted by commas.
    Combination,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::catalog) enum Detail {
    /// An option whose numbers take the row's unit, such as a weight.
    Pack,
    /// A category in one shop, and `Steam` or `Fried` in another.
    Type,
    /// Words under a title that no list has.
    Unlisted,
    /// Numbers under a title that no list has. They could be private, so they are never a fact.
    Numbers,
    /// A fact that is an option where nothing else tells two rows apart.
    Fact,
}

impl Meaning {
    pub fn is_price(self) -> bool {
        matches!(self, Self::Is(Role::Price | Role::SalePrice | Role::Mrp | Role::Was))
    }

    /// Whether a file can have only one such column.
    pub fn is_single(self) -> bool {
        use Role::{Aliases, Brand, Fact, Ignore, Option, Photo, Surcharge};
        match self {
            Self::Is(role) => {
                !matches!(role, Option | Brand | Fact | Ignore | Photo | Aliases | Surcharge)
            }
            _ => false,
        }
    }

    pub fn describes(self) -> bool {
        matches!(self, Self::Is(Role::Option | Role::Brand | Role::Fact) | Self::Detail(_))
    }

    /// The nearest role, and what it leaves unsaid.
    pub fn told(self) -> (Option<Role>, Option<&'static str>) {
        let (role, note) = match self {
            Self::Is(role) => (role, None),
            Self::Detail(Detail::Pack) => (Role::Option, None),
            Self::Detail(Detail::Type) => (Role::Category, None),
            Self::Detail(Detail::Unlisted | Detail::Fact) => (Role::Fact, None),
            Self::Detail(Detail::Numbers) => (Role::Ignore, Some(MAYBE_PRIVATE)),
            Self::LeftOut(reason) => (Role::Ignore, Some(reason)),
            Self::Unclear => return (None, Some("it could change a price")),
            Self::Visible => (Role::Status, None),
            Self::OnSale => (Role::SalePrice, Some("says whether the sale is on")),
            Self::DiscountKind => (Role::Discount, Some("says whether it is a percentage")),
            Self::Group | Self::RowKind => (Role::Id, Some("joins a product's rows")),
            Self::OptionName => (Role::Option, Some("names it")),
            Self::OptionValues | Self::Combination => (Role::Option, None),
        };
        (Some(role), note)
    }
}

pub(super) const MAYBE_PRIVATE: &str = "its numbers could be private";
