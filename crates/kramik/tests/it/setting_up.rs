//! A server that starts with no shop, no account and no key.

use std::path::Path;

use serde_json::json;

use crate::browser;
use crate::process::{Process, free_address};
use crate::rig::*;
use crate::signed_in::{between, client};

/// The only thing in the config is where the simulator is. Returns the set-up link.
async fn start(folder: &Path, meta: &kramik_sim::Server) -> (Process, String) {
    let address = free_address();
    std::fs::write(
        folder.join("kramik.toml"),
        format!("listen = '{address}'\n[meta]\ngraph_url = '{}'", meta.url()),
    )
    .unwrap();
    let server = Process::serve(folder, &address).await;
    let link = || {
        std::fs::read_to_string(folder.join("output"))
            .ok()?
            .split_whitespace()
            .find(|it| it.contains("/setup?"))
            .map(String::from)
    };
    (server, eventually(async || link()).await)
}

#[tokio::test]
async fn only_the_link_claims_the_server_and_only_once() {
    let (folder, meta) = (tempfile::tempdir().unwrap(), simulator("instant").await);
    let (_server, link) = start(folder.path(), &meta).await;
    let (address, token) = link.split_once("?token=").unwrap();
    let claim = async |token, browser| {
        let request = client().post(address).header("cookie", format!("kramik_claim={browser}"));
        let answer = request.form(&[("token", token), ("name", "Kala")]).send().await.unwrap();
        between(&answer.text().await.unwrap(), r#"class="key">"#, "<").map(String::from)
    };
    assert_eq!([claim("", "a").await, claim("guess", "a").await], [None, None]);
    let key = claim(token, "a").await.unwrap();

    assert_eq!([claim(token, "a").await, claim(token, "b").await], [Some(key.clone()), None]);
    assert_eq!(client().get(&link).send().await.unwrap().status(), 403);
    let shops = client()
        .get(address.replace("/setup", "/api/v1/shops"))
        .bearer_auth(key)
        .send()
        .await
        .unwrap();
    assert!(shops.text().await.unwrap().contains("Kala"));
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn chromium_goes_from_an_empty_folder_to_a_delivered_order() {
    let (folder, meta) = (tempfile::tempdir().unwrap(), simulator("instant").await);
    let (_server, link) = start(folder.path(), &meta).await;
    let photo = folder.path().join("IMG_0001.png");
    std::fs::write(&photo, PICTURE).unwrap();
    browser::run(
        "first-sale.cjs",
        &[("LINK", &link), ("META", &meta.url()), ("PHOTO", photo.to_str().unwrap())],
    )
    .await;
}

#[tokio::test]
#[ignore = "needs pebble and openssl"]
async fn a_domain_gets_its_certificate_from_an_acme_server_and_keeps_it() {
    let folder = tempfile::tempdir().unwrap();
    let (path, [listen, acme, management]) = (folder.path(), [(); 3].map(|()| free_address()));
    let command = |line: &str| {
        let mut command = tokio::process::Command::new("sh");
        command
            .args(["-c", &format!("exec {line} >/dev/null 2>&1")])
            .current_dir(path)
            .kill_on_drop(true);
        command
    };
    let pebbles_own = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=pebble \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    assert!(command(pebbles_own).status().await.unwrap().success());
    let port: u16 = listen.rsplit(':').next().unwrap().parse().unwrap();
    let settings = json!({"pebble": {"listenAddress": acme, "managementListenAddress": management, "certificate": "ca.pem", "privateKey": "key.pem", "tlsPort": port, "httpPort": 1}});
    std::fs::write(path.join("pebble.json"), settings.to_string()).unwrap();
    let pebble =
        command("pebble -config pebble.json").env("PEBBLE_VA_NOSLEEP", "1").spawn().unwrap();
    let trusting = |pem: &[u8]| {
        kramik_meta::http_client()
            .no_proxy()
            .tls_certs_only([reqwest::Certificate::from_pem(pem).unwrap()])
            .build()
            .unwrap()
    };
    let to_pebble = trusting(&std::fs::read(path.join("ca.pem")).unwrap());
    let root = eventually(async || {
        to_pebble.get(format!("https://{management}/roots/0")).send().await.ok()?.bytes().await.ok()
    })
    .await;

    let serve = format!(
        "{} serve --domain localhost --listen {listen} --acme-directory https://{acme}/dir",
        env!("CARGO_BIN_EXE_kramik")
    );
    let browser = trusting(&root);
    let serves_https = async || {
        let mut server = command(&serve).env("SSL_CERT_FILE", "ca.pem").spawn().unwrap();
        let answer = eventually(async || {
            browser.get(format!("https://localhost:{port}/healthz")).send().await.ok()
        })
        .await;
        assert_eq!(answer.status(), 200);
        server.kill().await.unwrap();
    };
    serves_https().await;
    drop(pebble);
    serves_https().await;
}
