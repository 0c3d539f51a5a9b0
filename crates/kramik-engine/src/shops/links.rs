//! Reads a linked catalogue: a Google Sheet, a Shopify or WooCommerce shop, or any product file.

use std::time::Duration;

use bytes::Bytes;
use kramik_commerce::Currency;
use kramik_commerce::catalog::{MAX_BYTES, shopify_sheet, woocommerce_sheet};
use serde_json::Value;
use url::Url;

use crate::media::fetch::{Fetcher, Limits};

const LIMITS: Limits = Limits { bytes: MAX_BYTES, time: Duration::from_secs(20) };
/// The largest pages that the two give.
const SHOPIFY_PAGE: usize = 250;
const WOOCOMMERCE_PAGE: usize = 100;
/// Shopify lists no more than this.
const MOST_ITEMS: usize = 25_000;
const WOOCOMMERCE_PATH: &str = "/wp-json/wc/store/v1/products";

/// The sheet behind the link. The error is the cause alone, in an owner's words.
pub(super) async fn fetch(
    fetcher: &Fetcher,
    link: &Url,
    currency: &Currency,
) -> Result<Bytes, String> {
    let path = link.path().trim_end_matches('/');
    if let Some(export) = google_export(link) {
        let advice =
            "share the sheet with \"Anyone with the link\", and check that it still exists";
        return match get(fetcher, &export).await {
            Ok(bytes) if !is_markup(&bytes) => Ok(bytes),
            Ok(_) => Err(format!("Google asks for a sign-in; {advice}")),
            Err(cause) if cause.contains("answered 4") => Err(format!("{cause}; {advice}")),
            failure => failure,
        };
    }
    if let Some(shop) = path.strip_suffix("/products.json") {
        return shopify(fetcher, link, shop).await;
    }
    if let Some((shop, _)) = path.split_once("/wp-json") {
        return woocommerce(fetcher, link, shop, currency).await;
    }
    let names_file = path.rsplit('/').next().is_some_and(|name| name.contains('.'));
    let direct = match get(fetcher, link).await {
        Ok(bytes) if is_markup(&bytes) => {
            Err("it is a web page, and neither a sheet nor a Shopify or WooCommerce shop".into())
        }
        Ok(bytes) if !path.is_empty() || bytes.contains(&b',') => return Ok(bytes),
        other => other,
    };
    if !names_file {
        for shop in [path, ""].into_iter().take(if path.is_empty() { 1 } else { 2 }) {
            if first_page(fetcher, &at(link, shop, "/products.json", "limit=1"))
                .await
                .is_some_and(|it| it["products"].is_array())
            {
                return shopify(fetcher, link, shop).await;
            }
            if first_page(fetcher, &at(link, shop, WOOCOMMERCE_PATH, "per_page=1"))
                .await
                .is_some_and(|it| it.is_array())
            {
                return woocommerce(fetcher, link, shop, currency).await;
            }
        }
    }
    direct
}

async fn get(fetcher: &Fetcher, url: &Url) -> Result<Bytes, String> {
    let fetched = fetcher.url(url.as_str(), None, &LIMITS).await?;
    Ok(fetched.content.map(|blob| blob.bytes).unwrap_or_default())
}

async fn first_page(fetcher: &Fetcher, url: &Url) -> Option<Value> {
    serde_json::from_slice(&get(fetcher, url).await.ok()?).ok()
}

fn is_markup(bytes: &[u8]) -> bool {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"<")
}

fn at(link: &Url, shop: &str, path: &str, query: &str) -> Url {
    let mut url = link.clone();
    url.set_path(&format!("{shop}{path}"));
    url.set_query(Some(query));
    url.set_fragment(None);
    url
}

/// The address of the CSV behind a link that Google Sheets gives for sharing or publishing.
fn google_export(link: &Url) -> Option<Url> {
    let steps: Vec<_> = link.path_segments()?.collect();
    let (path, format) = match steps[..] {
        ["spreadsheets", "d", "e", id, ..] | ["spreadsheets", "u", _, "d", "e", id, ..] => {
            (format!("/spreadsheets/d/e/{id}/pub"), "output=csv")
        }
        ["spreadsheets", "d", id, ..] | ["spreadsheets", "u", _, "d", id, ..] => {
            (format!("/spreadsheets/d/{id}/export"), "format=csv")
        }
        _ => return None,
    };
    let mut pairs = link.fragment().into_iter().chain(link.query()).flat_map(|it| it.split('&'));
    let tab = pairs.find(|pair| pair.starts_with("gid=")).map(|pair| format!("&{pair}"));
    Some(at(link, "", &path, &format!("{format}{}", tab.unwrap_or_default())))
}

/// Reads pages until one is short. One page that fails fails them all, or products would vanish.
async fn all_pages(
    fetcher: &Fetcher,
    size: usize,
    list: &str,
    url_of: impl Fn(usize) -> Url,
) -> Result<Vec<Value>, String> {
    let (mut all, mut bytes) = (Vec::new(), 0);
    for number in 1..=MOST_ITEMS / size {
        let body = match get(fetcher, &url_of(number)).await {
            // WordPress refuses a page past the last one.
            Err(cause) if number > 1 && list.is_empty() && cause.contains("answered 400") => break,
            body => body?,
        };
        bytes += body.len();
        if bytes > 4 * MAX_BYTES {
            return Err("the shop lists too much".into());
        }
        let mut page: Value = serde_json::from_slice(&body).unwrap_or_default();
        let Some(Value::Array(items)) = page.pointer_mut(list).map(Value::take) else {
            return Err(
                "the shop does not list its products; it may be locked with a password".into()
            );
        };
        let is_last = items.len() < size;
        all.extend(items);
        if is_last {
            break;
        }
    }
    Ok(all)
}

async fn shopify(fetcher: &Fetcher, link: &Url, shop: &str) -> Result<Bytes, String> {
    let page =
        |number| at(link, shop, "/products.json", &format!("limit={SHOPIFY_PAGE}&page={number}"));
    Ok(shopify_sheet(&all_pages(fetcher, SHOPIFY_PAGE, "/products", page).await?).into())
}

async fn woocommerce(
    fetcher: &Fetcher,
    link: &Url,
    shop: &str,
    currency: &Currency,
) -> Result<Bytes, String> {
    let page = |kind: &str, number| {
        at(
            link,
            shop,
            WOOCOMMERCE_PATH,
            &format!("{kind}per_page={WOOCOMMERCE_PAGE}&page={number}"),
        )
    };
    let products = all_pages(fetcher, WOOCOMMERCE_PAGE, "", |number| page("", number)).await?;
    let mut variations = Vec::new();
    if products.iter().any(|it| !it["variations"][0].is_null()) {
        variations =
            all_pages(fetcher, WOOCOMMERCE_PAGE, "", |number| page("type=variation&", number))
                .await?;
    }
    let sheet = woocommerce_sheet(&products, &variations, currency);
    sheet.map(Bytes::from).map_err(|problem| format!("the shop {problem}"))
}

#[test]
fn a_shared_or_published_sheet_leads_to_its_csv() {
    for (link, export) in [
        ("d/1A/edit?usp=sharing#gid=7", "d/1A/export?format=csv&gid=7"),
        ("u/0/d/1A/htmlview", "d/1A/export?format=csv"),
        ("d/e/2PACX-1/pubhtml?gid=3&single=true", "d/e/2PACX-1/pub?output=csv&gid=3"),
    ] {
        let whole = |rest| format!("https://docs.google.com/spreadsheets/{rest}");
        assert_eq!(google_export(&whole(link).parse().unwrap()).unwrap().as_str(), whole(export));
    }
}
