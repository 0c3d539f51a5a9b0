//! What is left of a reply when some of its pictures cannot be sent.

use kramik_core::Channel;
use kramik_core::account::Policy;
use kramik_core::compose::{Layout, compose};
use kramik_core::event::{Remedy, Signal};
use kramik_core::lane::{Input, PartState, Visibility};
use kramik_core::message::{Content, MediaHandle, MediaNeed, Outgoing};
use kramik_core::reply::{Button, ButtonAction, Card, MediaSource, ReplyPart};
use kramik_core::send::{Failure, SendError};

use crate::rig::{Rig, outgoing};

fn url(name: &str) -> MediaSource {
    MediaSource::Url(format!("https://shop.invalid/{name}"))
}

fn photo(name: &str) -> ReplyPart {
    ReplyPart::image(url(name))
}

fn cards(pictures: &[&str], action: Option<ButtonAction>) -> ReplyPart {
    let card = |name: &&str| Card {
        is_photo: false,
        title: format!("title-{name}"),
        subtitle: None,
        image: Some(url(name)),
        buttons: action
            .iter()
            .map(|it| Button { title: "Buy".into(), action: it.clone() })
            .collect(),
    };
    ReplyPart::Cards(pictures.iter().map(card).collect())
}

fn queue(rig: &mut Rig, parts: &[ReplyPart], layout: Layout) {
    let messages = compose(parts, layout, &rig.account.spec).unwrap();
    rig.tell(Input::Enqueue(Outgoing { messages, ..outgoing("reply", &[]) }));
}

/// Sends the reply, in which no picture whose name holds `bad` can be prepared.
fn play(channel: Channel, parts: &[ReplyPart], layout: Layout) -> Rig {
    let mut rig = Rig::new(channel, Policy::default());
    rig.held_jobs = Some(Vec::new());
    queue(&mut rig, parts, layout);
    let prepare = |need: &MediaNeed| match format!("{need:?}").contains("bad") {
        true => Err(SendError::Refused(Failure::new("404"))),
        false => Ok(MediaHandle::Id("id".into())),
    };
    let mut delivered = 0;
    loop {
        if let Some(job) = rig.held_jobs.as_mut().unwrap().pop() {
            let outcome = SendError::gather(job.needs.iter().map(prepare).collect());
            rig.tell(Input::MediaPrepared { seq: job.seq, outcome });
        } else if delivered < rig.sent.len() {
            delivered += 1;
            rig.deliver();
        } else {
            return rig;
        }
    }
}

fn pictures_sent(rig: &Rig) -> Vec<MediaSource> {
    rig.sent.iter().flat_map(|part| part.message.media_needs()).map(|it| it.media.source).collect()
}

fn was_sent(rig: &Rig, words: &str) -> bool {
    rig.sent.iter().any(|part| format!("{:?}", part.message).contains(words))
}

const CHANNELS: [Channel; 4] =
    [Channel::Messenger, Channel::Instagram, Channel::WhatsApp, Channel::Website];

#[test]
fn cards_of_every_shape_go_without_their_bad_pictures() {
    let link = ButtonAction::Url("https://shop.invalid".into());
    for channel in CHANNELS {
        for action in [None, Some(ButtonAction::Payload("buy".into())), Some(link.clone())] {
            for names in [&["a", "bad", "c"][..], &["bad1", "bad2"], &["bad"]] {
                let rig = play(channel, &[cards(names, action.clone())], Layout::Auto);
                let good = names.iter().filter(|name| !name.contains("bad")).map(|it| url(it));
                assert_eq!(pictures_sent(&rig), good.collect::<Vec<_>>(), "{channel:?}");
                assert!(names.iter().all(|name| was_sent(&rig, &format!("title-{name}"))));
                assert!(!rig.lane.lost_its_media(&rig.last().reply));
            }
        }
    }
}

#[test]
fn the_good_photos_and_their_words_go_wherever_the_bad_one_stands() {
    for (channel, layout) in
        CHANNELS.into_iter().flat_map(|it| [(it, Layout::Auto), (it, Layout::AsIs)])
    {
        for place in 0..3 {
            let mut parts = vec![photo("a"), photo("b"), ReplyPart::text("Rs. 950")];
            parts.insert(place, photo("bad"));
            let rig = play(channel, &parts, layout);
            assert_eq!(pictures_sent(&rig), [url("a"), url("b")], "{channel:?}");
            assert!(was_sent(&rig, "Rs. 950") && !rig.lane.lost_its_media(&rig.last().reply));
        }
    }
}

#[test]
fn words_do_not_go_when_all_of_their_photos_are_lost() {
    let words = ReplyPart::text("This one");
    for channel in CHANNELS {
        for layout in [Layout::Auto, Layout::AsIs, Layout::Card] {
            let all_bad = play(channel, &[photo("bad1"), photo("bad2"), words.clone()], layout);
            assert!(all_bad.sent.is_empty(), "{channel:?} {layout:?}");
            assert!(all_bad.lane.lost_its_media(&all_bad.part(0).reply));
            let parts = [photo("a"), ReplyPart::text("That one"), photo("bad"), words.clone()];
            assert!(!was_sent(&play(channel, &parts, layout), "This one"));
        }
    }
}

#[test]
fn a_reply_that_went_without_its_last_photo_has_not_failed() {
    let rig = play(Channel::WhatsApp, &[photo("a"), photo("bad")], Layout::Auto);
    let written = kramik_core::lane::MessageTimes { stamp: rig.now, received_at: rig.now };
    assert_eq!(rig.lane.visibility(&rig.last().reply, written), Some(Visibility::Seen));
}

#[test]
fn a_card_whose_picture_whatsapp_fails_twice_goes_as_words() {
    let mut rig = Rig::new(Channel::WhatsApp, Policy::default());
    queue(&mut rig, &[cards(&["a"], None)], Layout::Auto);
    for _ in 0..2 {
        let (message_id, remedy) = (rig.id(), Some(Remedy::UploadAgain));
        rig.accept();
        rig.tell(Input::Signal(Signal::Failed {
            message_id,
            code: 131053,
            reason: "".into(),
            remedy,
        }));
    }
    assert_eq!(rig.last().message.content, Content::Text("title-a".into()));
}

#[test]
fn any_refusal_of_an_album_unfolds_it_and_is_remembered_if_that_helped() {
    let failure = Failure { code: Some(100), ..Failure::new("a url is required") };
    for refusals in [
        vec![SendError::Refused(failure.clone())],
        vec![SendError::MediaRefused(failure.clone()); 2],
    ] {
        let mut rig = Rig::messenger();
        rig.reply(&["[a,b]", "Which one?"]);
        let mut expected = vec!["[a,b]"; refusals.len()];
        refusals.into_iter().for_each(|refusal| rig.answer_with(refusal));
        (0..2).for_each(|_| rig.deliver());
        expected.extend(["[a]", "[b]", "Which one?"]);
        rig.assert_sent(&expected);
        assert_eq!(rig.account.spec.images_per_message, 1);
    }

    let mut rig = Rig::messenger();
    rig.reply(&["[a,b]", "Which one?"]);
    (0..3).for_each(|_| rig.answer_with(SendError::Refused(failure.clone())));
    assert!(matches!(rig.part(2).state, PartState::Cancelled(_)));
    assert!(rig.account.spec.images_per_message > 1);
}
