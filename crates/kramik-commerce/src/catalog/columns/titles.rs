//! The titles that owners give their columns.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::meaning::{Detail, Meaning};
use crate::catalog::Role;
use crate::catalog::header::key;
use crate::catalog::values::{self, has_word};
use crate::text::slug;

/// Products' ids and variants' keys come from these titles and from those of the name and the id.
/// To add one ahead of the others would change what stored orders refer to.
pub(in crate::catalog) const SIZE: &str = "size, sizes, available sizes, साइज";
pub(in crate::catalog) const COLOUR: &str =
    "color, colour, colors, colours, color family, rang, रङ, रंग, रङ्ग";

/// Where a role has several entries, a later one counts only if the file has no earlier one.
const TITLES: &[(Meaning, &str)] = &[
    (
        Meaning::Is(Role::Name),
        "name, product name, item name, title, product title, product, products, item, items, \
         particulars, naam, saman, नाम, सामान, सामानको नाम, particular, name of item, \
         name of items, name of the item, name of product, name of the product, name of goods, \
         items name, products name, item title, goods, goods name, description of goods, \
         book title, book name, book, books, name of book, name of the book, part name, \
         spare part, dish, dish name, menu item, food item, food name, menu, medicine, \
         medicine name, plant name, plant, cake name, cake, toy name, service name, service, \
         article name, commodity, saaman, samaan, saman ko naam, samanko naam, वस्तु, बस्तु, \
         वस्तुको नाम, सामाग्री, सामग्री, उत्पादन, पुस्तक, पुस्तकको नाम, किताब, किताबको नाम, परिकार",
    ),
    (
        Meaning::Is(Role::Price),
        "price, prices, rate, selling price, current price, unit price, retail price, sp, mulya, \
         मूल्य, मुल्य, दर, रेट",
    ),
    (
        Meaning::Is(Role::Price),
        "our price, your selling price, sell price, selling rate, sale rate, sales rate, selling, \
         retail, retail rate, unit rate, item price, product price, shop price, customer price, \
         online price, your listing price, price incl vat, price including vat, price with vat, \
         rates, bikri, bikri rate, bikri price, bikri bhau, bechne rate, bechne price, \
         bechne mulya, khudra, khudra rate, khudra mulya, s rate, s price, बिक्री, बिक्री रेट, \
         dar, darr, dar ret, darret, mullya, moolya, mulye, vau, bhaau, kimat, keemat, rupees, \
         rupaiya, कीमत, रुपैयाँ, bikri mulya, bikri dar, mol, daam, dam, bhau, बिक्री मूल्य, \
         बिक्री मुल्य, विक्री मूल्य, बिक्री दर, खुद्रा मूल्य, मोल, दाम, भाउ, दररेट",
    ),
    (Meaning::Is(Role::Price), "rs, npr, nrs, रु, रू"),
    (
        Meaning::Is(Role::SalePrice),
        "sale price, sales price, offer price, discounted price, special price, new price",
    ),
    (
        Meaning::Is(Role::SalePrice),
        "price after discount, rate after discount, after discount, offer rate, discounted rate, \
         final price, final rate, \
         special rate, promo price, deal price, छुट मूल्य, छुट पछिको मूल्य, अफर मूल्य",
    ),
    (
        Meaning::Is(Role::SaleStarts),
        "sale starts, sale start, sale start date, special price start, special from date",
    ),
    (Meaning::Is(Role::SaleStarts), "offer starts, offer from, special price start date"),
    (
        Meaning::Is(Role::SaleEnds),
        "sale ends, sale end, sale end date, special price end, special to date",
    ),
    (
        Meaning::Is(Role::SaleEnds),
        "offer ends, offer till, offer until, offer valid till, special price end date",
    ),
    (Meaning::Is(Role::Currency), "currency, currency code"),
    (Meaning::Is(Role::Mrp), "mrp, regular price, list price, marked price"),
    (
        Meaning::Is(Role::Mrp),
        "mp, mrp price, market price, maximum retail price, printed price, cover price, \
         tag price, normal price, rrp, msrp, अंकित मूल्य, बजार मूल्य",
    ),
    (
        Meaning::Is(Role::Was),
        "was, was price, old price, original price, compare at price, पुरानो मूल्य",
    ),
    (Meaning::Is(Role::Was), "previous price, old rate, price before discount, before discount"),
    (Meaning::Is(Role::Id), "id, product id, item id, handle"),
    (
        Meaning::Is(Role::Code),
        "sku, seller sku, code, tag, tag no, art, article, product code, item code, sku code, sku id, part no, part number, \
         part code, item no, item number, product no, code no, article no, art no, article number, \
         style no, style code, design no, design code, model code, book code, ref, ref no, \
         reference, कोड, सङ्केत, isbn, barcode, bar code, ean, upc, gtin",
    ),
    (Meaning::Is(Role::Size), SIZE),
    (Meaning::Is(Role::Color), COLOUR),
    (
        Meaning::Is(Role::Stock),
        "stock, stock qty, stock quantity, available qty, qty in stock, inventory, स्टक, मौज्दात",
    ),
    (
        Meaning::Is(Role::Stock),
        "current stock, closing stock, available stock, stock available, stock left, stocks, \
         stock count, available quantity, qty available, quantity available, quantity in stock, \
         in stock qty, on hand, in hand, stock in hand, qty on hand, balance qty, closing qty, \
         balance, bal, \
         remaining, remaining qty, remaining stock, copies, no of copies, maujdat, baki, \
         banki, left, qty left, pcs left, बाँकी",
    ),
    (Meaning::Is(Role::Stock), QUANTITY),
    (
        Meaning::Is(Role::InStock),
        "in stock, available, availability, stock status, is available, उपलब्ध, उपलब्धता",
    ),
    (Meaning::Is(Role::Status), "status, listing status, product status"),
    (Meaning::Visible, "visible, published, active, is active, enabled, for sale"),
    (Meaning::OnSale, "on sale"),
    (
        Meaning::Is(Role::Photo),
        "images, image, photos, photo, picture, pictures, pic, img, product image, \
         product images, main image, image url, image urls, photo url, image link, photo link, \
         फोटो, तस्बिर",
    ),
    (
        Meaning::Is(Role::Aliases),
        "aliases, alias, nicknames, nickname, other names, nepali name, local name, english name, \
         name in nepali, नेपाली नाम",
    ),
    (
        Meaning::Is(Role::Category),
        "category, categories, वर्ग, product category, item category, group, item group, \
         department, collection, genre, समूह",
    ),
    (Meaning::Detail(Detail::Type), "type, product type, item type"),
    (
        Meaning::Is(Role::Description),
        "description, details, desc, विवरण, item description, product description, \
         product details, short description",
    ),
    (Meaning::Is(Role::Unit), "unit, units, uom, unit of measure, per, sold by, इकाई, एकाइ, एकाई"),
    (
        Meaning::Is(Role::Brand),
        "brand, brand name, brands, company, company name, make, maker, manufacturer, author, \
         authors, author name, writer, publisher, publication, artist, ब्रान्ड, ब्राण्ड, कम्पनी, \
         लेखक, प्रकाशक, प्रकाशन",
    ),
    (Meaning::Detail(Detail::Pack), PACK),
    (Meaning::Is(Role::Option), OPTIONS),
    (Meaning::Detail(Detail::Fact), FACTS),
    (
        Meaning::LeftOut(SERIAL),
        "sn, no, s no, sl, sl no, sr, sr no, serial, serial no, serial number, index, row, क्र सं, \
         क्र स, सि नं, सी नं, क्रम संख्या, क्रमाङ्क",
    ),
    (
        Meaning::LeftOut("not needed for selling"),
        "amount, total, total amount, total price, total value, value, stock value, जम्मा, रकम, \
         opening stock, opening qty, sold, sold qty, qty sold, date, entry date, updated, \
         last updated, created at, updated at, tags, keywords, url, link, product url, \
         product link, slug, hsn, hsn code, hs code, tax code, tax class, tax status, taxable",
    ),
];

