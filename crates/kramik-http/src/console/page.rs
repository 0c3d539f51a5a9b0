//! Who is looking, at which shop, and what the layout needs to draw around a page.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::header::SET_COOKIE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{Html, IntoResponse, Redirect, Response};
use jiff::tz::TimeZone;
use kramik_core::{AccountId, Channel, Timestamp};
use kramik_engine::plain_words;
use kramik_shop::Shop;
use kramik_store::Session;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::cookie;
use super::error::{Outcome, Problem};
use crate::App;
use crate::access::Access;

const FLASH_COOKIE: &str = "kramik_flash";
/// The longest flash message. Once encoded, this many Devanagari letters still fit in a cookie.
const LONGEST_FLASH: usize = 300;
const LONGEST_TYPED: usize = 100;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// A template that extends `layout.html` has this in a field named `page`.
#[derive(Clone)]
pub struct Page {
    pub viewer: Session,
    /// The shop in the path. With none, the viewer is looking at all of their accounts.
    pub scope: Option<Arc<Shop>>,
    pub now: Timestamp,
    pub flash: Option<Flash>,
    /// The hash of the session's cookie, as it is stored.
    pub session: String,
    /// The steps of setting up, until the shop is connected.
    pub guide: Vec<Step>,
    pub(super) csrf_token: String,
    /// Tells this drawing of a form from every other.
    pub(super) nonce: String,
    pub(super) path: String,
}

/// The [`Page`] of a route that always has `{shop}` in its path.
pub struct ShopPage {
    pub page: Page,
    pub shop: Arc<Shop>,
}

#[derive(Clone)]
pub struct Flash {
    pub is_good: bool,
    pub text: String,
    /// The id of the field that was refused, and what was typed in it.
    typed: Option<(String, String)>,
}

#[derive(Clone)]
pub struct Step {
    pub label: &'static str,
    pub path: &'static str,
    /// `done`, `next` or nothing.
    pub state: &'static str,
}

pub struct Tab {
    pub label: &'static str,
    pub href: String,
    /// An SVG path, 24 units square.
    pub icon: &'static str,
    pub is_current: bool,
}

/// The label, the sections that it covers, whether it needs a shop, and the icon.
const TABS: [(&str, &[&str], bool, &str); 5] = [
    ("Inbox", &["inbox", "missed"], false, "M4 5h16v11H10l-4 4v-4H4z"),
    ("Orders", &["orders", "sales"], true, "M4 8l8-4 8 4v9l-8 4-8-4zM4 8l8 4 8-4M12 12v9"),
    ("Catalogue", &["catalogue", "answers"], true, "M4 4h8l9 9-8 8-9-9zM8.5 8.5h.01"),
    ("Timings", &["timings"], false, "M4 6h7M8 12h9M14 18h6"),
    (
        "More",
        &["more", "logins", "accounts", "settings", "connect", "checkup", "test-chat"],
        false,
        "M4 7h16M4 12h16M4 17h16",
    ),
];

impl Page {
    pub fn is_operator(&self) -> bool {
        matches!(self.viewer, Session::Operator)
    }

    pub fn access(&self) -> Access {
        Access::of(&self.viewer)
    }

    /// The accounts whose chats this scope shows.
    pub fn accounts(&self, app: &App) -> HashMap<AccountId, Channel> {
        match self.shop_id() {
            Some(shop) => app.engine.registry().accounts_of(Some(shop)),
            None => self.access().listed_accounts(&app.engine.registry()),
        }
    }

    /// The address of a page in the same scope, such as `link("orders")`.
    pub fn link(&self, rest: &str) -> String {
        match &self.scope {
            Some(shop) => shop_link(&shop.profile().id, rest),
            None => format!("/{rest}"),
        }
    }

    pub fn shop_id(&self) -> Option<&str> {
        self.scope.as_ref().map(|shop| shop.profile().id.as_str())
    }

    pub fn scope_name(&self) -> &str {
        self.scope.as_ref().map_or("All accounts", |shop| &shop.profile().name)
    }

    pub fn tabs(&self) -> Vec<Tab> {
        let section = self.path.split('/').nth(if self.scope.is_some() { 3 } else { 1 });
        let shown = TABS.iter().filter(|(_, _, needs_shop, _)| self.scope.is_some() || !needs_shop);
        let tabs = shown.map(|&(label, sections, _, icon)| Tab {
            label,
            icon,
            href: self.link(sections[0]),
            is_current: section.is_some_and(|section| sections.contains(&section)),
        });
        tabs.collect()
    }

