//! What the shop makes of a picture once its own photos have been looked for in it.

use crate::chat::Chat;

const SHEET: &str = "name,color,size,price,stock,images
Linen Kurta,Red,M,1500,3,kurta-1.jpg
Linen Kurta,Red,L,1500,3,
Linen Kurta,Blue,M,1700,0,kurta-2.jpg
Linen Kurta,Blue,L,1700,0,
Silver Ring,,,900,5,ring.jpg
Tilhari,,,4200,2,tilhari.jpg
Wool Rug,,Small,5000,2,rug-1.jpg
Wool Rug,,Large,9000,2,rug-2.jpg
Cotton Tee,\"Black, White\",,600,,\"tee-black.jpg, tee-white.jpg\"
";
const SETTINGS: &str = "[[delivery]]\ncharge = 100\ndays = '1-2'\n";
const DETAILS: &str = "Sita Rai, 9800000001, naya baneshwor sankhamul";

#[track_caller]
fn play(script: &str) -> Chat {
    let mut chat = Chat::selling(SHEET, SETTINGS);
    chat.play(&script.replace("DETAILS", DETAILS));
    chat
}

#[test]
fn a_sure_match_is_that_photos_variant_for_price_and_stock() {
    play(
        "[image kurta-1.jpg] => Linen Kurta (Red) | 1,500 | !1,700 | !OWNER
         [image kurta-2.jpg]yo kati? => Linen Kurta (Blue) | 1,700 | sakiyeko | !1,500
         stock cha? => sakiyeko
         kun kun color cha? => Red
         [image rug-2.jpg]how much is this? => Wool Rug (Large) | 9,000 | !5,000
         price? => 9,000 | !5,000
         small kati? => 5,000 | !9,000
         [image tee-white.jpg]price => Cotton Tee (White)
         [image kurta-1.jpg kurta-2.jpg]price => 1,500 | 1,700",
    );
}

#[test]
fn an_order_for_a_picture_is_for_its_colour_and_asks_the_size() {
    for opening in [
        "[image kurta-1.jpg]yo order garne",
        "[image kurta-1.jpg] => Red\nyo order garne",
        "[image kurta-1.jpg]yo maxi order garne",
    ] {
        let chat =
            play(&format!("{opening} => [M] | [L]\nL => Red L\nDETAILS => 1,600\nyes => #101"));
        assert_eq!(chat.orders[0].contents(), "Linen Kurta (Red L) x 1");
    }
}

#[test]
fn a_picture_answers_which_product() {
    play("yo stock cha? => kun\n[image ring.jpg] => Silver Ring | !Rs.");
    play("order garnu cha => saman\n[image tilhari.jpg] => Tilhari x 1\nDETAILS => 4,300");
}

#[test]
fn a_word_for_the_kind_of_goods_does_not_outvote_the_picture() {
    play(
        "[image tilhari.jpg]yo mala kati? => Tilhari | 4,200
         [image tilhari.jpg]yo necklace kati ho => Tilhari | 4,200
         [image tilhari.jpg]yo ring kati? => [Tilhari] | [Silver Ring] | !Rs.
         [image ]yo kurta kati? => [Linen Kurta] | !Rs. | OWNER
         [image ]ring price => !Rs. | OWNER
         [image ]Silver Ring price => 900 | OWNER",
    );
    play("[image ]yo ring order garne => [Silver Ring] | !x 1 | !Rs. | OWNER");
    play("[image tilhari.jpg]yo ring order garne => Tilhari x 1");
    play(
        "[image ?ring.jpg ?tilhari.jpg]yo order garne => [Silver Ring] | [Tilhari] | !Rs.\ndosro => Tilhari x 1",
    );
}

#[test]
fn several_products_get_a_choice_and_no_match_gets_no_price() {
    play(
        "Silver Ring kati? => 900
         [image ]yo kati? => bhetina | !Rs. | OWNER
         yo kati? => !Rs.
         [image ?ring.jpg ?tilhari.jpg]yo kati? => [Silver Ring] | [Tilhari] | !Rs. | !OWNER
         dosro => 4,200
         [image ring.jpg][image tilhari.jpg] => [Silver Ring] | [Tilhari] | !Rs.
         [image ring.jpg][image ]kati? => [Silver Ring] | !Rs. | OWNER
         [image ?kurta-1.jpg]kati? => [Linen Kurta] | !Rs. | OWNER
         [image ring.jpg][image gone.jpg] => !Rs.",
    );
}

#[test]
fn a_second_picture_never_adds_the_first_product_again() {
    let chat = play(
        "[image ring.jpg]yo order garne => Silver Ring x 1
         [image tilhari.jpg]yo pani => Tilhari
         [image ]yo pani order garne => OWNER",
    );
    let cart = chat.shop.describe_cart(&chat.state).unwrap();
    assert!(cart.contains("Silver Ring x 1") && !cart.contains("x 2"), "{cart}");
}

#[test]
fn while_an_advance_is_due_only_a_picture_that_matches_nothing_is_a_payment() {
    let settings = format!(
        "{SETTINGS}advance = 200\n[[checkout.payment]]\nname = 'eSewa'\naccount = '9800000000'\n"
    );
    Chat::selling(SHEET, &settings).play(&format!(
        "Silver Ring order garne => x 1
         {DETAILS} => Rs. 200
         yes => #101
         [image tilhari.jpg] => 4,200 | !OWNER
         [image ] => !bhetina | payment | OWNER"
    ));
}

#[test]
fn a_question_about_this_waits_for_its_picture_only_when_the_chat_does_not_explain_it() {
    let mut chat = Chat::selling(SHEET, SETTINGS);
    let waits = ["yo kati?", "Silver Ring cha?", "yo kati?", "yo kati?", "Tilhari kati?"]
        .map(|it| chat.say(it).is_fragment);
    assert_eq!(waits, [true, false, false, true, false]);
}
