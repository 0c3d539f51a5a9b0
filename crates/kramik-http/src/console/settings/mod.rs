//! A shop's settings. Those of a shop that the config declares can only be read.

mod sections;
mod values;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use kramik_engine::keys::sha256;
use kramik_engine::{PhotoError, ShopOptions};
use sections::{Field, Kind, SECTIONS, Section};
use serde_json::Value;
use values::{row_count, row_name, value_at};

use super::catalogue::photo_link;
use super::error::{Outcome, Problem, refusal_of};
use super::filters;
use super::form::{PathParams, Posted, Typed, Upload};
use super::page::{Page, ShopPage};
use crate::{App, Shared};

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/shops/{shop}/settings", get(list))
        .route("/shops/{shop}/settings/{section}", get(show).post(save))
}

#[derive(Template)]
#[template(path = "settings.html")]
struct List<'a> {
    page: &'a Page,
}

async fn list(page: ShopPage) -> Outcome {
    page.render(&List { page: &page })
}

struct Input {
    name: String,
    field: &'static Field,
}

#[derive(Template)]
#[template(path = "section.html")]
struct Form<'a> {
    page: &'a Page,
    section: &'static Section,
    /// The cards of the form, each with its title and its number if it is a row.
    groups: Vec<(Option<(&'static str, usize)>, Vec<Input>)>,
    typed: Typed,
    options: &'a ShopOptions,
    /// The line that shows the chat on the owner's site.
    script: Option<String>,
    problem: Option<String>,
}

impl Form<'_> {
    fn is_set(&self, key: &str) -> bool {
        !value_at(&self.options.declaration, key).is_null()
    }

    fn version(&self) -> String {
        version(self.section, &self.options.declaration)
    }
}

/// Changes whenever one of the section's values does, so that a stale page can be told.
fn version(section: &Section, table: &Value) -> String {
    let fields = section.fields.iter().filter(|it| it.kind != Kind::Secret);
    let keys = fields.map(|it| it.key).chain(section.rows.map(|it| it.0));
    format!("{:.16}", sha256(&keys.map(|key| value_at(table, key).to_string()).collect::<String>()))
}

fn find(
    app: &App,
    (shop, path): (String, String),
) -> Result<(Arc<ShopOptions>, &'static Section), Problem> {
    let section = SECTIONS.iter().find(|it| it.path == path);
    app.engine.registry().shop_options(&shop).zip(section).ok_or_else(Problem::not_found)
}

fn form<'a>(
    page: &'a Page,
    app: &App,
    options: &'a ShopOptions,
    section: &'static Section,
    typed: Typed,
) -> Form<'a> {
    let mut groups = Vec::new();
    if let Some((_, title, fields)) = section.rows {
        let inputs =
            |row| fields.iter().map(|field| Input { name: row_name(row, field), field }).collect();
        groups.extend((0..row_count(&typed)).map(|row| (Some((title, row + 1)), inputs(row))));
    }
    if !section.fields.is_empty() {
        groups.push((
            None,
            section.fields.iter().map(|field| Input { name: field.key.into(), field }).collect(),
        ));
    }
    let script = app
        .engine
        .registry()
        .public_link("/widget.js")
        .filter(|_| section.removable == Some("widget") && options.widget_origins.is_some());
    let script = script.map(|it| {
        format!(r#"<script src="{it}" data-shop="{}" async></script>"#, options.profile.id)
    });
    Form { page, section, groups, typed, options, script, problem: None }
}

async fn show(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<(String, String)>,
) -> Outcome {
    let (options, section) = find(&app, path)?;
    page.render(&form(
        &page,
        &app,
        &options,
        section,
        values::form_of(section, &options.declaration),
    ))
}

/// Keeps each chosen picture, and puts its location in its field. Returns why one was refused.
async fn take_pictures(
    app: &App,
    shop: &str,
    inputs: &mut Form<'_>,
    files: Vec<Upload>,
) -> Result<Option<String>, Problem> {
    for input in
        inputs.groups.iter().flat_map(|it| &it.1).filter(|it| it.field.kind == Kind::Picture)
    {
        if inputs.typed.has(&format!("remove.{}", input.name)) {
            inputs.typed.set(&input.name, "");
        }
        let Some(file) = files.iter().find(|it| it.field == format!("file.{}", input.name)) else {
            continue;
        };
        match app.engine.media.add_shop_photo(shop, file.bytes.clone()).await {
            Ok(location) => inputs.typed.set(&input.name, location),
            Err(PhotoError::Refused(cause)) => {
                return Ok(Some(format!("{}: {cause}", input.field.label)));
            }
            Err(PhotoError::Store(error)) => return Err(error.into()),
        }
    }
    Ok(None)
}

/// Returns why the form was not taken, if it was not.
async fn store(app: &App, form: &Form<'_>) -> Result<Option<String>, Problem> {
    let (section, table, typed) = (form.section, &*form.options.declaration, &form.typed);
    let mut new = table.clone();
    match section.removable.filter(|_| typed.has("turn_off")) {
        Some(key) => values::set(&mut new, key, Value::Null),
        None => match values::changed(section, table, typed) {
            Ok(changed) => new = changed,
            Err(cause) => return Ok(Some(cause)),
        },
    }
    if new != *table && typed.has("version") && typed.get("version") != form.version() {
        return Ok(Some(
            "these settings have changed since the page was loaded; save again to replace them"
                .into(),
        ));
    }
    let stored = app.engine.management.put_shop(&form.options.profile.id, new).await;
    Ok(stored.err().map(refusal_of).transpose()?.map(|cause| values::with_label(section, cause)))
}

async fn save(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<(String, String)>,
    posted: Posted<Typed>,
) -> Outcome {
    let (options, section) = find(&app, path)?;
    let mut form = form(&page, &app, &options, section, posted.form);
    let refusal = match take_pictures(&app, &options.profile.id, &mut form, posted.files).await? {
        None => store(&app, &form).await?,
        refusal => refusal,
    };
    match refusal {
        Some(cause) => {
            page.render_refused(&Form { problem: Some(format!("Not saved: {cause}.")), ..form })
        }
        None if section.path == "delivery" && !page.guide.is_empty() => {
            page.done("test-chat", "Saved. Now try your shop.")
        }
        None => page.done(&format!("settings/{}", section.path), "Saved."),
    }
}
