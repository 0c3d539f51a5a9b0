//! The catalogue and answers pages, and what customers are told afterwards.

use serde_json::json;

use crate::browser;
use crate::owner::{Owner, field};
use crate::rig::*;

const ZONES: &str = "[[shop.delivery]]\nplaces = ['valley']\ncharge = 100\ndays = '1-2'\n";

async fn shop() -> (Rig, Owner) {
    let rig = Rig::start("instant", &format!("{SHOP}{ZONES}")).await;
    let owner = Owner::at(&rig.url("")).await;
    (rig, owner)
}

#[tokio::test]
async fn a_mark_keeps_what_orders_took_and_a_count_starts_afresh() {
    let (rig, owner) = shop().await;
    rig.ask("7", "I want to order the dhaka topi").await;
    rig.ask("7", "Sita Rai, 9800000001, naya baneshwor sankhamul").await;
    assert!(rig.ask("7", "yes").await.contains("#101"));
    owner.edits("dhaka-topi", "sold_out", "").await;
    assert!(rig.ask("8", "Dhaka Topi stock ma chha?").await.contains("sakiyeko"));
    assert!(owner.edits("dhaka-topi", "back_in_stock", "").await.contains("11 left"));
    assert!(owner.edits("dhaka-topi", "count", "१२").await.contains("12 left"));
    assert!(owner.edits("dhaka-topi", "price", "700").await.contains("Rs. 700"));
    assert!(owner.edits("dhaka-topi", "sheet_price", "").await.contains("Rs. 650"));
    assert!(owner.edits("dhaka-topi", "price", "free").await.contains("is not an amount"));
}

#[tokio::test]
async fn a_bot_that_is_off_neither_types_nor_answers_nor_catches_up_later() {
    let (mut rig, owner) = shop().await;
    owner.posts("answers", &[("action", "off")]).await;
    rig.restart().await;
    rig.post_events(&[rig.text("7", "unheard", "Down Jacket price?")]).await;
    // A lane keeps its order, so once this has arrived the message has been read.
    rig.outcome(&rig.reply("7", json!([text("by the API")])).await).await;
    assert_eq!(rig.meta.screen(PAGE, "7").typing_lit_at, None);
    Owner::at(&rig.url("")).await.posts("answers", &[("action", "on")]).await;
    assert_eq!(rig.all_replies("7").await, ["by the API"]);
}

#[tokio::test]
async fn a_missed_question_becomes_an_answer_and_an_ad_finds_its_product() {
    let (rig, owner) = shop().await;
    let page = owner.reads("answers?question=%3Cb%3Egift+wrap").await;
    assert!(page.contains("gift wrap</textarea>") && !page.contains("<b>gift"));
    let faq =
        |question| [("action", "save_faq"), ("question", question), ("answer", "Yes, for free.")];
    let refused = owner.posts("answers", &faq("yo chha")).await;
    assert!(refused.contains("sets it apart") && refused.contains("Yes, for free.</textarea>"));
    owner.posts("answers", &faq("gift wrap")).await;
    assert!(rig.ask("7", "do you gift wrap?").await.contains("Yes, for free."));

    let referral = json!({"source": "ADS", "type": "OPEN_THREAD", "ad_id": "6045"});
    let from_ad = |customer| {
        rig.event(customer, "message", json!({"mid": customer, "text": "pp", "referral": referral}))
    };
    rig.post_events(&[from_ad("8")]).await;
    assert!(owner.reads("answers").await.contains("?post=6045"));
    owner
        .posts("answers", &[("action", "tie"), ("post", "6045"), ("product", "down jacket")])
        .await;
    assert!(!owner.reads("answers").await.contains("?post=6045"));
    rig.post_events(&[from_ad("9")]).await;
    assert!(rig.screen(PAGE, "9", 1).await.summary()[0].contains("Rs. 5,400"));
}

#[tokio::test]
async fn only_the_sheet_that_was_looked_over_is_applied() {
    let (rig, owner) = shop().await;
    assert!(owner.uploads("name,price\nMug,free\n").await.contains("row 2: price"));
    owner.uploads("name,price\nDhaka Topi,1\n").await;
    let looked_over = field(&owner.reads("catalogue/sheet").await, "hash");
    owner.uploads("name,price\nDhaka Topi,2\n").await;
    assert!(
        owner.posts("catalogue/sheet/apply", &[("hash", &looked_over)]).await.contains("replaced")
    );
    let waiting = field(&owner.reads("catalogue/sheet").await, "hash");
    owner.posts("catalogue/sheet/discard", &[("hash", &waiting)]).await;
    assert!(owner.reads("catalogue/sheet").await.contains("Upload a new sheet"));
    assert!(rig.ask("7", "Dhaka Topi price?").await.contains("Rs. 650"));
    assert_eq!(owner.reads("catalogue/sheet/download").await, kramik_shop::sample::PRODUCTS_CSV);
}

