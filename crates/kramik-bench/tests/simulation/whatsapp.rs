//! What goes wrong on WhatsApp, where a 200 says little and failures come afterwards.

use std::time::Duration;

use kramik_bench::{Gallery, Reply, Scene, World, in_parallel, photo};
use kramik_core::Channel;
use kramik_core::compose::Layout;
use kramik_core::lane::{Notice, PartState};
use kramik_core::reply::{Media, MediaKind, MediaSource, ReplyPart, Template};
use kramik_sim::{Profile, Span};

use crate::{AT_ONCE, HOUR, ms, texts, world_of, world_with_bot};

const DAY: Duration = Duration::from_hours(24);

fn whatsapp(profile: &str) -> Scene {
    Scene::named(Channel::WhatsApp, profile, 1)
}

fn as_is<const N: usize>(parts: [ReplyPart; N]) -> Reply {
    Reply { layout: Layout::AsIs, ..Reply::of(parts) }
}

fn answer(world: &mut World, reply: Reply) {
    world.customer_writes(AT_ONCE, 0, reply);
    assert!(world.run_until_idle(HOUR));
}

fn failure_codes(world: &World) -> Vec<Option<i64>> {
    let code = |part: &kramik_core::lane::Part| match &part.state {
        PartState::Failed(failure) => Some(failure.code),
        _ => None,
    };
    world.parts(0).filter_map(code).collect()
}

#[test]
fn three_photos_and_a_text_reach_a_thousand_customers_in_order() {
    in_parallel(&[Gallery::Kramik, Gallery::KramikAsIs], |strategy| {
        let figures = strategy.measure(&whatsapp("whatsapp"), 1000);
        let counts = (figures.customers, figures.out_of_order, figures.incomplete);
        assert_eq!(counts, (1000, 0, 0), "{strategy:?}");
    });
    let naive = Gallery::MediaId.measure(&whatsapp("whatsapp"), 1000);
    assert!(naive.out_of_order > 200 && naive.incomplete == 0, "{naive:?}");
}

#[test]
fn three_images_that_would_change_places_do_not() {
    let mut world = world_of(&whatsapp("early-echo"));
    let names = ["one", "two", "three"];
    names.iter().for_each(|name| world.upload_ahead(name));
    world.customer_writes(AT_ONCE, 0, Reply::of(names.map(photo)));
    for (earlier, trip) in [900, 1500, 300].into_iter().enumerate() {
        let mut profile = whatsapp("early-echo").profile;
        profile.timings.image_by_id = Span(trip, trip);
        world.meta().set_profile(profile);
        while world.log().sends.len() == earlier {
            world.run_for(ms(10));
        }
    }
    world.run_until_idle(HOUR);
    assert_eq!(world.shown(0), ["[one]", "[two]", "[three]"]);
    let trips = world.screen(0).received().zip(&world.log().sends);
    let trips: Vec<_> =
        trips.map(|(bubble, sent)| (bubble.shown_at - sent.at.millis()) / 100).collect();
    assert_eq!(trips, [9, 15, 3]);
}

#[test]
fn words_wait_for_a_slow_video_or_become_its_caption() {
    let video = ReplyPart::Media(Media {
        kind: MediaKind::Video,
        source: MediaSource::Stored("video".into()),
    });
    let parts = [video, ReplyPart::text("Watch this first")];
    for trip in [8000, 40_000] {
        let mut scene = whatsapp("early-echo");
        (scene.profile.timings.accept, scene.profile.timings.image_by_id) =
            (Span(200, 200), Span(trip, trip));
        let mut world = world_of(&scene);
        answer(&mut world, as_is(parts.clone()));
        answer(&mut world, Reply::of(parts.clone()));
        assert_eq!(world.shown(0), ["[video]", "Watch this first", "[video] Watch this first"]);
    }
}

