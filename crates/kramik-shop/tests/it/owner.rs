//! The owner's changes, as a customer meets them.

use kramik_commerce::catalog::Stock;
use kramik_commerce::{Catalog, Currency, ReadOptions, StockLedger};
use kramik_core::event::{Context, CustomerMessage};
use kramik_core::order::Taken;
use kramik_shop::owner::{Change, Difference, Edits, ProductDraft, Refusal, VariantId};
use kramik_shop::{Shop, ShopProfile};

use crate::chat::{Chat, import, screen};

/// Does with the edits and the taken stock what the engine does with the store.
struct Owner {
    sheet: Catalog,
    edits: Edits,
    taken: Vec<Taken>,
}

fn sheet(price: u32, stock: &str) -> Catalog {
    let rows = format!("hoodie,Fleece Hoodie,M,{price},{stock}\nhoodie,Fleece Hoodie,L,2200,4\n");
    import(format!("id,name,size,price,stock\n{rows}topi,Dhaka Topi,,650,\n")).catalog
}

fn medium() -> VariantId {
    VariantId::new("hoodie", "size=m")
}

fn price(typed: &str) -> Change {
    Change::Price { product: "hoodie".into(), variant: Some("size=m".into()), typed: typed.into() }
}

fn count(typed: &str) -> Change {
    Change::Count { of: medium(), typed: typed.into() }
}

fn faq(questions: &str, answer: &str) -> Change {
    Change::SaveFaq {
        replaces: None,
        questions: questions.into(),
        answer: answer.into(),
        product: None,
    }
}

impl Owner {
    fn of(sheet: Catalog) -> Self {
        Self { sheet, edits: Edits::default(), taken: Vec::new() }
    }

    fn ledger(&self) -> StockLedger {
        StockLedger::new(None, self.taken.clone())
    }

    fn forget(&mut self, recounted: &[VariantId]) {
        self.taken.retain(|it| !recounted.contains(&VariantId::new(&it.product, &it.variant)));
    }

    fn tries(&mut self, change: Change) -> Result<(), Refusal> {
        let ledger = self.ledger();
        let recounted = self.edits.change(&change, &self.sheet, &ledger, &Currency::default())?;
        self.edits = serde_json::from_value(serde_json::to_value(&self.edits).unwrap()).unwrap();
        self.forget(&recounted);
        Ok(())
    }

    fn does(&mut self, change: Change) -> &mut Self {
        self.tries(change).unwrap();
        self
    }

    fn saves(&mut self, sheet: Catalog) -> &mut Self {
        let carried = self.edits.carry_over(&self.sheet, &sheet, &self.taken);
        self.forget(&carried.recounted);
        self.sheet = sheet;
        self
    }

    fn sells(&mut self, quantity: u32) -> &mut Self {
        let served = self.edits.catalog(self.sheet.clone());
        let sheet_stock = served.products[0].variants[0].stock.count().unwrap();
        let VariantId { product, variant } = medium();
        self.taken = vec![Taken { product, variant, sheet_stock, quantity }];
        self
    }

    /// The price in rupees, and the stock, of the medium hoodie.
    fn offer(&self) -> (u64, Stock) {
        let served = self.edits.catalog(self.sheet.clone());
        let (product, variant) = (&served.products[0], &served.products[0].variants[0]);
        (variant.price.minor() / 100, self.ledger().stock(product, variant))
    }

    fn customer(&self) -> Chat {
        let profile = self.edits.profile(ShopProfile::default());
        let shop = Shop::new(profile, self.edits.catalog(self.sheet.clone())).unwrap();
        Chat { ledger: self.ledger(), ..Chat::with(shop) }
    }
}

#[test]
fn an_edit_stands_until_its_own_cell_changes_and_never_comes_back() {
    let mut owner = Owner::of(sheet(2200, "5"));
    owner.does(price("Rs. १,९९९")).does(Change::SoldOut(medium()));
    owner.customer().play("price of the hoodie in M? => 1,999\nis it in stock in M? => sold out");
    assert_eq!(owner.saves(sheet(2200, "5")).offer(), (1999, Stock::Counted(0)));
    assert_eq!(owner.saves(sheet(2400, "5")).offer(), (2400, Stock::Counted(0)));
    assert_eq!(owner.saves(sheet(2200, "6")).offer(), (2200, Stock::Counted(6)));
    assert_eq!(owner.saves(sheet(2200, "5")).offer(), (2200, Stock::Counted(5)));
    assert_eq!(owner.edits, Edits::default());
}

