//! A customer's screenshot, from the webhook to the answer and the console.

use std::time::Duration;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use image::{Rgb, RgbImage, imageops};
use kramik_shop::sample;
use serde_json::json;

use crate::commands::kramik;
use crate::host::Host;
use crate::rig::*;
use crate::signed_in::{Visitor, between};
use crate::whatsapp::PHONE;

const VOICE: &[u8] = b"RIFF\x24\0\0\0WAVEfmt \x10\0\0\0";
const CHAT: &str = "/shops/himal/inbox/1";

/// A dark phone screen with the photo in it.
pub fn screenshot(photo: &RgbImage, top: i64) -> Vec<u8> {
    let (mut screen, mut file) = (RgbImage::from_pixel(540, 1100, Rgb([12; 3])), Vec::new());
    let shown = imageops::thumbnail(photo, 480, 480 * photo.height() / photo.width());
    imageops::replace(&mut screen, &shown, 30, top);
    image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, 70)
        .encode_image(&screen)
        .unwrap();
    file
}

pub fn of_topi() -> Vec<u8> {
    let photo = sample::PHOTOS.iter().find(|(name, _)| name.contains("topi")).unwrap().1;
    screenshot(&image::load_from_memory(photo).unwrap().into_rgb8(), 200)
}

/// A patchwork that the shop has no photo of.
fn of_other_goods(top: i64) -> Vec<u8> {
    let (mut rng, mut photo) =
        (fastrand::Rng::with_seed(1), RgbImage::from_pixel(480, 480, Rgb([200; 3])));
    for _ in 0..150 {
        let patch = RgbImage::from_pixel(
            rng.u32(10..60),
            rng.u32(10..60),
            Rgb([(); 3].map(|()| rng.u8(60..))),
        );
        imageops::replace(&mut photo, &patch, rng.i64(0..450), rng.i64(0..450));
    }
    screenshot(&photo, top)
}

async fn metas_files() -> Host {
    let (topi, other, other_again) = (of_topi(), of_other_goods(200), of_other_goods(420));
    Host::start(move |visit| match visit.path.split('?').next().unwrap() {
        "/topi" => topi.clone().into_response(),
        "/other" => other.clone().into_response(),
        "/other-again" => other_again.clone().into_response(),
        "/cut" => topi[..300].to_vec().into_response(),
        "/voice" => VOICE.into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    })
    .await
}

async fn indexed(settings: &str) -> Rig {
    let rig = Rig::start("instant", settings).await;
    let store = rig.server().engine().store();
    let photos = rig.server().engine().registry().shop("himal").unwrap().product_photos().len();
    eventually(async || {
        (store.fingerprints("himal", false).await.unwrap().len() == photos).then_some(())
    })
    .await;
    rig
}

/// Sends a picture with its question, and returns the answer.
async fn ask_about(rig: &Rig, customer: &str, url: &str) -> String {
    let before = rig.meta.screen(PAGE, customer).received().count();
    let message = json!({"mid": format!("{customer} {url}"), "text": "yo kati?", "attachments": [{"type": "image", "payload": {"url": url}}]});
    rig.post_events(&[rig.event(customer, "message", message)]).await;
    rig.screen(PAGE, customer, before + 1).await.summary().pop().unwrap()
}

#[tokio::test]
async fn a_screenshot_and_its_question_get_one_answer_on_every_channel_in_either_order() {
    let (rig, files) =
        (indexed(&format!("{WHATSAPP}{SHOP}{LOCAL_MEDIA}")).await, metas_files().await);
    let (url, topi) = (format!("{}/topi", files.url), of_topi());
    let mut chats = Vec::new();
    for account in [PAGE, INSTAGRAM_LOGIN, NUMBER] {
        for (number, steps) in
            ["picture question", "question picture", "picture"].iter().enumerate()
        {
            let customer = format!("{PHONE}{number}");
            let act = |step| {
                rig.meta.with_model(|model, now| match (step, account) {
                    ("question", _) => model.customer_says(now, account, &customer, "yo kati?"),
                    (_, NUMBER) => {
                        model.customer_sends_picture(now, account, &customer, topi.clone().into())
                    }
                    _ => model.customer_sends_image(now, account, &customer, &url),
                })
            };
            steps.split(' ').for_each(|step| drop(act(step).unwrap()));
            chats.push((account, customer));
        }
    }
    for (account, customer) in &chats {
        rig.screen(account, customer, 1).await;
        rig.meta.customer_says(account, customer, "Denim Jacket price?").unwrap();
        let answers = rig.screen(account, customer, 2).await.summary();
        assert!(
            answers[0].contains("Dhaka Topi") && answers[0].contains("Rs."),
            "{account}: {answers:?}"
        );
        assert!(answers[1].contains("Denim Jacket"), "{account}: {answers:?}");
    }
    assert_eq!(files.visits().len(), 6, "each picture is fetched once");
}

#[tokio::test]
async fn a_broken_or_guarded_picture_gets_the_plain_question() {
    let (files, mut rig) = (metas_files().await, indexed(&format!("{SHOP}{LOCAL_MEDIA}")).await);
    for path in ["cut", "gone", "voice"] {
        assert!(ask_about(&rig, "7", &format!("{}/{path}", files.url)).await.contains("bhetina"));
    }
    rig.extra = SHOP.into();
    rig.restart().await;
    assert!(ask_about(&rig, "7", &format!("{}/topi", files.url)).await.contains("bhetina"));
    assert!(files.visits().iter().all(|visit| visit.path != "/topi"));
}

