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
pub use sections::ACCOUNT;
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

/// A card of the form, with its title and its number if it is a row.
type Group = (Option<(&'static str, usize)>, Vec<Input>);

#[derive(Template)]
#[template(path = "section.html")]
pub struct Form<'a> {
    page: &'a Page,
    section: &'static Section,
    groups: Vec<Group>,
    typed: Typed,
    table: &'a Value,
    is_stored: bool,
    /// The line that shows the chat on the owner's site.
    script: Option<String>,
    problem: Option<String>,
}

impl<'a> Form<'a> {
    /// With nothing typed, it is filled in from the table.
    pub fn new(
        page: &'a Page,
        section: &'static Section,
        table: &'a Value,
        is_stored: bool,
        typed: Option<Typed>,
    ) -> Self {
        let (typed, mut groups) =
            (typed.unwrap_or_else(|| values::form_of(section, table)), Vec::new());
        if let Some((_, title, fields)) = section.rows {
            let inputs = |row| {
                fields.iter().map(|field| Input { name: row_name(row, field), field }).collect()
            };
            groups.extend((0..row_count(&typed)).map(|row| (Some((title, row + 1)), inputs(row))));
        }
        if !section.fields.is_empty() {
            groups.push((
                None,
                section
                    .fields
                    .iter()
                    .map(|field| Input { name: field.key.into(), field })
                    .collect(),
            ));
        }
        Self { page, section, groups, typed, table, is_stored, script: None, problem: None }
    }

    pub fn refused(self, cause: String) -> Self {
        Self {
            problem: Some(format!("Not saved: {}.", values::with_label(self.section, cause))),
            ..self
        }
    }

    /// The table with what was typed, or why that cannot be taken.
    pub fn new_table(&self) -> Result<Value, String> {
        let mut new = self.table.clone();
        match self.section.removable.filter(|_| self.typed.has("turn_off")) {
            Some(key) => values::set(&mut new, key, Value::Null),
            None => new = values::changed(self.section, self.table, &self.typed)?,
        }
        match new != *self.table
            && self.typed.has("version")
            && self.typed.get("version") != self.version()
        {
            true => Err(
                "these settings have changed since the page was loaded; save again to replace them"
                    .into(),
            ),
            false => Ok(new),
        }
    }

    fn is_set(&self, key: &str) -> bool {
        !value_at(self.table, key).is_null()
    }

    fn version(&self) -> String {
        version(self.section, self.table)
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

async fn show(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<(String, String)>,
) -> Outcome {
    let (options, section) = find(&app, path)?;
    let script = app
        .engine
        .registry()
        .public_link("/widget.js")
        .filter(|_| section.removable == Some("widget") && options.widget_origins.is_some());
    let script = script.map(|it| {
        format!(r#"<script src="{it}" data-shop="{}" async></script>"#, options.profile.id)
    });
    page.render(&Form {
        script,
        ..Form::new(&page, section, &options.declaration, options.is_stored, None)
    })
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

async fn save(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<(String, String)>,
    posted: Posted<Typed>,
) -> Outcome {
    let (options, section) = find(&app, path)?;
    let (id, mut form) = (
        &options.profile.id,
        Form::new(&page, section, &options.declaration, options.is_stored, Some(posted.form)),
    );
    let refusal = match (take_pictures(&app, id, &mut form, posted.files).await?, form.new_table())
    {
        (Some(cause), _) | (_, Err(cause)) => Some(cause),
        (None, Ok(table)) => {
            app.engine.management.put_shop(id, table).await.err().map(refusal_of).transpose()?
        }
    };
    match refusal {
        Some(cause) => page.render_refused(&form.refused(cause)),
        None => match warning(&app, id, section) {
            None if section.path == "delivery" && !page.guide.is_empty() => {
                page.done("test-chat", "Saved. Now try your shop.")
            }
            warning => {
                page.done(&format!("settings/{}", section.path), warning.unwrap_or("Saved.".into()))
            }
        },
    }
}

/// Says so if what was saved will do less than the owner expects.
fn warning(app: &App, shop: &str, section: &Section) -> Option<String> {
    const PAST: &str = "Saved, but its last day has passed.";
    let options = app.engine.registry().shop_options(shop)?;
    match section.path {
        "delivery" => options.profile.unknown_place().map(|name| {
            format!("Saved. “{name:.60}” is not a known place, so only an address with those very words is in that zone.")
        }),
        "sale" => options.profile.has_past_sale(app.engine.now()).then(|| PAST.into()),
        "holiday" => options.profile.has_past_holiday(app.engine.now()).then(|| PAST.into()),
        _ => None,
    }
}