    pub fn csrf_token(&self) -> &str {
        &self.csrf_token
    }

    pub fn csrf_field(&self) -> String {
        format!(r#"<input type="hidden" name="csrf" value="{}.{}">"#, self.csrf_token, self.nonce)
    }

    /// What was typed in this field of the form that has just been refused.
    pub fn typed(&self, field: &str) -> Option<&str> {
        let (id, text) = self.flash.as_ref()?.typed.as_ref()?;
        (id == field).then_some(text)
    }

    /// Draws a form again with what was typed, and says why it was not taken.
    pub fn render_refused(&self, template: &impl Template) -> Outcome {
        Ok((StatusCode::UNPROCESSABLE_ENTITY, self.render(template)?).into_response())
    }

    /// A moment in the shop's time zone: `14:05` today, and `3 Jan, 14:05` before that.
    pub fn time(&self, at: &Timestamp) -> String {
        let zone = self.scope.as_ref().map(|shop| shop.profile().timezone.clone());
        let local = |at: Timestamp| {
            let at = jiff::Timestamp::from_millisecond(at.millis()).unwrap_or_default();
            at.to_zoned_datetime(zone.clone().unwrap_or(TimeZone::UTC))
        };
        let (then, now) = (local(*at), local(self.now));
        let form = match then.date() == now.date() {
            true => "%H:%M",
            false if then.year() == now.year() => "%-d %b, %H:%M",
            false => "%-d %b %Y, %H:%M",
        };
        format!("{}{}", then.strftime(form), if zone.is_some() { "" } else { " UTC" })
    }

    /// Draws a page, and uses up the flash message that it shows.
    pub fn render(&self, template: &impl Template) -> Outcome {
        let mut response = Html(template.render()?).into_response();
        if self.flash.is_some() {
            set_flash(&mut response, "", 0);
        }
        Ok(response)
    }

    /// Goes to `link(rest)`, which then says what was done.
    pub fn done(&self, rest: &str, text: impl AsRef<str>) -> Outcome {
        Ok(self.redirect(rest, '1', text.as_ref(), ""))
    }

    /// Goes to `link(rest)`, which then says why nothing was done.
    pub fn refused(&self, rest: &str, text: impl AsRef<str>) -> Outcome {
        Ok(self.redirect(rest, '0', &plain_words(text.as_ref()), ""))
    }

    /// As [`Self::refused`], and the page then has `typed` in that field.
    pub fn refused_field(
        &self,
        rest: &str,
        text: impl AsRef<str>,
        (field, typed): (&str, &str),
    ) -> Outcome {
        let typed = format!("|{}|{}", encoded(field), encoded(&format!("{typed:.LONGEST_TYPED$}")));
        Ok(self.redirect(rest, '0', &plain_words(text.as_ref()), &typed))
    }

    fn redirect(&self, rest: &str, is_good: char, text: &str, typed: &str) -> Response {
        let mut response = Redirect::to(&self.link(rest)).into_response();
        let text: String = text.chars().take(LONGEST_FLASH).collect();
        set_flash(&mut response, &format!("{is_good}{}{typed}", encoded(&text)), 30);
        response
    }
}

impl Flash {
    pub(super) fn read(headers: &HeaderMap) -> Option<Self> {
        let (is_good, text) = cookie(headers, FLASH_COOKIE)?.split_at_checked(1)?;
        let mut parts =
            text.split('|').map(|it| percent_decode_str(it).decode_utf8_lossy().into_owned());
        Some(Self {
            is_good: is_good == "1",
            text: parts.next()?,
            typed: parts.next().zip(parts.next()),
        })
    }
}

fn set_flash(response: &mut Response, value: &str, seconds: u32) {
    let line = format!("{FLASH_COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax");
    response.headers_mut().extend(HeaderValue::try_from(line).map(|line| (SET_COOKIE, line)));
}

/// Text as one segment of a path, or one value of a query.
pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn shop_link(shop: &str, rest: &str) -> String {
    format!("/shops/{}/{rest}", encoded(shop))
}

impl<S: Send + Sync> FromRequestParts<S> for Page {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Problem> {
        request.extensions.get().cloned().ok_or_else(Problem::not_found)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for ShopPage {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, state: &S) -> Result<Self, Problem> {
        let page = Page::from_request_parts(request, state).await?;
        Ok(Self { shop: page.scope.clone().ok_or_else(Problem::not_found)?, page })
    }
}

impl Deref for ShopPage {
    type Target = Page;

    fn deref(&self) -> &Page {
        &self.page
    }
}
