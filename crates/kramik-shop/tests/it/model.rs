//! What a language model is shown, and what comes of its answers.

use kramik_core::event::CustomerMessage;
use kramik_shop::model::{Consultation, RejectedAnswer};
use kramik_shop::{AnsweredBy, Effect, Turn};
use serde_json::{Value, json};

use crate::chat::*;

const SHEET: &str = "name,price,colour,size,stock,warranty,description\n\
    Trail Jacket,3000,Black,M,9,Six months,Keeps out a light drizzle. Two inner pockets.\n\
    Trail Jacket,3000,Black,L,9,Six months,\n\
    Trail Jacket,3200,Red,M,9,One year,\n\
    Steel Flask,900,,,9,Two years,Stays hot till evening. It was Rs. 700 before.\n";
const SETTINGS: &str = "info.returns = 'Bring it back within a week.'\n\
    faqs = [{ questions = ['ribbon'], answer = 'We tie a ribbon on request.' }]";
const DETAILS: &str = "Sita Rai, 9841234567, Baneshwor Kathmandu";
const MONSOON: &str = "will it survive the monsoon";

fn after(messages: &[&str]) -> Chat {
    let mut chat = Chat::selling(SHEET, SETTINGS);
    messages.iter().for_each(|message| drop(chat.say(message)));
    chat
}

fn consult(chat: &Chat, text: &str) -> Option<Consultation> {
    let message = CustomerMessage::typed(text);
    let turn = chat.shop.respond(&chat.state, &message, &chat.situation());
    Consultation::of(&chat.shop, &chat.state, &message, &turn)
}

/// Has a model answer `text`. Its `product` and `fact` are words from the line that it picks.
fn read(chat: &mut Chat, text: &str, mut answer: Value) -> Result<Turn, RejectedAnswer> {
    let asked = consult(chat, text).unwrap_or_else(|| panic!("no model is asked about {text:?}"));
    let (products, facts) = asked.instructions().split_once("\nFacts:\n").unwrap();
    for (field, list) in [("product", products), ("fact", facts)] {
        if let Some(words) = answer[field].as_str() {
            let line = list.lines().find(|line| line.contains(words)).expect(words);
            answer[field] = line.split_once('.').unwrap().0.parse::<u32>().unwrap().into();
        }
    }
    let turn = asked.turn(&chat.shop, &answer.to_string(), &chat.situation())?;
    chat.state = turn.state.clone();
    Ok(turn)
}

fn shown(chat: &mut Chat, text: &str, answer: Value) -> String {
    let turn = read(chat, text, answer).unwrap();
    assert_eq!((turn.answered_by, &turn.effects[..]), (AnsweredBy::Llm, &[][..]), "{text}");
    screen(&turn)
}

fn ordered(chat: &Chat) -> Vec<String> {
    let items = chat.orders[0].items.iter();
    items.map(|item| format!("{} {} x{}", item.name, item.label, item.quantity)).collect()
}

#[test]
fn a_fact_is_quoted_as_the_owner_wrote_it() {
    for (fact, reply) in [
        ("drizzle", "About Trail Jacket: Keeps out a light drizzle."),
        ("One year", "About Trail Jacket: warranty: One year (Red M)"),
        ("Two years", "About Steel Flask: warranty: Two years"),
        ("ribbon", "We tie a ribbon on request."),
        ("within a week", "Bring it back within a week."),
    ] {
        let answer = json!({"intent": "fact", "fact": fact, "reply": "Yes, it is waterproof."});
        let mut chat = after(&["how much is the trail jacket"]);
        assert_eq!(shown(&mut chat, "is it waterproof?", answer), reply);
        assert!(!serde_json::to_string(&chat.state).unwrap().contains("Yes, it"));
    }
}

