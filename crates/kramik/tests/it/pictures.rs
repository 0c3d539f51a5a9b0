//! One broken photo does not cost the answer.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use kramik_sim::Screen;
use serde_json::json;

use crate::host::Host;
use crate::rig::*;

/// Asks what the shop has, and waits for the list. It must name the hoodie and the topi.
async fn browse(rig: &Rig, account: &str) -> Screen {
    rig.meta.customer_says(account, "9779800000001", "k k cha?").unwrap();
    let is_listed = |screen: &Screen| {
        ["Fleece Hoodie", "Dhaka Topi"].iter().all(|name| screen.summary().concat().contains(name))
    };
    in_time(rig.meta.wait_for(account, "9779800000001", is_listed)).await
}

fn pictures(screen: &Screen) -> usize {
    let on_cards = screen.received().flat_map(|it| &it.cards).filter(|it| it.image_url.is_some());
    on_cards.count() + screen.received().map(|it| it.images.len()).sum::<usize>()
}

#[tokio::test]
async fn a_list_goes_without_the_pictures_that_are_broken() {
    let mut rig = Rig::start("instant", &format!("{WHATSAPP}{SHOP}")).await;
    rig.stop_server().await;
    let sheet = "name,price,images\nFleece Hoodie,2200,broken.jpg\nDhaka Topi,450,good.jpg\n";
    for (name, bytes) in
        [("products.csv", sheet.as_bytes()), ("broken.jpg", &PICTURE[..200]), ("good.jpg", PICTURE)]
    {
        std::fs::write(rig.folder.path().join(name), bytes).unwrap();
    }
    rig.start_server().await;
    for account in [PAGE, INSTAGRAM_LOGIN, NUMBER] {
        assert_eq!(pictures(&browse(&rig, account).await), 1, "{account}");
    }
}

#[tokio::test]
async fn a_list_of_local_photos_goes_without_them_when_there_is_no_public_url() {
    let mut rig = Rig::with_shop().await;
    rig.has_public_url = false;
    rig.restart().await;
    for account in [PAGE, INSTAGRAM_LOGIN] {
        assert_eq!(pictures(&browse(&rig, account).await), 0, "{account}");
    }
}

#[tokio::test]
async fn good_photos_go_by_link_if_need_be_and_the_status_names_the_bad_one() {
    let rig = Rig::start("instant+refused-uploads", LOCAL_MEDIA).await;
    let host = Host::start(|visit| match visit.path.as_str() {
        "/gone" => StatusCode::NOT_FOUND.into_response(),
        _ => PICTURE.into_response(),
    })
    .await;
    let at = |path| image(&format!("{}/{path}", host.url));
    let id = rig.reply("7", json!([at("front"), at("gone"), at("back"), text("Rs. 950")])).await;
    let screen = rig.screen(PAGE, "7", 2).await;
    assert_eq!((pictures(&screen), screen.summary()[1].as_str()), (2, "Rs. 950"));
    let reason = rig.status(&id).await["messages"][0]["reason"].to_string();
    assert!(reason.contains("/gone") && reason.contains("404"), "{reason}");
}
