//! Takes what only an operator can use out of a message for a shop's owner.

/// Each phrase, and what an owner is told in its place.
const PHRASES: [(&str, &str); 7] = [
    (
        "in the console's preview, under [shop.columns] in the config, or with --column",
        "in the list of columns",
    ),
    ("; set media.allow_private_hosts to allow that", ""),
    ("the shop's `currency`", "the shop's currency"),
    ("Connection refused", "its host does not answer"),
    ("failed to lookup address information", "its host was not found"),
    (
        "this picture needs public_url in the config",
        "this picture needs the server's public address",
    ),
    ("`", ""),
];
const SHORTEST_HASH: usize = 40;

pub fn plain_words(text: &str) -> String {
    let mut text = text.to_owned();
    for start in [" (os error ", " (`--"] {
        while let Some((at, length)) =
            text.find(start).and_then(|at| Some((at, text[at..].find(')')?)))
        {
            text.replace_range(at..=at + length, "");
        }
    }
    let is_hash = |word: &&str| {
        word.len() >= SHORTEST_HASH && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let text = text.replace("uploaded as ", "that was uploaded ");
    let words: Vec<_> = text.split(' ').filter(|word| !is_hash(word)).collect();
    PHRASES.iter().fold(words.join(" "), |text, (phrase, plain)| text.replace(phrase, plain))
}

#[test]
fn flags_hashes_and_error_numbers_are_taken_out() {
    let hash = "ab".repeat(32);
    let text =
        format!("the image uploaded as {hash} cannot be sent: Connection refused (os error 111)");
    assert_eq!(
        plain_words(&text),
        "the image that was uploaded cannot be sent: its host does not answer"
    );
    let text = "convert it, or set the shop's `currency` (`--currency USD` for a check)";
    assert_eq!(plain_words(text), "convert it, or set the shop's currency");
}
