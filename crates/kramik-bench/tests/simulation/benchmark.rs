//! Photo then caption: the published claims.

use kramik_bench::{Scene, Strategy, in_parallel};
use kramik_core::Channel::{Instagram, Messenger};

use crate::messenger;

#[test]
fn no_caption_of_a_thousand_overtakes_its_photo() {
    let scenes = [
        (Messenger, "async"),
        (Messenger, "blocking"),
        (Messenger, "slow"),
        (Messenger, "late-pictures"),
        (Instagram, "late-pictures"),
        (Messenger, "late-pictures+watermark-only"),
        (Messenger, "late-pictures+early-echo"),
        (Messenger, "no-signals"),
    ];
    in_parallel(&scenes, |&(channel, profile)| {
        let figures = Strategy::Kramik.measure(&Scene::named(channel, profile, 1), 1000);
        let counts = (figures.customers, figures.out_of_order, figures.incomplete);
        assert_eq!(counts, (1000, 0, 0), "{channel:?} on {profile}");
    });
}

#[test]
fn both_are_on_screen_in_two_fifths_of_the_sleep_recipes_time() {
    let [kramik, sleep] = [Strategy::Kramik, Strategy::Sleep]
        .map(|strategy| strategy.measure(&messenger("async"), 1000).last_median_ms.unwrap());
    assert!(kramik * 100 <= sleep * 40, "{kramik} ms against {sleep} ms");
}

#[test]
fn disorder_is_counted_where_no_signal_reveals_a_late_picture() {
    let scene = Scene::named(Instagram, "late-pictures+early-echo", 1);
    assert!(Strategy::Kramik.measure(&scene, 100).out_of_order > 0);
}

#[test]
fn a_card_whose_image_loads_after_it_counts_as_out_of_order() {
    let figures = Strategy::Card.measure(&messenger("late-card-images"), 20);
    assert_eq!(figures.out_of_order, 20);
    assert!(figures.last_median_ms > Some(1300));
}
