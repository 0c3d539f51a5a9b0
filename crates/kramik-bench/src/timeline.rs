//! Draws one typical customer for each strategy, as SVG.
//!
//! The picture brings its own background, so that it reads the same on a light and a dark page.

use kramik_sim::Millis;

use crate::Strategy;
use crate::figures::with_commas;
use crate::report::{Comparison, Row};

const WIDTH: i64 = 880;
const TOP: i64 = 104;
const ROW_HEIGHT: i64 = 54;
const AXIS_LEFT: i64 = 212;
const AXIS_WIDTH: i64 = 438;
const PHOTO: &str = "#f5b642";
const CAPTION: &str = "#6cb6ff";

const STYLE: &str = "<style>\
text{font:14px system-ui,-apple-system,'Segoe UI',Helvetica,Arial,sans-serif;fill:#e8edf4}\
.title{font-size:19px;font-weight:600}.name{font-weight:600}.note{font-size:12px;fill:#9ba8ba}\
.end{text-anchor:end}.middle{text-anchor:middle}\
.good{fill:#5fd68b;font-weight:600}.bad{fill:#ff8a80;font-weight:600}</style>";

pub fn timeline(comparison: &Comparison, customers: usize) -> String {
    let longest = comparison.rows.iter().filter_map(|row| row.figures.last_median_ms).max();
    let seconds = longest.unwrap_or(0) / 1000 + 1;
    let x = |millis: Millis| AXIS_LEFT + millis * AXIS_WIDTH / (seconds * 1000);
    let bottom = TOP + ROW_HEIGHT * comparison.rows.len() as i64;
    let height = bottom + 72;

    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img">"#
        ),
        "<title>When a photo and its caption reach the screen, for each way of sending</title>"
            .into(),
        STYLE.into(),
        format!(
            r##"<rect x=".5" y=".5" width="{}" height="{}" rx="14" fill="#161d29" stroke="#323d4f"/>"##,
            WIDTH - 1,
            height - 1
        ),
        text(28, 42, "title", "A photo, then its caption: what the customer sees"),
        text(28, 64, "note", &subtitle(comparison, customers)),
        text(748, TOP - 10, "note end", "Both shown"),
        text(852, TOP - 10, "note end", "Out of order"),
    ];
    for second in (0..=seconds).step_by((seconds as usize).div_ceil(8)) {
        let at = x(second * 1000);
        lines.push(format!(r##"<path d="M{at} {TOP}V{bottom}" stroke="#2b3546"/>"##));
        lines.push(text(at, bottom + 18, "note middle", &format!("{second} s")));
    }
    for (index, row) in (0..).zip(&comparison.rows) {
        lines.extend(draw_row(row, TOP + ROW_HEIGHT * index + ROW_HEIGHT / 2, x));
    }
    let y = height - 26;
    lines.extend([
        photo_mark(38, y),
        text(54, y + 4, "note", "photo"),
        caption_mark(112, y),
        text(128, y + 4, "note", "caption"),
        text(
            AXIS_LEFT,
            y + 4,
            "note",
            "Each row shows its median customer, from the moment that the bot has their message.",
        ),
        "</svg>\n".into(),
    ]);
    lines.join("\n")
}

fn subtitle(comparison: &Comparison, customers: usize) -> String {
    format!(
        "On the simulator, not on Meta: {:?}, profile {}, {} customers a row",
        comparison.channel,
        comparison.profile,
        with_commas(customers as i64)
    )
}

fn draw_row(row: &Row, y: i64, x: impl Fn(Millis) -> i64) -> Vec<String> {
    let mut lines = Vec::new();
    if matches!(row.strategy, Strategy::Kramik | Strategy::KramikCard) {
        lines.push(format!(
            r##"<rect x="14" y="{}" width="{}" height="{}" rx="9" fill="#5fd68b" opacity=".12"/>"##,
            y - ROW_HEIGHT / 2 + 2,
            WIDTH - 28,
            ROW_HEIGHT - 4
        ));
    }
    let figures = &row.figures;
    let note = match row.strategy {
        Strategy::Card => "cropped photo by URL".into(),
        _ => format!("photo {}", row.photo),
    };
    let verdict = if figures.out_of_order == 0 { "good end" } else { "bad end" };
    lines.push(text(28, y - 2, "name", row.strategy.name()));
    lines.push(text(28, y + 14, "note", &note));
    lines.push(text(852, y + 5, verdict, &figures.share(figures.out_of_order)));
    let pieces = figures.typical.as_ref().map(|delivery| delivery.pieces.as_slice());
    if let Some(&[Some(photo), Some(caption)]) = pieces {
        for (at, y, colour) in [(photo, y - 10, PHOTO), (caption, y + 10, CAPTION)] {
            lines.push(format!(
                r#"<path d="M{AXIS_LEFT} {y}H{}" stroke="{colour}" stroke-width="4" opacity=".4"/>"#,
                x(at)
            ));
        }
        lines.extend([photo_mark(x(photo), y - 10), caption_mark(x(caption), y + 10)]);
        lines.push(text(748, y + 5, "end", &format!("{} ms", with_commas(photo.max(caption)))));
    }
    lines
}

fn photo_mark(x: i64, y: i64) -> String {
    format!(
        r##"<g transform="translate({x} {y})"><rect x="-10" y="-8" width="20" height="16" rx="3" fill="{PHOTO}"/><path d="M-7 5l4-7 4 4 2-2 4 5z" fill="#161d29"/><circle cx="5" cy="-4" r="1.6" fill="#161d29"/></g>"##
    )
}

fn caption_mark(x: i64, y: i64) -> String {
    format!(
        r##"<g transform="translate({x} {y})"><rect x="-10" y="-8" width="20" height="16" rx="6" fill="{CAPTION}"/><path d="M-5-2h10M-5 2h6" stroke="#161d29" stroke-width="1.6" stroke-linecap="round"/></g>"##
    )
}

/// `words` is not escaped: it is a constant or a profile's name, and neither holds markup.
fn text(x: i64, y: i64, class: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" class="{class}">{words}</text>"#)
}
