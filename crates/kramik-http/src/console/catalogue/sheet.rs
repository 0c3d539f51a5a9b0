//! Uploading a sheet, looking over what it would change, and applying it.

use askama::Template;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect};
use kramik_engine::{Proposal, ShopRevision};
use kramik_shop::owner::{Item, VariantEdit};
use serde::Deserialize;

use super::{counted, file_name, item_name, refusal, stock_words};
use crate::console::error::{Outcome, Problem};
use crate::console::form::Posted;
use crate::console::page::{Page, ShopPage, encoded};
use crate::{App, Shared};

const HERE: &str = "catalogue/sheet";
/// The most lines listed for each kind of change. The count above the list includes them all.
const MOST_LINES: usize = 200;
const LONGEST_NAME: usize = 120;

#[derive(Default)]
struct Line {
    subject: String,
    before: String,
    after: String,
    note: String,
}

struct Section {
    title: &'static str,
    tone: &'static str,
    count: usize,
    lines: Vec<Line>,
}

#[derive(Template)]
#[template(path = "catalogue/sheet.html")]
struct SheetPage<'a> {
    page: &'a Page,
    revision: &'a ShopRevision,
    proposal: Option<Proposal>,
    sections: Vec<Section>,
    problem: Option<String>,
}

fn section<T>(
    title: &'static str,
    tone: &'static str,
    all: &[T],
    line: impl Fn(&T) -> Line,
) -> Section {
    Section {
        title,
        tone,
        count: all.len(),
        lines: all.iter().take(MOST_LINES).map(line).collect(),
    }
}

fn row_line(note: &kramik_commerce::RowIssue) -> Line {
    Line { subject: format!("Row {}", note.row), note: note.reason.clone(), ..Line::default() }
}

/// The changes that the sheet would make. What would stop being sold comes first.
fn changes(revision: &ShopRevision, proposal: &Proposal) -> Vec<Section> {
    let (difference, currency) = (&proposal.difference, &revision.shop.profile().currency);
    let price = |item: &Item| match item.was {
        Some(was) => format!("{} (was {})", currency.format(item.price), currency.format(was)),
        None => currency.format(item.price),
    };
    let line = |item: &Item, before, after| Line {
        subject: item_name(&item.name, &item.label),
        before,
        after,
        note: String::new(),
    };
    let ended = |(item, edit): &(Item, VariantEdit)| {
        let cells = [
            edit.price.map(|it| currency.format(it)),
            edit.stock.map(|it| stock_words(&it.stock())),
        ];
        line(item, cells.into_iter().flatten().collect::<Vec<_>>().join(", "), String::new())
    };
    vec![
        section("Rows skipped", "bad", &proposal.skipped, row_line),
        section("No longer sold", "bad", &difference.gone, |it| line(it, price(it), String::new())),
        section("Your edits that end", "warn", &difference.ended_edits, ended),
        section("Prices", "accent", &difference.prices, |it| {
            line(&it.after, price(&it.before), price(&it.after))
        }),
        section("Stock", "accent", &difference.stock, |it| {
            line(&it.after, stock_words(&it.before.left), stock_words(&it.after.left))
        }),
        section("New", "good", &difference.new, |it| line(it, String::new(), price(it))),
        section("Names, words or photos", "accent", &difference.changed_descriptions, |name| {
            Line { subject: name.clone(), ..Line::default() }
        }),
        section("Worth a look", "warn", &proposal.warnings, row_line),
    ]
}

async fn draw(page: &ShopPage, app: &App, problem: Option<String>) -> Outcome {
    let shop = &page.shop.profile().id;
    let (revision, _) = app.engine.shops.latest_revision(shop).await?;
    let (proposal, problem) = match problem {
        Some(problem) => (None, Some(problem)),
        None => match app.engine.shops.proposal(shop).await {
            Ok(proposal) => (proposal, None),
            Err(error) => (None, Some(refusal(error)?)),
        },
    };
    let mut sections = match &proposal {
        Some(proposal) => changes(&revision, proposal),
        None => vec![section("Rows skipped", "bad", &revision.skipped, row_line)],
    };
    sections.retain(|section| section.count > 0);
    page.render(&SheetPage { page, revision: &revision, proposal, sections, problem })
}

pub async fn show(page: ShopPage, State(app): Shared) -> Outcome {
    draw(&page, &app, None).await
}

pub async fn upload(page: ShopPage, State(app): Shared, posted: Posted) -> Outcome {
    let Some(file) = posted.files.into_iter().next() else {
        return page.refused(HERE, "Choose a file first.");
    };
    let name = file_name(&file.file_name).chars().filter(|c| !c.is_control()).take(LONGEST_NAME);
    match app.engine.shops.propose_sheet(&page.shop.profile().id, name.collect(), file.bytes).await
    {
        Ok(()) => Ok(Redirect::to(&page.link(HERE)).into_response()),
        // The error gets a page of its own, since it can be too long for a flash message.
        Err(error) => {
            let drawn = draw(&page, &app, Some(refusal(error)?)).await?;
            Ok((StatusCode::UNPROCESSABLE_ENTITY, drawn).into_response())
        }
    }
}

#[derive(Deserialize)]
pub struct Decision {
    hash: String,
}

pub async fn apply(page: ShopPage, State(app): Shared, posted: Posted<Decision>) -> Outcome {
    match app.engine.shops.apply_proposal(&page.shop.profile().id, &posted.form.hash).await {
        Ok(()) => page.done("catalogue", "The shop now sells from the new sheet."),
        Err(error) => page.refused(HERE, refusal(error)?),
    }
}

pub async fn discard(page: ShopPage, State(app): Shared, posted: Posted<Decision>) -> Outcome {
    app.engine.shops.discard_proposal(&page.shop.profile().id, &posted.form.hash).await?;
    page.done(HERE, "The sheet was discarded. Nothing has changed.")
}

/// The serving sheet, byte for byte, for an owner who has no copy of it.
pub async fn download(page: ShopPage, State(app): Shared) -> Outcome {
    let stored = app.engine.store().catalogue(&page.shop.profile().id).await?;
    let sheet = stored.ok_or_else(Problem::not_found)?.sheet;
    let name = encoded(file_name(&sheet.name)).replace("%2E", ".");
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
    ];
    Ok((headers, sheet.bytes).into_response())
}