#[tokio::test]
async fn a_columns_role_is_seen_before_it_is_applied_and_is_then_remembered() {
    let (mut rig, owner) = shop().await;
    let sheet = |price| format!("Item,Rate,Tihar offer\nDhaka Topi,{price},10%\n");
    let refused = owner.uploads(&sheet(1000)).await;
    assert!(refused.contains("Choose what this is") && !refused.contains("Apply this sheet"));
    let hash = field(&refused, "hash");
    let form =
        |shown| [("hash", &*hash), ("role:Tihar offer", "discount"), ("shown:Tihar offer", shown)];
    assert!(owner.posts("catalogue/sheet/columns", &form("")).await.contains("Rs. 900"));
    assert!(owner.posts("catalogue/sheet/apply", &form("")).await.contains("Not applied yet"));
    assert!(rig.ask("7", "Dhaka Topi price?").await.contains("Rs. 650"));
    assert!(owner.posts("catalogue/sheet/apply", &form("discount")).await.contains("now sells"));
    rig.restart().await;
    assert!(rig.ask("8", "Dhaka Topi price?").await.contains("Rs. 900"));

    let owner = Owner::at(&rig.url("")).await;
    owner.applies(&sheet(2000)).await;
    assert!(rig.ask("9", "Dhaka Topi price?").await.contains("Rs. 1,800"));
    owner.posts("catalogue/sheet/review", &[]).await;
    let hash = field(&owner.reads("catalogue/sheet").await, "hash");
    let ignored =
        [("hash", &*hash), ("role:Tihar offer", "ignore"), ("shown:Tihar offer", "ignore")];
    owner.posts("catalogue/sheet/apply", &ignored).await;
    assert!(!rig.ask("10", "Dhaka Topi price?").await.contains("1,800"));
}

#[tokio::test]
async fn the_config_says_what_a_column_is() {
    let rig = Rig::start("instant", &format!("{SHOP}[shop.columns]\nVAT = 'surcharge'\n")).await;
    Owner::at(&rig.url("")).await.applies("name,price,vat\nDhaka Topi,1000,13%\n").await;
    assert!(rig.ask("7", "Dhaka Topi price?").await.contains("Rs. 1,130"));
}

#[tokio::test]
async fn the_list_is_searched_and_paged() {
    let (_rig, owner) = shop().await;
    let rows = |page: String| page.matches("<details").count();
    assert_eq!(rows(owner.reads("catalogue?q=HOOD+m").await), 2);
    assert_eq!(rows(owner.reads("catalogue?show=sold-out").await), 1);
    let sheet: String = (0..130).map(|number| format!("<i>टोपी {number},500\n")).collect();
    owner.applies(&format!("name,price\n{sheet}")).await;
    assert!(!owner.reads("catalogue").await.contains("<i>"));
    assert_eq!(rows(owner.reads("catalogue?q=टोपी").await), 60);
    assert_eq!(rows(owner.reads("catalogue?page=999").await), 10);
}

#[tokio::test]
async fn a_failed_photo_shows_its_reason_until_it_is_put_right() {
    let (rig, owner) = shop().await;
    let file = rig.folder.path().join("topi-dhaka.png");
    std::fs::remove_file(&file).unwrap();
    rig.server().upload_photos().await;
    let page = owner.reads("catalogue/photos").await;
    assert!(page.contains("1 of 9 photos") && page.contains("no such file"), "{page}");
    assert!(!page.contains(rig.folder.path().to_str().unwrap()));
    std::fs::write(file, PICTURE).unwrap();
    owner.posts("catalogue/photos", &[]).await;
    let ready = async || owner.reads("catalogue/photos").await.matches(">Ready<").count();
    eventually(async || (ready().await == 9).then_some(())).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn on_a_phone_a_size_is_sold_out_in_two_taps_and_a_sheet_is_uploaded() {
    let (rig, _) = shop().await;
    browser::run("catalogue.cjs", &[("KRAMIK_URL", &rig.url("")), ("KRAMIK_KEY", API_KEY)]).await;
    assert!(rig.ask("7", "Is the black hoodie in stock in M?").await.contains("sold out"));
    assert!(rig.ask("8", "Dhaka Topi price?").await.contains("Rs. 725"));
}