#[test]
fn an_id_that_fails_after_its_200_is_uploaded_again_and_keeps_its_place() {
    let mut world = world_of(&whatsapp("whatsapp"));
    world.upload_ahead("kurta");
    world.run_for(DAY * 31);
    answer(&mut world, as_is([photo("kurta"), ReplyPart::text("This one.")]));
    assert_eq!(world.shown(0), ["[kurta]", "This one."]);
    assert_eq!(world.meta().counters().uploads, 2);
}

#[test]
fn words_are_not_sent_about_a_picture_that_fails_twice() {
    let mut scene = whatsapp("whatsapp");
    scene.profile.attachment_lifetime_ms = 0;
    let mut world = world_of(&scene);
    answer(&mut world, as_is([photo("kurta"), ReplyPart::text("This one.")]));
    assert_eq!((world.shown(0).len(), failure_codes(&world)), (0, vec![Some(131053)]));
    assert_eq!(world.meta().counters().sends, 2);
}

#[test]
fn the_window_is_judged_when_a_message_leaves_and_a_template_needs_none() {
    let mut world = world_of(&whatsapp("async"));
    world.customer_writes(AT_ONCE, 0, Reply::default());
    world.run_for(DAY - ms(60_000));
    let until = (world.now() + ms(120_000)).millis();
    world.meta().throttle_until(World::ACCOUNT, until).unwrap();
    world.submit(0, &texts(["Queued in time"]));
    let template = Template {
        image: None,
        buttons: Vec::new(),
        name: World::TEMPLATE.into(),
        language: "en".into(),
        header: Vec::new(),
        body: Vec::new(),
    };
    world.submit(0, &Reply::of([ReplyPart::Template(template)]));
    world.run_until_idle(HOUR);
    assert_eq!(world.shown(0), ["Your order has left."]);
    assert_eq!(failure_codes(&world), [None], "Kramik refused it, and not Meta");
}

#[test]
fn a_failure_after_the_200_replaces_accepted_and_is_acted_on_once() {
    let mut scene = whatsapp("async");
    scene.profile.webhook_doubled_rate = 1.0;
    let mut world = world_of(&scene);
    world.submit(0, &texts(["To someone who never wrote"]));
    world.run_until_idle(HOUR);
    assert_eq!(failure_codes(&world), [Some(131047)]);
    let notices = world.log().notices.iter().map(|(_, notice)| notice);
    let outcomes =
        notices.filter(|notice| matches!(notice, Notice::Accepted(_) | Notice::Dropped(_)));
    assert!(matches!(outcomes.collect::<Vec<_>>()[..], [Notice::Accepted(_), Notice::Dropped(_)]));
}

#[test]
fn a_long_reply_keeps_inside_the_pair_limit_and_outlasts_a_stricter_one() {
    for (pair_burst, is_throttled) in [(45, false), (3, true)] {
        let scene = whatsapp("async");
        let mut world =
            world_of(&Scene { profile: Profile { pair_burst, ..scene.profile }, ..scene });
        let numbers: [String; 60] = std::array::from_fn(|number| number.to_string());
        world.customer_writes(ms(5000), 1, texts(["Not held up"]));
        world.customer_writes(AT_ONCE, 0, as_is(numbers.clone().map(ReplyPart::text)));
        world.run_for(ms(6000));
        assert_eq!(world.shown(1), ["Not held up"]);
        world.run_until_idle(HOUR);
        assert_eq!(world.shown(0), numbers);
        assert_eq!(world.meta().counters().throttled > 0, is_throttled);
    }
}

#[test]
fn typing_is_renewed_in_a_long_wait_by_the_customers_message_id() {
    let mut world = world_with_bot(&whatsapp("async"));
    world.customer_writes(
        AT_ONCE,
        0,
        Reply { thinking: ms(40_000), ..texts(["Sorry for the wait"]) },
    );
    world.run_for(ms(39_000));
    assert!(world.screen(0).typing);
    world.run_for(ms(3000));
    assert_eq!((world.screen(0).typing, world.meta().counters().refused), (false, 0));
}
