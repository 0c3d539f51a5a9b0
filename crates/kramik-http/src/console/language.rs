//! The console in Nepali as well as English.
//!
//! Pages are written in English, and `nepali.txt` pairs each text with its translation. A text is
//! translated after its values are filled in, so the refusals of other crates need know nothing of
//! languages. One that has no pair stays English.

use std::collections::HashMap;
use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect};
use url::Url;

use super::{cookie, text};

const COOKIE: &str = "kramik_language";

tokio::task_local! {
    static IS_NEPALI: bool;
}

/// The language that the browser has chosen, or else prefers.
pub fn wants_nepali(headers: &HeaderMap) -> bool {
    cookie(headers, COOKIE)
        .or(text(headers, "accept-language"))
        .is_some_and(|it| it.starts_with("ne"))
}

pub async fn with_language<F: Future>(is_nepali: bool, handler: F) -> F::Output {
    IS_NEPALI.scope(is_nepali, handler).await
}

/// `ne` or `en`.
pub fn code() -> &'static str {
    if IS_NEPALI.try_with(|it| *it).unwrap_or(false) { "ne" } else { "en" }
}

pub async fn choose(Path(code): Path<String>, headers: HeaderMap) -> impl IntoResponse {
    let code = if code == "ne" { "ne" } else { "en" };
    let line = format!("{COOKIE}={code}; Path=/; Max-Age=31536000; HttpOnly; SameSite=Lax");
    let from = text(&headers, "referer").and_then(|it| Url::parse(it).ok());
    let back = from
        .map(|it| it[url::Position::BeforePath..].to_owned())
        .filter(|it| !it.starts_with("//"));
    ([(header::SET_COOKIE, line)], Redirect::to(back.as_deref().unwrap_or("/")))
}

fn pairs() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("nepali.txt").lines().filter_map(|line| line.split_once(" = "))
}

/// The values that stand in `text` where `pattern` has `{}`.
fn values_in<'a>(pattern: &str, text: &'a str) -> Option<Vec<&'a str>> {
    let ((first, rest), mut values) = (pattern.split_once("{}")?, Vec::new());
    let (middle, last) =
        rest.rsplit_once("{}").map_or((None, rest), |(middle, last)| (Some(middle), last));
    let mut text = text.strip_prefix(first)?.strip_suffix(last)?;
    for piece in middle.into_iter().flat_map(|it| it.split("{}")) {
        let (value, after) = text.split_once(piece)?;
        values.push(value);
        text = after;
    }
    values.push(text);
    Some(values)
}

fn in_nepali(text: &str, depth: u8) -> String {
    static EXACT: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| pairs().collect());
    static PATTERNS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        let mut patterns: Vec<_> = pairs().filter(|it| it.0.contains("{}")).collect();
        patterns.sort_by_key(|it| std::cmp::Reverse(it.0.len()));
        patterns
    });
    if let Some(&nepali) = EXACT.get(text) {
        return nepali.to_owned();
    }
    let found =
        PATTERNS.iter().find_map(|(english, nepali)| Some((values_in(english, text)?, nepali)));
    let Some((values, nepali)) = found.filter(|_| depth > 0) else { return text.to_owned() };
    // A translation numbers its values, since Nepali often wants them in another order.
    let mut pieces = nepali.split(['{', '}']);
    let mut translated = pieces.next().unwrap_or_default().to_owned();
    while let Some((number, after)) = pieces.next().zip(pieces.next()) {
        let value = number.parse().ok().and_then(|number: usize| values.get(number - 1));
        translated += &(in_nepali(value.unwrap_or(&""), depth - 1) + after);
    }
    translated
}

pub fn translate(text: String) -> String {
    if code() == "ne" { in_nepali(&text, 2) } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_the_refusal_inside_a_sentence_are_carried_over() {
        let text = "Order #101 was not changed: write the amount as a number, such as 250.";
        assert_eq!(in_nepali(text, 2), "अर्डर #101 बदलिएन: रकम अङ्कमा लेख्नुहोस्, जस्तै 250।");
        assert_eq!(in_nepali("No such sentence", 2), "No such sentence");
    }

    #[test]
    fn a_translation_uses_each_of_its_values() {
        for (english, nepali) in pairs() {
            let count = english.matches("{}").count();
            assert!(
                (1..=count).all(|number| nepali.contains(&format!("{{{number}}}"))),
                "{english}"
            );
            assert_eq!(nepali.matches('{').count(), count, "{english}");
        }
    }

    #[test]
    fn every_text_of_a_template_has_a_translation() {
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/console/templates");
        let files =
            [root.to_owned(), format!("{root}/catalogue")].map(|it| std::fs::read_dir(it).unwrap());
        let (known, mut checked): (HashMap<_, _>, _) = (pairs().collect(), 0);
        for template in files
            .into_iter()
            .flatten()
            .filter_map(|it| std::fs::read_to_string(it.unwrap().path()).ok())
        {
            for expression in
                template.split("{{ \"").skip(1).filter_map(|it| Some(it.split_once(" }}")?.0))
            {
                let english = expression.split('"').next().unwrap();
                assert!(!expression.ends_with("|t") || known.contains_key(english), "{english}");
                checked += 1;
            }
        }
        assert!(checked > 300);
    }
}
