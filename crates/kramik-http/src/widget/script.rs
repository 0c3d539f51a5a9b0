//! Serves the widget as one file, with no build step.
//!
//! The packing is plain text replacement, and puts the modules of `browser/` in one scope. So there,
//! top-level names are unique, an import takes one line and renames nothing, no string may span lines
//! or hold an operator between blanks, and no line of code may begin like a comment.

use std::io::Write;
use std::sync::LazyLock;

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::write::GzEncoder;

const OPERATORS: [&str; 8] = ["=", "=>", "===", "!==", "&&", "||", "??", "?"];

macro_rules! modules {
    ($($name:literal),* $(,)?) => { [$(include_str!(concat!("browser/", $name, ".js"))),*] };
}

/// Each imports only from those before it.
const MODULES: &[&str] = &modules![
    "settings",
    "signals",
    "storage",
    "server",
    "elements",
    "screen",
    "scrolling",
    "sight",
    "page",
    "outbox",
    "taps",
    "media",
    "pictures",
    "cards",
    "transcript",
    "follow",
    "composer",
    "panel",
    "main",
];

static PLAIN: LazyLock<String> = LazyLock::new(|| {
    let styles: String = code(include_str!("browser/widget.css"), &["/*"]).collect();
    let styles =
        styles.replace(": ", ":").replace("; ", ";").replace(" { ", "{").replace(";}", "}");
    let lines = MODULES.iter().flat_map(|it| code(it, &["//", "/**", "* ", "*/", "import "]));
    let lines: Vec<_> = lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect();
    let tighten =
        |script: String, operator: &&str| script.replace(&format!(" {operator} "), operator);
    let script = OPERATORS.iter().fold(lines.join("\n"), tighten);
    let script = script.replace("'widget.css'", &serde_json::Value::from(styles).to_string());
    // In a strict block, two functions of one name are an error, where elsewhere the last would win.
    format!("(()=>{{'use strict';{{\n{script}\n}}}})();")
});

static ZIPPED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder
        .write_all(PLAIN.as_bytes())
        .and_then(|()| encoder.finish())
        .expect("it writes to memory")
});

fn code<'a>(source: &'a str, skipped: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let lines = source.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.filter(|line| !skipped.iter().any(|start| line.starts_with(start)))
}

pub async fn serve(headers: HeaderMap) -> Response {
    let fixed = [
        (header::CONTENT_TYPE, "text/javascript; charset=utf-8"),
        (header::CACHE_CONTROL, "public, max-age=600, stale-while-revalidate=86400"),
        (header::VARY, "accept-encoding"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    let accepted = headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    if accepted.is_some_and(|codings| codings.split(',').any(|coding| coding.trim() == "gzip")) {
        (fixed, [(header::CONTENT_ENCODING, "gzip")], ZIPPED.as_slice()).into_response()
    } else {
        (fixed, PLAIN.as_str()).into_response()
    }
}