pub(super) const SERIAL: &str = "a serial number";

/// These can count the stock, or give the size of a pack.
pub(in crate::catalog) const QUANTITY: &str = "qty, quantity, qnty, संख्या, परिमाण";

const PACK: &str = "weight, wt, net weight, net wt, volume, vol, net volume, pack, pack size, \
    packet size, package size, packing, packing size, packaging, unit size, net quantity, net qty, \
    net content, pack qty, pack of, pieces, pcs, pcs per pack, count, pound, pounds, capacity, \
    length, taul, तौल, वजन, मात्रा, प्याक";

const OPTIONS: &str = "option, variant, variation, variety, choice, kind, style, design, pattern, \
    print, shade, tone, scent, fragrance, finish, skin tone, model, model name, model no, \
    model number, phone model, device, storage, ram, rom, ram rom, ram storage, memory, processor, \
    internal storage, internal memory, power source, \
    connector, watt, wattage, power, voltage, version, generation, fabric, material, fit, sleeve, \
    neck, waist, age, age group, gender, for, flavour, flavor, taste, filling, topping, crust, portion, \
    plate, spice level, preparation, egg, veg non veg, roast, grind, grade, quality, \
    edition, binding, format, language, class, medium, ruling, metal, purity, karat, carat, stone, \
    plating, mukhi, wood, shape, thickness, width, diameter, seater, strength, dosage, dose, form, \
    side, position, vehicle, bike model, car model, pot, scale, hand, duration, plan, package, \
    naap, nap, kisim, prakar, swad, swaad, jaat, किसिम, प्रकार, स्वाद, फ्लेभर, कपडा, मोडेल, मोडल, डिजाइन, जात, नाप, आकार, भाषा, संस्करण";