#[tokio::test]
async fn one_customers_pictures_are_rate_limited_and_anothers_are_not() {
    let (files, rig) = (metas_files().await, indexed(&format!("{SHOP}{LOCAL_MEDIA}")).await);
    for number in 0..40 {
        ask_about(&rig, "7", &format!("{}/cut?{number}", files.url)).await;
    }
    assert!((20..40).contains(&files.visits().len()), "{}", files.visits().len());
    assert!(ask_about(&rig, "8", &format!("{}/topi", files.url)).await.contains("Dhaka Topi"));
}

#[tokio::test]
async fn the_owner_ties_an_unmatched_picture_and_erasure_takes_it_away() {
    let (files, alerts) = (metas_files().await, Host::start(|_| ()).await);
    let rig = indexed(&format!("{SHOP}alerts.webhook = '{}'\n{LOCAL_MEDIA}", alerts.url)).await;
    let at = |path| format!("{}/{path}", files.url);
    assert!(!ask_about(&rig, "7", &at("other")).await.contains("Rs."));
    let alert = alerts.wait_for(|visits| !visits.is_empty()).await[0].json();
    assert!(alert["text"].as_str().unwrap().contains("picture that matches no product"), "{alert}");

    let owner = Visitor::with_key(&rig, API_KEY).await;
    let page = owner.page(CHAT).await;
    let picture = between(&page, r#"<img class="sent" src=""#, "\"").unwrap();
    assert_eq!(owner.get(picture).await.bytes().await.unwrap(), of_other_goods(200));
    assert!(
        owner.page(&format!("{picture}/tie?q=denim")).await.contains(r#"value="denim-jacket""#)
    );
    for _double_tap in 0..2 {
        assert_eq!(
            owner.post(&format!("{picture}/tie"), &[("product", "denim-jacket")]).await.status(),
            303
        );
    }
    assert!(!owner.page(CHAT).await.contains("Tie to a product"));
    assert_eq!(
        owner.page("/shops/himal/answers").await.matches(r#"<img class="thumb""#).count(),
        1
    );
    let answer = ask_about(&rig, "8", &at("other-again")).await;
    assert!(answer.contains("Denim Jacket") && answer.contains("Rs."), "{answer}");

    owner.post(&format!("{CHAT}/erase"), &[]).await;
    assert_eq!(owner.get(picture).await.status(), 404);
    assert!(!ask_about(&rig, "9", &at("other-again")).await.contains("Rs."));
}

#[tokio::test]
async fn a_voice_note_plays_from_its_copy_until_it_is_unsent_or_too_old() {
    let (files, rig) =
        (metas_files().await, Rig::start("instant", &format!("{SHOP}{LOCAL_MEDIA}")).await);
    let note = |id| {
        let attachment =
            json!({"type": "audio", "payload": {"url": format!("{}/voice?{id}", files.url)}});
        rig.event("7", "message", json!({"mid": id, "attachments": [attachment]}))
    };
    rig.post_events(&[note("a"), note("b")]).await;
    let (store, chat) = (rig.server().engine().store(), kramik_core::ConversationId(1));
    let copies = async || {
        store.customer_files(chat, (0, 99)).await.unwrap().iter().filter(|it| it.is_copied).count()
    };
    eventually(async || (copies().await == 2).then_some(())).await;

    let owner = Visitor::with_key(&rig, API_KEY).await;
    let page = owner.page(CHAT).await;
    let address = rig.url(between(&page, r#"<audio src=""#, "\"").unwrap());
    let played = http()
        .get(address)
        .header("cookie", &owner.cookie)
        .header("range", "bytes=0-3")
        .send()
        .await
        .unwrap();
    assert_eq!(
        (played.status().as_u16(), played.headers()["content-type"].to_str().unwrap()),
        (206, "audio/x-wav")
    );
    assert_eq!((&played.bytes().await.unwrap()[..], files.visits().len()), (&b"RIFF"[..], 2));

    rig.post_events(&[rig.event("7", "message", json!({"mid": "a", "is_deleted": true}))]).await;
    assert_eq!(copies().await, 1);
    store.forget_before(rig.clock.now() + Duration::from_secs(1)).await.unwrap();
    assert_eq!(copies().await, 0);
}

#[tokio::test]
async fn a_photo_is_fingerprinted_once_and_forgotten_when_it_leaves_the_sheet() {
    let mut rig = indexed(SHOP).await;
    let stamp =
        async |rig: &Rig| rig.server().engine().store().fingerprints_stamp("himal").await.unwrap();
    let (_, last) = stamp(&rig).await;
    let kept = sample::PHOTOS.iter().find(|(name, _)| name.contains("topi")).unwrap().0;
    std::fs::write(
        rig.folder.path().join("products.csv"),
        format!("name,price,images\nTopi,450,{kept}\n"),
    )
    .unwrap();
    rig.restart().await;
    let (_, only) = eventually(async || Some(stamp(&rig).await).filter(|it| it.0 == 1)).await;
    assert!(only <= last, "it was stored anew");
}

#[test]
fn ask_tries_a_picture_with_no_server() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str], input| kramik(folder.path(), arguments, input);
    run(&["init"], "");
    std::fs::write(folder.path().join("topi.jpg"), of_topi()).unwrap();
    assert!(run(&["ask", "--picture", "topi.jpg"], "").stdout.contains("Dhaka Topi ko price"));
    let asked = run(&["ask", "--picture", "topi.jpg", "--json"], "is it in stock?\n").stdout;
    assert!(asked.contains(r#""intents":["availability"],"product":"Dhaka Topi""#), "{asked}");
    assert!(
        run(&["ask", "--picture", "kramik.toml"], "")
            .stderr
            .contains("kramik.toml: it is not a JPEG")
    );
}
