//! Reads cells that hold text: lists, codes, photos and HTML.

use super::model::{Fact, Photo, is_url};
use super::{MAX_FACT_CHARS, MAX_NAME_CHARS};
use crate::text::{shorten, single_spaced};

/// Enough for any real description, and it bounds the cost of deeply nested HTML.
const MAX_DESCRIPTION_CHARS: usize = 8_000;

/// Whether a cell is empty or holds a placeholder such as `n/a`.
pub(super) fn is_blank(cell: &str) -> bool {
    ["", "-", "--", "–", "—", "n/a", "na", "#n/a", "null", "nan"]
        .iter()
        .any(|mark| cell.eq_ignore_ascii_case(mark))
}

pub(super) fn optional(cell: &str) -> Option<String> {
    // Full-width letters would give `Ｍ` another variant key than `M`.
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(c as u32 - '！' as u32 + '!' as u32).unwrap_or(c),
        _ => c,
    };
    (!is_blank(cell)).then(|| single_spaced(&cell.chars().map(narrow).collect::<String>()))
}

/// A yes or a no names no product, whichever column it is in.
pub(super) fn fact(title: &str, cell: &str, identifies: bool) -> Option<Fact> {
    let (name, value) = (shorten(&optional(title)?, 60), shorten(&optional(cell)?, MAX_FACT_CHARS));
    Some(Fact { identifies: identifies && flag(&value).is_none(), name, value })
}

/// An id or SKU. Orders refer to it, so `7` stays `7` when a program saves it as `7.0`.
pub(super) fn id(cell: &str) -> Option<String> {
    let code = code(cell);
    let whole = code.strip_suffix(".0").filter(|whole| whole.bytes().all(|b| b.is_ascii_digit()));
    optional(whole.unwrap_or(code))
}

/// Removes the `'007` and `="007"` that keep a spreadsheet from treating a code as a number.
pub(super) fn code(cell: &str) -> &str {
    let formula = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    formula.or(cell.strip_prefix('\'')).unwrap_or(cell)
}

/// Whether a spreadsheet has turned a long code into the likes of `4.00638E+12`.
pub(super) fn is_rounded_code(code: &str) -> bool {
    code.to_lowercase().contains("e+") && code.replace(',', ".").parse::<f64>().is_ok()
}

pub(super) fn flag(cell: &str) -> Option<bool> {
    match code(cell).to_lowercase().as_str() {
        "true" | "yes" | "y" | "1" | "1.0" | "1.00" => Some(true),
        "false" | "no" | "n" | "0" | "0.0" | "0.00" => Some(false),
        _ => None,
    }
}

/// An empty cell means published. WooCommerce marks a draft with -1.
pub(super) fn check_published(cell: &str) -> Result<(), String> {
    match flag(cell) {
        _ if cell.is_empty() => Ok(()),
        Some(true) => Ok(()),
        None if code(cell) != "-1" => {
            Err(format!("published {:?} is unclear; write TRUE or FALSE", shorten(cell, 40)))
        }
        _ => Err("not published".to_owned()),
    }
}

pub(super) fn check_status(cell: &str) -> Result<(), String> {
    let status = cell.to_lowercase();
    if is_blank(cell) || ["active", "published"].contains(&status.as_str()) {
        return Ok(());
    }
    Err(format!("not published: the status is {:?}", shorten(&status, 40)))
}

/// The last step of a path such as `Clothing > Hoodies`. A bare taxonomy number says nothing.
pub(super) fn category(path: &str) -> Option<String> {
    optional(path.rsplit('>').next()?.trim()).filter(|name| name.parse::<u64>().is_err())
}

pub(super) fn list(cell: &str) -> Vec<String> {
    cell.split([',', ';', '|', '\n'])
        .map(|item| item.trim().trim_end_matches('.'))
        .filter_map(optional)
        .collect()
}

/// As [`list`], but a comma inside a URL (`w_600,h_600`) stays, and spaces can separate URLs.
pub(super) fn photo_list(cell: &str) -> Vec<String> {
    let mut locations: Vec<String> = Vec::new();
    for part in cell.replace(" http", "\nhttp").split([';', '|', '\n']) {
        let mut inside_url = false;
        for piece in part.split(',') {
            let continues =
                inside_url && !piece.is_empty() && !piece.starts_with(' ') && !is_url(piece);
            match locations.last_mut() {
                Some(url) if continues => url.extend([",", piece.trim_end()]),
                _ if is_blank(piece.trim()) => {}
                _ => locations.push(piece.trim().to_owned()),
            }
            inside_url = (continues || is_url(piece.trim()))
                && (piece.contains('?') || !has_image_extension(piece.trim()));
        }
    }
    locations
}

pub(super) fn has_image_extension(location: &str) -> bool {
    ["jpg", "jpeg", "png", "webp", "gif", "avif", "heic"].contains(&extension(location).as_str())
}

fn extension(location: &str) -> String {
    let path = location.split(['?', '#']).next().unwrap_or_default();
    path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase()
}

/// Checks a photo's location. Photos go to customers, so a path must stay in the photo folder.
pub(super) fn photo(location: &str, alt: &str) -> Result<Photo, String> {
    let (alt, extension) = (optional(alt), extension(location));
    if ["avif", "heic", "heif"].contains(&extension.as_str()) {
        return Err(format!("Meta does not take .{extension}; use a JPEG or PNG"));
    }
    if is_url(location) {
        let location = drive_download(location).unwrap_or_else(|| location.to_owned());
        return Ok(Photo { location, alt });
    }
    let path = location.replace('\\', "/");
    if path.starts_with('/')
        || path.starts_with("www.")
        || path.contains(':')
        || path.split('/').any(|part| part == "..")
    {
        return Err("give an https:// address, or the name of a file in the photo folder".into());
    }
    Ok(Photo { location: path, alt })
}

/// The file behind a link that Google Drive gives for sharing, which itself opens a web page.
fn drive_download(link: &str) -> Option<String> {
    let (origin, path) = link.split_at(link.match_indices('/').nth(2)?.0);
    let steps: Vec<_> = path.split(['/', '?', '&', '#']).collect();
    let id = match steps[1..] {
        ["file", "d", id, ..] | ["file", "u", _, "d", id, ..] => id,
        ["open", ..] if origin.ends_with("//drive.google.com") => {
            steps.iter().find_map(|step| step.strip_prefix("id="))?
        }
        _ => return None,
    };
    (!id.contains('.')).then(|| format!("{origin}/uc?export=download&id={id}"))
}

pub(super) fn description(text: &str) -> String {
    shorten(text.trim(), MAX_DESCRIPTION_CHARS)
}

pub(super) fn html_description(html: &str) -> String {
    let html = description(html);
    if !html.contains(['<', '&']) {
        return html;
    }
    let renderer = html2text::config::with_decorator(html2text::render::TrivialDecorator::new());
    // Markup that cannot be rendered costs the product its description, not its sale.
    let text = renderer.raw_mode(true).string_from_read(html.as_bytes(), MAX_DESCRIPTION_CHARS);
    text.unwrap_or_default().trim().to_owned()
}

pub(super) fn check_length(what: &str, text: &str) -> Result<(), String> {
    match text.chars().nth(MAX_NAME_CHARS) {
        Some(_) => Err(format!(
            "{what} {:?} is over {MAX_NAME_CHARS} characters; shorten it",
            shorten(text, 40)
        )),
        None => Ok(()),
    }
}
