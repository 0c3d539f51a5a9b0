//! Somebody at the sample shop's catalogue pages, without a browser.

use reqwest::header::{CONTENT_TYPE, COOKIE, SET_COOKIE};
use reqwest::{Response, StatusCode};

use crate::rig::API_KEY;

pub struct Owner {
    http: reqwest::Client,
    shop_url: String,
    cookie: String,
    csrf: String,
}

fn encode(fields: &[(&str, &str)]) -> String {
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

pub fn field(page: &str, name: &str) -> String {
    let (_, rest) = page.split_once(&format!("name=\"{name}\" value=\"")).expect(name);
    rest.split('"').next().unwrap().to_owned()
}

fn first_cookie(response: &Response) -> String {
    let line = response.headers().get(SET_COOKIE).map_or("", |line| line.to_str().unwrap());
    line.split(';').next().unwrap().to_owned()
}

impl Owner {
    pub async fn at(server: &str) -> Self {
        let http =
            kramik_meta::http_client().no_proxy().redirect(reqwest::redirect::Policy::none());
        let http = http.build().unwrap();
        let sign_in = http.post(format!("{server}/sign-in")).body(encode(&[("key", API_KEY)]));
        let cookie = first_cookie(&sign_in.send().await.unwrap());
        let shop_url = format!("{server}/shops/himal");
        let mut owner = Self { http, shop_url, cookie, csrf: String::new() };
        owner.csrf = field(&owner.reads("more").await, "csrf");
        owner
    }

    pub async fn reads(&self, path: &str) -> String {
        let request =
            self.http.get(format!("{}/{path}", self.shop_url)).header(COOKIE, &self.cookie);
        request.send().await.unwrap().error_for_status().unwrap().text().await.unwrap()
    }

    /// The flash message of a redirect, or else the page.
    async fn send(&self, path: &str, content_type: &str, body: String) -> String {
        let request =
            self.http.post(format!("{}/{path}", self.shop_url)).header(COOKIE, &self.cookie);
        let response = request.header(CONTENT_TYPE, content_type).body(body).send().await.unwrap();
        if response.status() != StatusCode::SEE_OTHER {
            return response.text().await.unwrap();
        }
        percent_encoding::percent_decode_str(&first_cookie(&response)).decode_utf8_lossy().into()
    }

    pub async fn posts(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let body = format!("csrf={}&{}", self.csrf, encode(fields));
        self.send(path, "application/x-www-form-urlencoded", body).await
    }

    /// For a product with no options.
    pub async fn edits(&self, product: &str, action: &str, typed: &str) -> String {
        let fields =
            [("product", product), ("variant", "default"), ("action", action), ("typed", typed)];
        self.posts("catalogue", &fields).await
    }

    pub async fn uploads(&self, sheet: &str) -> String {
        let part = "--edge\r\nContent-Disposition: form-data; name=";
        let body = format!(
            "{part}\"csrf\"\r\n\r\n{}\r\n{part}\"sheet\"; filename=\"new.csv\"\r\n\r\n{sheet}\r\n--edge--\r\n",
            self.csrf
        );
        self.send("catalogue/sheet", "multipart/form-data; boundary=edge", body).await
    }

    pub async fn applies(&self, sheet: &str) {
        self.uploads(sheet).await;
        let hash = field(&self.reads("catalogue/sheet").await, "hash");
        let said = self.posts("catalogue/sheet/apply", &[("hash", &hash)]).await;
        assert!(said.contains("now sells"), "{said}");
    }
}
