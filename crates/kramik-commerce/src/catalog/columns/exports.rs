//! Other systems' exports that are a plain sheet under titles of their own.

use super::meaning::{Detail, Meaning};
use super::titles::{is_among, is_discount};
use crate::catalog::Role;
use crate::catalog::header::Header;

pub(in crate::catalog) struct Export {
    pub name: &'static str,
    /// A header with any of these titles is this export's.
    pub marks: &'static [&'static str],
    /// These come before the usual titles. Digits in a title are passed over.
    pub titles: &'static [(Meaning, &'static str)],
    /// Titles that hold one of these, in lower case, are the system's own and change no price.
    pub own_parts: &'static [&'static str],
    /// What parts the values of an option in one cell.
    pub separator: Option<char>,
    /// The address of a photo that is given by its name alone.
    pub photo_host: Option<&'static str>,
    /// What the owner must check, because the export lacks it, on a row that lists options.
    pub caution: Option<&'static str>,
}

pub(in crate::catalog) const UNUSED: Meaning = Meaning::LeftOut("not needed for selling");

pub(in crate::catalog) const USUAL: Export = Export {
    name: "",
    marks: &[],
    titles: &[],
    own_parts: &[],
    separator: None,
    photo_host: None,
    caution: None,
};

const EXPORTS: &[Export] = &[
    Export {
        name: "Daraz export",
        marks: &["Variations Combo", "sku.skuId", "Shop SKU"],
        titles: &[
            (Meaning::Combination, "Variations Combo"),
            (Meaning::Detail(Detail::Fact), "Warranty Type, Warranty Policy"),
            (UNUSED, "Highlights"),
        ],
        ..USUAL
    },
    Export {
        name: "Flipkart export",
        marks: &["Flipkart Serial Number", "System Stock count", "Seller SKU Id"],
        titles: &[
            (Meaning::Is(Role::Code), "Seller SKU Id"),
            (Meaning::Is(Role::Stock), "System Stock count"),
            (Meaning::Is(Role::Category), "Sub-category"),
            (UNUSED, "Benchmark Price, Luxury Cess, Your Stock Count"),
        ],
        ..USUAL
    },
    Export {
        name: "Wix export",
        marks: &["handleId", "fieldType"],
        titles: &[
            (Meaning::Group, "handleId"),
            (Meaning::RowKind, "fieldType"),
            (Meaning::Is(Role::Photo), "productImageUrl, media"),
            (Meaning::Is(Role::Was), "strikethroughPrice"),
            (Meaning::Is(Role::Description), "plainDescription"),
            (Meaning::Is(Role::Category), "primaryCategorySlug"),
            (Meaning::Is(Role::Surcharge), "surcharge"),
            (Meaning::DiscountKind, "discountMode"),
            (Meaning::Is(Role::Discount), "discountValue"),
            (Meaning::OptionName, "productOptionName"),
            (Meaning::OptionValues, "productOptionDescription, productOptionChoices"),
            (UNUSED, "weight"),
        ],
        separator: Some(';'),
        photo_host: Some("https://static.wixstatic.com/media/"),
        ..USUAL
    },
    Export {
        name: "listing export from Etsy",
        marks: &["VARIATION 1 VALUES"],
        titles: &[
            (Meaning::OptionName, "VARIATION NAME, VARIATION TYPE"),
            (Meaning::OptionValues, "VARIATION VALUES"),
        ],
        separator: Some(','),
        caution: Some(
            "Etsy exports one price for a listing, and every variation is sold at it; \
             give a variation that costs more its own row",
        ),
        ..USUAL
    },
    Export {
        name: "Squarespace export",
        marks: &["Hosted Image URLs", "Option Value 1"],
        titles: &[
            (Meaning::OptionName, "Option Name"),
            (Meaning::OptionValues, "Option Value"),
            (Meaning::Is(Role::Photo), "Hosted Image URLs"),
            (UNUSED, "Product Type, Weight, Length, Width, Height"),
        ],
        ..USUAL
    },
];

impl Export {
    pub fn of(header: &Header) -> Option<&'static Self> {
        EXPORTS.iter().find(|export| header.has(export.marks))
    }

    pub(super) fn meaning(&self, title: &str) -> Option<Meaning> {
        let title = title.replace(|c: char| c.is_ascii_digit(), "");
        let listed = self.titles.iter().find(|(_, titles)| is_among(titles, &title));
        let is_own = self.own_parts.iter().any(|part| title.to_lowercase().contains(part));
        listed.map(|entry| entry.0).or((is_own && !is_discount(&title)).then_some(UNUSED))
    }
}
