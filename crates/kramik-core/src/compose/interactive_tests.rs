use super::*;
use crate::Channel;
use crate::compose::compose;
use crate::reply::ReplyPart;

fn source() -> MediaSource {
    MediaSource::Url("https://shop.example/a.jpg".into())
}

fn options(titles: &[&str], payload_length: usize) -> ReplyPart {
    let option = |(index, title): (usize, &&str)| QuickReply {
        title: (*title).into(),
        payload: format!("{index:payload_length$}"),
    };
    ReplyPart::QuickReplies(titles.iter().enumerate().map(option).collect())
}

fn link(title: &str) -> Button {
    Button { title: title.into(), action: ButtonAction::Url("https://shop.example".into()) }
}

fn tap(title: &str, payload: &str) -> Button {
    Button { title: title.into(), action: ButtonAction::Payload(payload.into()) }
}

fn cards(image: Option<MediaSource>, button: impl Fn(&str) -> Vec<Button>) -> ReplyPart {
    let card = |title: &str| Card {
        is_photo: false,
        title: title.into(),
        subtitle: Some("Rs. 900".into()),
        image: image.clone(),
        buttons: button(title),
    };
    ReplyPart::Cards(vec![card("Topi"), card("Kurta")])
}

fn outline(parts: &[ReplyPart]) -> Vec<String> {
    let titles =
        |choices: &[Choice]| choices.iter().map(|one| &*one.title).collect::<Vec<_>>().join(",");
    let describe = |content| match content {
        Content::Text(text) => text,
        Content::Media { caption, .. } => format!("[photo]{}", caption.unwrap_or_default()),
        Content::Interactive { header, text, action } => {
            let action = match action {
                Action::Buttons(choices) => format!("buttons {}", titles(&choices)),
                Action::List(choices) => format!("list {}", titles(&choices)),
                Action::Link(link) => format!("link {}", link.title),
                Action::Carousel(slides) => format!("carousel of {}", slides.len()),
            };
            format!("{}{text}<{action}>", if header.is_some() { "[photo]" } else { "" })
        }
        other => panic!("WhatsApp cannot show {other:?}"),
    };
    let messages = compose(parts, Layout::Auto, Channel::WhatsApp.spec()).unwrap();
    assert!(messages.iter().all(|message| message.quick_replies.is_empty()));
    messages.into_iter().map(|message| describe(message.content)).collect()
}

#[test]
fn quick_replies_become_buttons_then_a_list_then_words() {
    let asking =
        |options| outline(&[ReplyPart::image(source()), ReplyPart::text("Size?"), options]);
    assert_eq!(asking(options(&["S", "M", "L"], 256)), ["[photo]Size?<buttons S,M,L>"]);
    assert_eq!(asking(options(&["S", "M", "L", "XL"], 200)), ["[photo]", "Size?<list S,M,L,XL>"]);
    assert_eq!(asking(options(&["S", "S"], 1)), ["[photo]", "Size?<list S,S>"]);
    assert_eq!(asking(options(&["S", "M"], 257)), ["[photo]Size?\n\n• S\n• M"]);
    assert_eq!(asking(options(&["S"; 11], 1)), [format!("[photo]Size?\n{}", "\n• S".repeat(11))]);
}

#[test]
fn options_with_no_text_above_them_bring_their_own() {
    let parts = [ReplyPart::image(source()), options(&["Yes", "No"], 1)];
    assert_eq!(outline(&parts), ["[photo]• Yes\n• No<buttons Yes,No>"]);
}

#[test]
fn only_the_end_of_a_long_text_stands_above_the_buttons() {
    let long = format!("{}\n\nWhich?", "a".repeat(1020));
    let parts = [ReplyPart::text(long), options(&["S"], 1)];
    assert_eq!(outline(&parts), ["a".repeat(1020).as_str(), "Which?<buttons S>"]);
}

#[test]
fn one_link_is_a_button_and_links_beside_others_are_written_out() {
    let with = |buttons| outline(&[ReplyPart::Buttons { text: Some("Pay".into()), buttons }]);
    assert_eq!(with(vec![link("Open")]), ["Pay<link Open>"]);
    assert_eq!(
        with(vec![link("Open"), tap("Later", "later")]),
        ["Pay\n\nOpen: https://shop.example<buttons Later>"]
    );
}

#[test]
fn cards_take_the_fewest_messages_that_keep_their_pictures() {
    let after_text = |cards| outline(&[ReplyPart::text("We have:"), cards]);
    assert_eq!(
        after_text(cards(Some(source()), |_| vec![link("See")])),
        ["We have:<carousel of 2>"]
    );
    assert_eq!(after_text(cards(None, |id| vec![tap("Buy", id)])), ["We have:<list Topi,Kurta>"]);
    assert_eq!(
        after_text(cards(None, |_| Vec::new())),
        ["We have:\n\nTopi\nRs. 900\n\nKurta\nRs. 900"]
    );
    assert_eq!(
        after_text(cards(Some(source()), |id| vec![tap("Buy", id)])),
        ["We have:", "[photo]Topi\nRs. 900<buttons Buy>", "[photo]Kurta\nRs. 900<buttons Buy>"]
    );
}