#[test]
fn a_sold_out_mark_outlasts_a_slip_that_skips_its_row() {
    let mut owner = Owner::of(sheet(2200, "5"));
    owner.does(Change::SoldOut(medium())).saves(sheet(0, "5"));
    assert_eq!(owner.saves(sheet(2200, "5")).offer().1, Stock::Counted(0));
}

#[test]
fn orders_stay_subtracted_until_somebody_counts_again() {
    let mut owner = Owner::of(sheet(2200, "5"));
    owner.sells(2).does(Change::SoldOut(medium())).saves(sheet(2300, "5"));
    assert_eq!(owner.does(Change::BackInStock(medium())).offer().1, Stock::Counted(3));
    // The very figure that the sheet has is a fresh count all the same.
    assert_eq!(owner.does(count("5")).offer().1, Stock::Counted(5));
    assert_eq!(
        owner.does(count("9")).sells(1).saves(sheet(2200, "5")).offer().1,
        Stock::Counted(8)
    );
    assert_eq!(owner.saves(sheet(2200, "9")).offer().1, Stock::Counted(9));
    owner.sells(4).saves(sheet(2200, "2"));
    assert_eq!(owner.saves(sheet(2200, "9")).offer().1, Stock::Counted(9));
}

#[test]
fn what_had_none_left_comes_back_uncounted() {
    let mut by_sheet = Owner::of(sheet(2200, "sold out"));
    assert_eq!(by_sheet.does(Change::BackInStock(medium())).offer().1, Stock::Uncounted);
    let mut by_orders = Owner::of(sheet(2200, "1"));
    assert_eq!(by_orders.sells(1).does(Change::BackInStock(medium())).offer().1, Stock::Uncounted);
}

#[test]
fn a_sale_that_starts_is_no_changed_cell_and_an_old_price_must_be_higher() {
    let file = "id,name,size,price,sale price,sale starts\nhoodie,Hoodie,M,2200,1800,2027-01-01\n";
    let on = |day: &str| {
        let options = ReadOptions { now: day.parse().unwrap(), ..ReadOptions::default() };
        Catalog::read(file.as_bytes(), &options).unwrap().catalog
    };
    let mut owner = Owner::of(on("2026-12-01T00:00Z"));
    owner.does(price("2500"));
    owner.sheet = on("2027-02-01T00:00Z");
    owner.saves(on("2027-02-01T00:00Z")).customer().play("hoodie price? => 2,500 | !2,200");
    owner.does(Change::SheetPrice(medium())).customer().play("hoodie price? => 1,800 | 2,200");
}

#[test]
fn the_shop_learns_answers_nicknames_and_posts_and_unlearns_them() {
    let mut owner = Owner::of(sheet(2200, "5"));
    owner
        .does(faq("gift wrap\r\n\nउपहार", "Yes, for Rs. 40."))
        .does(faq("gift wrap\nउपहार", "Yes, free."));
    owner.does(Change::AddAlias { product: "topi".into(), alias: " bhadgaunle ".into() });
    owner.does(Change::LinkPost { post: "ad-1".into(), product: "topi".into() });
    owner.customer().play("can you gift wrap it? => Yes, free.\nbhadgaunle kati ho => 650");
    let context = Some(Context::Ad { id: "ad-1".into(), title: None, post_id: None });
    let from_ad = CustomerMessage { context, ..CustomerMessage::typed("pp") };
    assert!(screen(&owner.customer().send(from_ad.clone())).contains("Topi ko price Rs. 650"));

    let [saved] = &owner.edits.faqs[..] else { panic!("the same questions made two answers") };
    owner.does(Change::RemoveFaq(saved.id)).does(Change::UnlinkPost { post: "ad-1".into() });
    owner.does(Change::RemoveAlias { product: "topi".into(), alias: "bhadgaunle".into() });
    owner
        .customer()
        .play("can you gift wrap it? => !free\nbhadgaunle kati ho => !Topi ko price Rs. 650");
    assert!(!screen(&owner.customer().send(from_ad)).contains("Topi ko price Rs. 650"));
}