#[test]
fn an_answer_that_is_not_from_the_list_is_rejected() {
    use RejectedAnswer::*;
    let chat = after(&["how much is the trail jacket"]);
    let asked = consult(&chat, "is it waterproof?").unwrap();
    for (answer, fault) in [
        ("Yes, it is waterproof.", Malformed),
        ("} {", Malformed),
        (r#"{"intent":"fact","fact":1}{"intent":"none"}"#, Malformed),
        (r#"{"intent":"none","fact":1}"#, NoReading),
        (r#"{"intent":"fact","fact":"Yes, it is waterproof."}"#, UnknownFact),
        (r#"{"intent":"fact","fact":0}"#, UnknownFact),
        (r#"{"intent":"fact","fact":99}"#, UnknownFact),
        (r#"{"intent":"fact","fact":1,"product":2}"#, UnknownFact),
        (r#"{"intent":"price"}"#, UnknownProduct),
        (r#"{"intent":"order","product":3}"#, UnknownProduct),
        (r#"{"intent":"order","product":1,"options":{"colour":"Gold"}}"#, UnknownOption),
        (r#"{"intent":"order","product":1,"options":{"size":"Red"}}"#, UnknownOption),
        (r#"{"intent":"order","product":1,"options":{"size":"M","Size":"L"}}"#, UnknownOption),
        (r#"{"intent":"order","product":1,"quantity":-2}"#, BadQuantity),
        (r#"{"intent":"order","product":1,"quantity":1.5}"#, BadQuantity),
        (r#"{"intent":"confirm"}"#, UnknownIntent),
        (r#"{"intent":"cancel"}"#, UnknownIntent),
    ] {
        assert_eq!(asked.turn(&chat.shop, answer, &chat.situation()), Err(fault), "{answer}");
    }
}

#[test]
fn the_object_is_found_in_fences_and_after_reasoning() {
    let chat = after(&["how much is the trail jacket"]);
    let asked = consult(&chat, "and the crimson?").unwrap();
    let object = r#"{"intent":"Price","product":"1","options":{"Colour":"red","size":null}}"#;
    for answer in [format!("```json\n{object}\n```"), format!("<think>{{x}}</think>So: {object}")] {
        let turn = asked.turn(&chat.shop, &answer, &chat.situation()).unwrap();
        assert!(screen(&turn).contains("Rs. 3,200") && !screen(&turn).contains("3,000"));
    }
}

#[test]
fn a_product_that_the_rules_could_not_match_is_answered_and_becomes_the_topic() {
    let mut chat = after(&[]);
    let answer = json!({"intent": "price", "product": "Flask"});
    assert_eq!(shown(&mut chat, "how much is the thermos", answer), "Steel Flask is Rs. 900.");
    chat.play("I'll take it => Steel Flask x 1");
}

#[test]
fn questions_about_the_shop_get_the_rules_own_answers() {
    let settings = "delivery = [{ places = ['Pokhara'], charge = 175 }]";
    for (intent, expected) in [
        ("browse", "(Trail Jacket)(Steel Flask)"),
        ("delivery", "175"),
        ("payment", "delivery"),
        ("discount", "fixed"),
    ] {
        let reply = shown(&mut Chat::selling(SHEET, settings), MONSOON, json!({"intent": intent}));
        assert!(reply.contains(expected), "{intent}: {reply}");
    }
}

#[test]
fn an_order_starts_a_cart_and_a_count_above_one_is_asked_about() {
    for (text, quantity) in
        [("I want to order a thermos", json!(2)), ("I want 2 thermos", json!(null))]
    {
        let mut chat = after(&["I want the trail jacket in black L", DETAILS, "yes"]);
        let answer = json!({"intent": "order", "product": "Flask", "quantity": quantity});
        assert!(shown(&mut chat, text, answer).starts_with("How many of Steel Flask"));
        chat.play(&format!("2 => x 2\n{DETAILS} => Rs. 1,800 | !thermos\nyes => is placed"));
        assert_eq!(ordered(&chat), ["Steel Flask  x2"]);
    }
}

#[test]
fn a_reading_answers_the_open_question_of_a_cart() {
    let mut chat = after(&["I want to order a windcheater"]);
    let answer = json!({"intent": "order", "product": "Jacket", "quantity": 1});
    assert!(
        shown(&mut chat, "the outdoorsy thing", answer.clone()).starts_with("Which Trail Jacket")
    );
    assert_eq!(read(&mut chat, "crimson", answer), Err(RejectedAnswer::SettlesNothing));
    let answer = json!({"intent": "order", "product": "Jacket", "options": {"colour": "Red"}});
    assert!(shown(&mut chat, "crimson", answer).contains("Trail Jacket (Red M) x 1"));
    chat.play(&format!("{DETAILS} => Rs. 3,200 | !windcheater\nyes => is placed"));
    assert_eq!(ordered(&chat), ["Trail Jacket Red M x1"]);
}

#[test]
fn no_reading_places_or_drops_the_order_at_the_summary() {
    let intents = ["order", "payment", "delivery", "price", "browse", "fact", "confirm", "cancel"];
    for (text, intent) in [MONSOON, "crimson"].into_iter().flat_map(|it| intents.map(|of| (it, of)))
    {
        let mut chat = after(&["I want to order the steel flask", DETAILS]);
        let answer = json!({"intent": intent, "product": "Flask", "fact": "evening"});
        let effects = read(&mut chat, text, answer).map(|turn| turn.effects).unwrap_or_default();
        assert!(effects.iter().all(|it| matches!(it, Effect::CallOwner { .. })), "{intent}");
        assert!(chat.state.has_cart(), "{intent}");
    }
}

#[test]
fn a_fact_keeps_the_rest_of_the_message_and_returns_to_the_order() {
    let (mut chat, text) = (after(&[]), "I want the steel flask, will it rust?");
    let price = json!({"intent": "price", "product": "Flask"});
    assert_eq!(read(&mut chat, text, price), Err(RejectedAnswer::SettlesNothing));
    let fact = json!({"intent": "fact", "fact": "Two years"});
    let reply = shown(&mut chat, text, fact.clone());
    assert!(reply.contains("Two years") && reply.contains("Steel Flask x 1"), "{reply}");
    chat.say(DETAILS);
    let reply = shown(&mut chat, MONSOON, fact);
    assert!(reply.contains("Two years") && reply.contains("[Yes, confirm]"), "{reply}");
}

#[test]
fn a_model_that_misreads_cannot_hide_a_stuck_buyer() {
    let mut chat = after(&["I want to order the trail jacket"]);
    let fact = json!({"intent": "fact", "fact": "pockets"});
    shown(&mut chat, "crimson", fact.clone());
    assert_eq!(read(&mut chat, "crimson", fact), Err(RejectedAnswer::SettlesNothing));
    chat.play("crimson => OWNER");
}

#[test]
fn what_the_rules_understand_and_what_is_for_a_person_stays_from_the_model() {
    let chat = after(&["I want to order the trail jacket"]);
    for text in ["black M", "ok", "cancel", "this is a scam", DETAILS, "zzyzx? 9841234567"] {
        assert!(consult(&chat, text).is_none(), "{text}");
    }
}

#[test]
fn the_list_is_bounded_and_begins_with_what_the_chat_is_about() {
    let row = |at| format!("Item K{at},500,Shade {},{}\n", at % 7, "Made to last. ".repeat(30));
    let rows: String = (0..2_000).map(row).collect();
    let sheet = format!("name,price,shade,description\n{rows}Cup,90,,Insulated.\nYak Bell,70,,\n");
    let mut chat = Chat::with(shop(&sheet));
    chat.say("how much is the yak bell");
    let asked = consult(&chat, "anything insulating, zzyzx?").unwrap();
    let instructions = asked.instructions();
    assert!(
        instructions.contains("\n1. Yak Bell [being talked about]\n2. Cup\n"),
        "{instructions}"
    );
    assert!(instructions.chars().count() < 12_000 && !instructions.contains("zzyzx"));
    assert!(!consult(&after(&[]), MONSOON).unwrap().instructions().contains("700"));
}