const FACTS: &str = "warranty, wty, guarantee, warranty period, remarks, remark, note, notes, comment, \
    comments, info, origin, country, country of origin, made in, expiry, expiry date, exp, \
    exp date, best before, shelf life, mfg date, mfd, ingredients, contents, content, includes, \
    included, in the box, whats in the box, composition, materials, compatible with, \
    compatibility, compatible, compatible models, fits, suitable for, skin type, hair type, use, \
    uses, usage, how to use, benefits, features, highlights, \
    dimensions, dimension, measurements, care, wash care, care instructions, allergens, nutrition, \
    calories, serves, serving, servings, pages, year, wash, return policy, returns, delivery, delivery time, \
    lead time, preparation time, occasion, season, sunlight, watering, \
    battery life, sub category, certification, certifications, certificate, standard, \
    safety rating, कैफियत, टिप्पणी, वारेन्टी, ग्यारेन्टी, म्याद, उत्पत्ति";

/// A title with one of these is for the shop's eyes only.
const PRIVATE_WORDS: &str = "cost costs costing cp cogs pp wp wsp ws dp nlc buy buying bought \
    landed landing margin margins markup profit bulk trade dealer dealers vendor vendors party \
    source rack racks shelf bin aisle godown location invoice bill batch lot reorder contact \
    whatsapp viber email owner staff private secret hidden lowest minimum min floor last kharid \
    kineko kinda parta paral kharidi agent retailer b2b karigar kaligad artisan craftsman farmer kisan lagat thok nafa munafa लागत खरिद खरीद थोक होलसेल नाफा मुनाफा सप्लायर आपूर्तिकर्ता \
    बिक्रेता सम्पर्क गोदाम";
/// These are also known inside a longer word, and with one letter wrong.
const PRIVATE_STEMS: &str = "purchase purchasing wholesale supplier supplied distributor reseller \
    commission warehouse internal confidential settlement costprice buyprice buyingprice costrate \
    unitcost margin vendor profit importer किनेको";

