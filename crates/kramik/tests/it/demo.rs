//! `kramik demo`, in the terminal and in a browser.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};

use crate::browser;
use crate::commands::kramik;
use crate::rig::in_time;

#[test]
fn every_turn_of_the_played_conversation_answers_its_question() {
    let folder = tempfile::tempdir().unwrap();
    let run = kramik(folder.path(), &["demo", "--once", "--profile", "instant"], "");
    assert!(run.succeeded && run.stderr.is_empty(), "{}{}", run.stdout, run.stderr);
    let expected: [&[&str]; 7] = [
        &["Fleece Hoodie", "Rs. 2,200"],
        &["[photo]", "Maroon"],
        &["Block Print Kurta", "रु. १,६५०"],
        &["Black", "XL", "sold out"],
        &["Maroon", "name", "mobile", "address"],
        &["Sita Rai", "9800000001", "Rs. 250", "Rs. 2,450"],
        &["#101"],
    ];
    let turns: Vec<_> = run.stdout.split("\n> ").skip(1).collect();
    assert_eq!(turns.len(), expected.len());
    for (turn, facts) in turns.iter().zip(expected) {
        let answer = turn.split_once('\n').unwrap().1.trim_end();
        assert!(facts.iter().all(|fact| answer.contains(fact)), "{turn}");
        assert!(!answer.ends_with("[photo]"), "the words must follow the photo: {turn}");
        for leftover in ["{{", "{%", "None", "undefined", " ,", " .", "()"] {
            assert!(!answer.contains(leftover), "{turn}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Node and Chromium"]
async fn on_the_front_page_only_the_naive_bots_caption_overtakes_its_photo() {
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_kramik"));
    // A killed demo cannot remove its folder.
    let folder = tempfile::tempdir().unwrap();
    command.arg("demo").env("TMPDIR", folder.path()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut demo = command.spawn().unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines();
    let mut printed = async || {
        let line = in_time(lines.next_line()).await.unwrap().unwrap();
        line.rsplit(' ').next().unwrap().to_owned()
    };
    let (page, console, key) = (printed().await, printed().await, printed().await);
    browser::run("demo.cjs", &[("PAGE", &page), ("CONSOLE", &console), ("KEY", &key)]).await;
}