#[test]
fn a_slip_is_refused_with_its_reason_and_changes_nothing() {
    let tie =
        |post: &str, product: &str| Change::LinkPost { post: post.into(), product: product.into() };
    for (change, reason) in [
        (price("0"), "the price is 0"),
        (price("$20"), "NPR"),
        (price("cheap"), "not an amount"),
        (count("-3"), "negative"),
        (count("2.5"), "not a count"),
        (Change::SoldOut(VariantId::new("hoodie", "size=xxl")), "no longer"),
        (faq("yo chha?", "Ho."), "sets it apart"),
        (faq("gift wrap", " "), "answer is empty"),
        (faq("gift wrap", &"क".repeat(2001)), "over 2000"),
        (Change::AddAlias { product: "topi".into(), alias: "?!".into() }, "a letter"),
        (tie("https://example.com/posts/1", "topi"), "not its link"),
        (tie("1", "sari"), "no longer"),
    ] {
        let mut owner = Owner::of(sheet(2200, "5"));
        let refusal = owner.tries(change).unwrap_err().0;
        assert!(refusal.contains(reason), "{refusal}");
        assert_eq!(owner.edits, Edits::default());
    }
}

#[test]
fn the_difference_is_what_customers_would_see_change() {
    let mut owner = Owner::of(sheet(2200, "5"));
    owner.does(price("1999")).does(Change::SoldOut(VariantId::new("hoodie", "size=l"))).sells(2);
    let between =
        |new| Difference::between(owner.sheet.clone(), new, &owner.edits, owner.taken.clone());
    let same = between(sheet(2200, "5"));
    assert_eq!(same.same_figures.iter().map(|it| it.1).collect::<Vec<_>>(), [5, 4]);
    assert_eq!(Difference { same_figures: Vec::new(), ..same }, Difference::default());

    let rows = "hoodie,Warm Hoodie,M,2400,7\nhoodie,Warm Hoodie,L,2200,4\nmug,Mug,,300,\n";
    let found = between(import(format!("id,name,size,price,stock\n{rows}")).catalog);
    let ([new], [gone], [price], [stock], [(_, ended)]) = (
        &found.new[..],
        &found.gone[..],
        &found.prices[..],
        &found.stock[..],
        &found.ended_edits[..],
    ) else {
        panic!("{found:#?}")
    };
    assert_eq!((&*new.name, &*gone.name), ("Mug", "Dhaka Topi"));
    assert_eq!((price.before.price.minor(), price.after.price.minor()), (199_900, 240_000));
    assert_eq!((stock.before.left, stock.after.left), (Stock::Counted(3), Stock::Counted(7)));
    assert_eq!((ended.price, ended.stock), (Some(price.before.price), None));
    assert_eq!(found.changed_descriptions, ["Warm Hoodie"]);
}

fn rice(rows: &str) -> Catalog {
    import(format!("name,pack size,price,stock\n{rows}")).catalog
}

const SMALL: &str = "Rice,1 kg,220,9\n";
const LARGE: &str = "Rice,5 kg,1000,9\n";

impl Owner {
    /// Each pack's price in rupees and what is left of it, the cheapest first.
    fn packs(&self) -> Vec<(u64, u32)> {
        let rice = &self.edits.catalog(self.sheet.clone()).products[0];
        let left = |variant| self.ledger().stock(rice, variant).count().unwrap();
        let mut packs: Vec<_> =
            rice.variants.iter().map(|it| (it.price.minor() / 100, left(it))).collect();
        packs.sort();
        packs
    }

    fn has_sold(&mut self, key: &str, quantity: u32) {
        self.taken.push(Taken {
            product: "rice".into(),
            variant: key.into(),
            sheet_stock: 9,
            quantity,
        });
    }
}