/// A column with one of these in its title may change what the customer pays.
const PRICE_WORDS: &str = "price prices pricing rate rates mrp sp discount discounts discounted \
    disc dis off offer offers sale promo promotion deal coupon rebate scheme surcharge charge \
    charges fee fees extra addon vat tax gst duty jyala chhut chut mulya mol dar bhau vau daam dam मोल दाम मूल्य मुल्य दर भाउ रेट छुट अफर \
    भ्याट कर शुल्क ज्याला";
const DISCOUNT_WORDS: &str = "discount discounts disc dis off offer rebate chhut chut छुट";
const DELIVERY_WORDS: &str = "delivery shipping courier डेलिभरी";

/// What a title is listed as.
#[derive(Clone, Copy)]
pub(super) struct Listed {
    pub meaning: Meaning,
    /// The entry's position, and the title's position in it. The lower is preferred.
    pub rank: (usize, usize),
}

static BY_KEY: LazyLock<HashMap<String, Listed>> = LazyLock::new(|| {
    let entries = TITLES.iter().enumerate().rev();
    let listed = entries.flat_map(|(entry, &(meaning, titles))| {
        let titles = titles.split(',').enumerate();
        titles.map(move |(at, title)| (key(title), Listed { meaning, rank: (entry, at) }))
    });
    listed.collect()
});

pub(in crate::catalog) fn is_among(titles: &str, title: &str) -> bool {
    let wanted = key(title);
    titles.split(',').any(|known| key(known) == wanted)
}

pub(super) fn look_up(title: &str) -> Option<Listed> {
    let find = |title: &str| BY_KEY.get(&key(title)).copied();
    let is_price = |listed: &Listed| listed.meaning.is_price();
    let with_unit = || {
        let Listed { meaning, rank } = find(&values::per_unit(title)?.0).filter(is_price)?;
        Some(Listed { meaning, rank: (rank.0 + TITLES.len(), rank.1) })
    };
    // `Image 2`, `Flavours`, `Weight in kg` and `नाम / Name` are as their plain titles.
    let numbered = || {
        let listed = find(title.trim_end_matches(|c: char| c.is_ascii_digit()))?;
        matches!(listed.meaning, Meaning::Is(Role::Photo | Role::Option)).then_some(listed)
    };
    let plain = || {
        let unit = values::unit_in_title(title).unwrap_or("s");
        let listed = find(title.to_lowercase().strip_suffix(&unit.to_lowercase())?)?;
        matches!(listed.meaning, Meaning::Is(Role::Option) | Meaning::Detail(_)).then_some(listed)
    };
    let in_two_words = || {
        let (first, second) = title.split_once('/')?;
        let (first, second) = (find(first)?, find(second)?);
        let rank = (first.rank.0 + TITLES.len(), first.rank.1);
        (first.meaning == second.meaning).then_some(Listed { rank, ..first })
    };
    find(title).or_else(with_unit).or_else(numbered).or_else(plain).or_else(in_two_words)
}

fn mentions(title: &str, words: &str) -> bool {
    slug(title).split('-').any(|word| has_word(words, word))
}

/// Whether a list under this title tells what the goods hold or suit, and is no choice.
pub(super) fn describes(title: &str) -> bool {
    const WORDS: &str = "for with from in of contains contain includes include ingredient feature \
        use uses used benefit benefits fits fit suits works tags tag notes note about good \
        best made origin kaha bata baneko thau kaifiyat lagi kaam faida ports inside items लागि फाइदा सामग्री";
    mentions(title, WORDS)
}

/// Whether a title says what goods are sold for, without a word for price: `Asking` or `Sell at`.
pub(super) fn says_selling(title: &str) -> bool {
    mentions(title, "asking sell selling sells retail bechne bikri khudra बेच्ने बिक्री")
}

pub(super) fn says_sale(title: &str) -> bool {
    mentions(title, "sale sales offer special promo net अफर")
}

pub(in crate::catalog) fn says_fit(title: &str) -> bool {
    mentions(title, "fits compatible compatibility suitable")
}

