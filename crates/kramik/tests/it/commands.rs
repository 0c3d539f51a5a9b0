//! The commands, as a new user runs them.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Run {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

pub fn kramik(folder: &Path, arguments: &[&str], input: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kramik"));
    command
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        succeeded: output.status.success(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

#[test]
fn init_writes_a_shop_that_answers_and_never_overwrites_it() {
    let folder = tempfile::tempdir().unwrap();
    assert!(kramik(folder.path(), &["init"], "").succeeded);
    let config = std::fs::read_to_string(folder.path().join("kramik.toml")).unwrap();
    assert!(!config.contains("_HERE"));

    let asked = kramik(folder.path(), &["ask", "--json"], "hudi ko price kati ho?\n\nnamaste\n");
    let answers: Vec<Value> =
        asked.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(answers.len(), 3);
    assert_eq!(
        (&answers[0]["intents"][0], &answers[0]["product"], &answers[0]["answered_by"]),
        (&"price".into(), &"Fleece Hoodie".into(), &"rules".into())
    );
    assert!(answers[0]["reply"].as_str().unwrap().contains("Rs. 2,200"));
    assert!(!folder.path().join("kramik.db").exists());

    assert!(!kramik(folder.path(), &["init"], "").succeeded);
    assert_eq!(std::fs::read_to_string(folder.path().join("kramik.toml")).unwrap(), config);
}

#[test]
fn a_bad_catalogue_stops_start_up_with_its_name_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("kramik.toml"),
        format!("listen = '127.0.0.1:0'\n{}", crate::rig::SHOP),
    )
    .unwrap();
    std::fs::write(folder.path().join("products.csv"), "name,colour\nHoodie,black\n").unwrap();
    let run = kramik(folder.path(), &["serve"], "");
    assert!(
        !run.succeeded && run.stderr.contains("products.csv") && run.stderr.contains("price"),
        "{}",
        run.stderr
    );
}

#[test]
fn lint_fails_on_a_finding_and_names_its_line() {
    let folder = tempfile::tempdir().unwrap();
    assert!(kramik(folder.path(), &["lint", "Fleece Hoodie Rs. 2,200 ho."], "").succeeded);
    let run = kramik(folder.path(), &["lint"], "Namaste\nPay at bit.ly/x\n");
    assert!(!run.succeeded && run.stdout.starts_with("line 2: shortened_link"), "{}", run.stdout);
}

#[test]
fn the_shop_settings_that_init_suggests_work_once_uncommented() {
    let folder = tempfile::tempdir().unwrap();
    assert!(kramik(folder.path(), &["init"], "").succeeded);
    let path = folder.path().join("kramik.toml");
    let config = std::fs::read_to_string(&path).unwrap();
    let (server, shop) = config.split_at(config.find("[[shop]]").unwrap());
    let is_setting =
        |line: &&str| line.starts_with(|first: char| first == '[' || first.is_lowercase());
    let lines: Vec<_> = shop
        .lines()
        .map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line))
        .collect();
    std::fs::write(&path, format!("{server}{}", lines.join("\n"))).unwrap();

    let run = kramik(folder.path(), &["ask"], "Where is your shop?\nDelivery charge to Pokhara?\n");
    assert!(
        run.stdout.contains("Jhamsikhel") && run.stdout.contains("Rs. 250"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn bench_prints_json_and_draws_the_timeline() {
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("timeline.svg");
    let output = Command::new(env!("CARGO_BIN_EXE_kramik"))
        .args(["bench", "--profile", "async", "--customers", "10", "--json", "--svg"])
        .arg(&picture)
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let rows = &report["photo_then_caption"][0]["rows"];
    assert_eq!((&rows[0]["strategy"], &rows[0]["out_of_order"]), (&"await".into(), &10.into()));
    assert_eq!((&rows[4]["strategy"], &rows[4]["out_of_order"]), (&"kramik".into(), &0.into()));
    assert_eq!(report["three_photos_then_text"][0]["rows"][3]["out_of_order"], 0);
    assert_eq!(report["whole_wait"].as_array().unwrap().len(), 8);
    assert!(std::fs::read_to_string(picture).unwrap().contains("On the simulator"));
}