/// As stored when a pack size was no option, so that only the first row was sold, as `default`.
fn owner_with_former_keys() -> Owner {
    let mut owner = Owner::of(rice(&format!("{SMALL}{LARGE}")));
    owner.edits =
        serde_json::from_str(r#"{"variants": {"rice": {"default": {"price": 21000}}}}"#).unwrap();
    owner.edits.follow_former_keys(&owner.sheet);
    owner.has_sold("default", 2);
    owner
}

#[test]
fn former_keys_stay_with_the_row_that_was_sold_under_them() {
    let mut owner = owner_with_former_keys();
    assert_eq!(owner.packs(), [(210, 7), (1000, 9)]);
    owner.has_sold("pack size=1 kg", 1);
    assert_eq!(owner.saves(rice(&format!("{SMALL}{LARGE}"))).packs(), [(210, 6), (1000, 9)]);
    assert_eq!(owner.saves(rice(&format!("{LARGE}{SMALL}"))).packs(), [(210, 6), (1000, 9)]);
    assert_eq!(
        owner.saves(rice(&format!("Rice,1 kg,230,8\n{LARGE}"))).packs(),
        [(230, 8), (1000, 9)]
    );
}

#[test]
fn a_fresh_count_forgets_orders_under_a_former_key() {
    let count = Change::Count { of: VariantId::new("rice", "pack size=1 kg"), typed: "9".into() };
    assert_eq!(owner_with_former_keys().does(count).packs(), [(210, 9), (1000, 9)]);
    let mut by_sheet = owner_with_former_keys();
    by_sheet.saves(rice(&format!("Rice,1 kg,220,4\n{LARGE}")));
    assert_eq!(by_sheet.saves(rice(&format!("{SMALL}{LARGE}"))).packs(), [(210, 9), (1000, 9)]);
}

#[test]
fn edits_and_orders_follow_a_product_that_gains_an_option_and_loses_it() {
    for both in [format!("{SMALL}{LARGE}"), format!("{LARGE}{SMALL}")] {
        let mut owner = Owner::of(rice(SMALL));
        owner.does(Change::Price { product: "rice".into(), variant: None, typed: "210".into() });
        owner.has_sold("default", 2);
        assert_eq!(owner.saves(rice(&both)).packs(), [(210, 7), (1000, 9)]);
        assert_eq!(owner.saves(rice(SMALL)).packs(), [(210, 7)]);
    }
}

impl Owner {
    fn edits_product(&mut self, id: &str, edit: impl Fn(&mut ProductDraft)) -> Result<(), Refusal> {
        let served = self.edits.catalog(self.sheet.clone());
        let mut draft = ProductDraft::of(served.products.iter().find(|it| it.id == id).unwrap());
        edit(&mut draft);
        self.tries(Change::SaveProduct { id: Some(id.into()), draft })
    }
}

#[test]
fn a_new_option_keeps_what_is_left_or_asks_for_a_count() {
    let colours = |listed: &'static str| {
        move |draft: &mut ProductDraft| draft.options.push(("Colour".into(), listed.into()))
    };
    let mut owner = Owner::of(sheet(2400, "5"));
    owner.sells(3);
    let refusal = owner.edits_product("hoodie", colours("Olive, Red")).unwrap_err();
    assert!(refusal.0.contains("fill in the stock"), "{refusal}");
    owner.edits_product("hoodie", colours("Olive")).unwrap();
    assert_eq!(owner.offer(), (2400, Stock::Counted(2)));
    owner.edits_product("hoodie", |draft| draft.options[1].1 = "Green".into()).unwrap();
    assert_eq!(owner.offer(), (2400, Stock::Counted(2)));
}

#[test]
fn a_figure_that_would_change_nothing_is_refused() {
    let mut owner = Owner::of(sheet(2400, "5"));
    assert!(owner.edits_product("hoodie", |draft| draft.stock = "10".into()).is_err());
    assert!(owner.edits_product("hoodie", |draft| draft.price = "2600".into()).is_err());
}

#[test]
fn an_own_product_keeps_its_name_beside_a_row_of_that_name_and_the_preview_says_so() {
    let mut owner = Owner::of(sheet(2200, "5"));
    let draft = ProductDraft { name: "Kurta".into(), price: "1500".into(), ..Default::default() };
    owner.does(Change::SaveProduct { id: None, draft });
    let new = import("name,price\nKurta,1700\n").catalog;
    let preview = Difference::between(owner.sheet.clone(), new.clone(), &owner.edits, Vec::new());
    assert_eq!(preview.losses, [("Kurta".into(), kramik_shop::owner::Loss::SheetRow)]);
    owner.saves(new).edits_product("kurta", |_| ()).unwrap();
    owner.customer().play("price of the kurta? => Kurta is Rs. 1,500");
}

#[test]
fn key_words_can_share_a_line_and_a_products_name_takes_no_other_question() {
    let mut owner = Owner::of(sheet(2200, "5"));
    owner.does(faq("gift wrap, gift packing", "We wrap.")).does(faq("hoodie", "It is warm."));
    owner
        .customer()
        .play("gift wrap huncha? => We wrap.\nhoodie => It is warm.\nhoodie kati => 2,200");
}