pub(super) fn says_stock(title: &str) -> bool {
    const WORDS: &str = "stock stocks qty quantity bal balance left baki banki remaining maujdat \
        available avail availability cha chha xa स्टक बाँकी मौज्दात छ";
    mentions(title, WORDS) && !mentions(title, "min minimum max order pack per opening sold")
}

/// Whether the title is of a column that holds details in one row, and a choice in another.
pub(in crate::catalog) fn is_specification(title: &str) -> bool {
    mentions(title, "spec specs specification specifications")
}

pub(super) fn says_name(title: &str) -> bool {
    mentions(title, "name naam title नाम")
}

/// Whether a title is a word or two, and so no sentence or cell of data.
pub(super) fn is_a_noun(title: &str) -> bool {
    title.split_whitespace().count() <= 3 && !title.contains(char::is_numeric)
}

/// Whether a title speaks of a price as such, and not of something added or taken off.
pub(super) fn says_price(title: &str) -> bool {
    mentions(title, "price rate mulya mol dar bhau vau daam dam sp मोल दाम मूल्य मुल्य दर भाउ रेट")
        && !mentions(title, DISCOUNT_WORDS)
        && !mentions(title, "extra addon vat tax gst old previous list")
        && !says_excluded(title)
}

pub(in crate::catalog) fn is_private(title: &str) -> bool {
    let (joined, words) = (slug(title).replace('-', ""), slug(title));
    let is_misspelt = |stem: &str| {
        let is_near = |word: &str| {
            word.len().abs_diff(stem.len()) < 2 && strsim::osa_distance(word, stem) < 2
        };
        words.split('-').chain([joined.as_str()]).any(is_near)
    };
    mentions(title, PRIVATE_WORDS)
        || has_word(PRIVATE_WORDS, &joined)
        || PRIVATE_STEMS.split_whitespace().any(|stem| joined.contains(stem) || is_misspelt(stem))
}

pub(in crate::catalog) fn may_change_price(title: &str) -> bool {
    let joined = slug(title).replace('-', "");
    let has_stem = ["price", "discount", "surcharge"].iter().any(|stem| joined.contains(stem));
    (has_stem || mentions(title, PRICE_WORDS) || has_word(PRICE_WORDS, &joined))
        && !mentions(title, DELIVERY_WORDS)
        && !mentions(title, "refresh heart flow frame data fast")
}

/// Whether the text is like `excl. VAT` or `not included`.
pub(in crate::catalog) fn says_excluded(text: &str) -> bool {
    mentions(text, "ex excl excluding excluded exclusive without plus not no")
}

/// Whether a title is like `Extra cost`, which is the customer's cost and not the shop's.
pub(super) fn is_added_cost(title: &str) -> bool {
    mentions(title, "extra additional addon add") && mentions(title, "cost costs")
}

/// Whether a cell is like `Hari Traders`.
pub(super) fn names_a_firm(cell: &str) -> bool {
    mentions(cell, "traders trading suppliers supplier enterprises distributors wholesale pvt")
}

/// Whether a title is one that an option or a brand usually has.
pub(in crate::catalog) fn identifies(title: &str) -> bool {
    let is_naming = |listed: Listed| {
        use Role::{Brand, Color, Option, Size};
        matches!(
            listed.meaning,
            Meaning::Is(Option | Brand | Color | Size) | Meaning::Detail(Detail::Pack)
        )
    };
    look_up(title).is_some_and(is_naming)
}

pub(in crate::catalog) fn says_material(title: &str) -> bool {
    mentions(title, "material fabric quality finish कपडा")
}

pub(in crate::catalog) fn is_discount(title: &str) -> bool {
    mentions(title, DISCOUNT_WORDS)
}

/// Whether an unlisted title is like `Shoe size` or `Strap colour`.
pub(super) fn names_an_option(title: &str) -> bool {
    mentions(title, "size sizes color colors colour colours shade flavour flavor variant")
        && !mentions(title, "chart guide code screen")
}
