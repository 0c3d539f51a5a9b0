//! Serves the widget as one file, with no build step.
//!
//! The packing is plain text replacement. So in `widget.js` and `widget.css`, no string may span
//! lines or hold an operator between blanks, and no line of code may begin like a comment.

use std::io::Write;
use std::sync::LazyLock;

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::write::GzEncoder;

const OPERATORS: [&str; 8] = ["=", "=>", "===", "!==", "&&", "||", "??", "?"];

static PLAIN: LazyLock<String> = LazyLock::new(|| {
    let styles: String = code(include_str!("widget.css"), &["/*"]).collect();
    let styles =
        styles.replace(": ", ":").replace("; ", ";").replace(" { ", "{").replace(";}", "}");
    let lines: Vec<_> = code(include_str!("widget.js"), &["//", "/**", "* ", "*/"]).collect();
    let tighten =
        |script: String, operator: &&str| script.replace(&format!(" {operator} "), operator);
    let script = OPERATORS.iter().fold(lines.join("\n"), tighten);
    script.replace("'widget.css'", &serde_json::Value::from(styles).to_string())
});

static ZIPPED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder
        .write_all(PLAIN.as_bytes())
        .and_then(|()| encoder.finish())
        .expect("it writes to memory")
});

fn code<'a>(source: &'a str, comments: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let lines = source.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.filter(|line| !comments.iter().any(|start| line.starts_with(start)))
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
