//! Somebody who has signed in to the console, with no browser.

use reqwest::header::COOKIE;
use reqwest::{RequestBuilder, Response};

use crate::rig::Rig;

pub struct Visitor<'a> {
    pub rig: &'a Rig,
    pub cookie: String,
    pub csrf: String,
}

pub fn client() -> reqwest::Client {
    fn build() -> reqwest::Client {
        let builder = kramik_meta::http_client().no_proxy().pool_max_idle_per_host(0);
        builder.redirect(reqwest::redirect::Policy::none()).build().unwrap()
    }
    // A test has a thread and a runtime of its own, and building a client is slow.
    thread_local!(static CLIENT: reqwest::Client = build());
    CLIENT.with(Clone::clone)
}

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

pub fn signing_in(rig: &Rig, key: &str) -> RequestBuilder {
    client().post(rig.url("/sign-in")).form(&[("key", key)])
}

impl<'a> Visitor<'a> {
    pub async fn with_key(rig: &'a Rig, key: &str) -> Self {
        let answer = signing_in(rig, key).send().await.unwrap();
        let header = |name| answer.headers()[name].to_str().unwrap();
        let cookie = header("set-cookie").split(';').next().unwrap().to_owned();
        let visitor = Self { rig, cookie, csrf: String::new() };
        let more = visitor.page(&header("location").replace("inbox", "more")).await;
        Self { csrf: between(&more, r#"name="csrf" value=""#, "\"").unwrap().into(), ..visitor }
    }

    pub async fn get(&self, path: &str) -> Response {
        client().get(self.rig.url(path)).header(COOKIE, &self.cookie).send().await.unwrap()
    }

    pub async fn page(&self, path: &str) -> String {
        let answer = self.get(path).await;
        assert_eq!(answer.status(), 200, "{path}");
        answer.text().await.unwrap()
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let fields = [fields, &[("csrf", &self.csrf)]].concat();
        client().post(self.rig.url(path)).header(COOKIE, &self.cookie).form(&fields)
    }

    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Response {
        self.form(path, fields).send().await.unwrap()
    }

    /// Posts a form, and returns what the next page says of it.
    pub async fn outcome(&self, path: &str, fields: &[(&str, &str)]) -> String {
        said(self.post(path, fields).await).await
    }

    /// Loads a page, so that the next forms count as that page's.
    pub async fn open(&mut self, path: &str) -> String {
        let page = self.page(path).await;
        self.csrf = between(&page, r#"name="csrf" value=""#, "\"").unwrap().into();
        page
    }

    pub async fn new_key(&self, shop: &str) -> String {
        let page =
            self.post("/logins", &[("shop", shop), ("name", "Sita")]).await.text().await.unwrap();
        between(&page, r#"class="key">"#, "<").unwrap().into()
    }
}

/// The flash message of a redirect, or else the page.
pub async fn said(answer: Response) -> String {
    let flash = answer.headers().get("set-cookie").filter(|_| answer.status().is_redirection());
    match flash.and_then(|it| between(it.to_str().unwrap(), "kramik_flash=", ";")) {
        Some(flash) => percent_encoding::percent_decode_str(&flash[1..]).decode_utf8_lossy().into(),
        None => answer.text().await.unwrap(),
    }
}
