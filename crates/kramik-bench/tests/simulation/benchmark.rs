//! Photo then caption: the published claims.

use std::time::Duration;

use kramik_bench::{Reply, Scene, Strategy, in_parallel};
use kramik_core::Channel::{Instagram, Messenger};
use kramik_core::reply::ReplyPart;

use crate::{messenger, world_of};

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

#[test]
fn one_card_takes_little_over_a_fifth_of_the_sleep_recipes_time() {
    let [card, sleep] =
        [Strategy::KramikCard, Strategy::Sleep].map(|it| it.measure(&messenger("async"), 1000));
    assert_eq!((card.out_of_order, card.incomplete), (0, 0));
    assert!(card.last_median_ms.unwrap() * 100 <= sleep.last_median_ms.unwrap() * 22);
}

#[test]
fn a_batch_of_order_updates_does_not_slow_live_replies() {
    const BATCH: usize = 500;
    let waits = |updates: usize, live_gap: Duration| {
        let (mut world, words) =
            (world_of(&messenger("async")), |text| Reply::of([ReplyPart::text(text)]));
        (0..BATCH).for_each(|it| {
            world.customer_writes(Duration::from_secs(it as u64), it, words("Thanks"))
        });
        world.run_for(Duration::from_hours(1));
        (0..updates).for_each(|it| world.submit(it, &words("Your order has left")));
        (0..50)
            .for_each(|it| world.customer_writes(live_gap * it, BATCH + it as usize, words("Yes")));
        let began = world.now().millis();
        world.run_until_idle(Duration::from_hours(1));
        let last = |customer| world.screen(customer).bubbles.last().unwrap().shown_at;
        assert!((0..updates).all(|it| (began..began + 25_000).contains(&last(it))));
        let mut waits: Vec<_> =
            (BATCH..BATCH + 50).map(|it| last(it) - world.screen(it).bubbles[0].shown_at).collect();
        waits.sort_unstable();
        [waits[25], waits[47]]
    };
    for live_gap in [500, 200].map(Duration::from_millis) {
        let (usual, beside_batch) = (waits(0, live_gap), waits(BATCH, live_gap));
        println!("median and p95 in ms: {usual:?} alone, {beside_batch:?} beside the batch");
        assert!(usual.iter().zip(beside_batch).all(|(usual, beside)| beside * 10 <= usual * 12));
    }
}
