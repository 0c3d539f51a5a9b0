//! Uploading a sheet, looking over what it would change, and applying it.

use askama::Template;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect};
use kramik_commerce::catalog::Role;
use kramik_engine::{CatalogSource, Corrections, Preview, Proposal, ShopRevision};
use kramik_shop::owner::{Item, Loss, VariantEdit};

use super::columns::{Decision, Select, selects};
use super::{counted, file_name, in_words, item_name, refusal, stock_words};
use crate::console::error::{Outcome, Problem};
use crate::console::filters;
use crate::console::form::Posted;
use crate::console::page::{Page, ShopPage, encoded};
use crate::{App, Shared};

const HERE: &str = "catalogue/sheet";
/// The most lines listed for each kind of change. The count above the list includes them all.
const MOST_LINES: usize = 200;
const MOST_OPEN_COLUMNS: usize = 12;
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
    proposal: Option<&'a Proposal>,
    selects: Vec<Select<'a>>,
    /// Whether the selects are unfolded, as they are while they need the owner.
    shows_columns: bool,
    sections: Vec<Section>,
    problem: Option<String>,
    /// The link that the catalogue is read from, and why it could not be read lately.
    link: Option<(String, Option<String>)>,
    /// What stands in the link's field. `None` if the config declares the shop.
    typed_link: Option<&'a str>,
}

impl SheetPage<'_> {
    fn has_preview(&self) -> bool {
        self.proposal.is_some_and(|proposal| proposal.preview.is_ok())
    }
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

fn loss_line((name, loss): &(String, Loss)) -> Line {
    let note = match loss {
        Loss::SoldOutMark => "Its sold-out mark ends, so under a new name it is on sale again.",
        Loss::PostTie => "A post that is tied to it will have no product.",
        Loss::SheetRow => "Its row is not used until you delete the product that you added here.",
        Loss::Nickname => "Its nicknames stop working.",
        Loss::Answer => "An answer about it is no longer given.",
        Loss::ProductEdit => "What you changed about it here is not carried over.",
    };
    Line { subject: name.clone(), note: note.into(), ..Line::default() }
}

/// The changes that the sheet would make. What would stop being sold comes first.
fn changes(revision: &ShopRevision, preview: &Preview) -> Vec<Section> {
    let (difference, currency) = (&preview.difference, &revision.shop.profile().currency);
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
        section("Rows skipped", "bad", &preview.skipped, row_line),
        section("No longer sold", "bad", &difference.gone, |it| line(it, price(it), String::new())),
        section("Your edits that end", "warn", &difference.ended_edits, ended),
        section("Lost with the old name", "warn", &difference.losses, loss_line),
        section("Not restocked", "warn", &difference.same_figures, |(item, figure)| Line {
            note: format!(
                "The sheet says {figure}, as it did before, so what has been ordered since still comes off. Set the count under Products."
            ),
            ..line(item, String::new(), String::new())
        }),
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
        section("Worth a look", "warn", &preview.warnings, row_line),
    ]
}

async fn draw(
    page: &ShopPage,
    app: &App,
    proposal: Option<Proposal>,
    problem: Option<String>,
) -> Outcome {
    draw_with_link(page, app, proposal, problem, "").await
}

pub async fn refuse_link(page: &ShopPage, app: &App, typed: &str, problem: String) -> Outcome {
    Ok((
        StatusCode::UNPROCESSABLE_ENTITY,
        draw_with_link(page, app, None, Some(problem), typed).await?,
    )
        .into_response())
}

async fn draw_with_link(
    page: &ShopPage,
    app: &App,
    proposal: Option<Proposal>,
    problem: Option<String>,
    typed_link: &str,
) -> Outcome {
    let (shops, id) = (&app.engine.shops, &page.shop.profile().id);
    let (revision, _) = shops.latest_revision(id).await?;
    let options = app.engine.registry().shop_options(id).ok_or_else(Problem::not_found)?;
    let link = match &options.catalog {
        CatalogSource::Link(link) => Some((link.to_string(), shops.link_problem(id).await?)),
        _ => None,
    };
    let proposal = proposal.as_ref();
    let (mut sections, problem) = match proposal.map(|proposal| &proposal.preview) {
        Some(Ok(preview)) => (changes(&revision, preview), problem),
        Some(Err(error)) => (Vec::new(), problem.or_else(|| Some(in_words(error)))),
        None => (vec![section("Rows skipped", "bad", &revision.skipped, row_line)], problem),
    };
    sections.retain(|section| section.count > 0);
    let selects = proposal.map(selects).unwrap_or_default();
    // An export has dozens of columns, which would push its changes off a phone's screen.
    let shows_columns = selects.len() <= MOST_OPEN_COLUMNS
        || problem.is_some()
        || selects.iter().any(|select| select.column.role.is_none());
    page.render(&SheetPage {
        page,
        revision: &revision,
        proposal,
        selects,
        shows_columns,
        sections,
        problem,
        link,
        typed_link: options.is_stored.then_some(typed_link),
    })
}

async fn proposal(
    page: &ShopPage,
    app: &App,
    corrections: Corrections,
) -> Result<Option<Proposal>, Problem> {
    Ok(app.engine.shops.proposal(&page.shop.profile().id, corrections).await?)
}

pub async fn show(page: ShopPage, State(app): Shared) -> Outcome {
    draw(&page, &app, proposal(&page, &app, Vec::new()).await?, None).await
}

pub async fn upload(page: ShopPage, State(app): Shared, posted: Posted) -> Outcome {
    let Some(file) = posted.files.into_iter().next() else {
        return page.refused(HERE, "Choose a file first.");
    };
    let name = file_name(&file.file_name).chars().filter(|c| !c.is_control()).take(LONGEST_NAME);
    let shop = &page.shop.profile().id;
    match app.engine.shops.propose_sheet(shop, name.collect(), file.bytes.clone()).await {
        Ok(()) => Ok(Redirect::to(&page.link(HERE)).into_response()),
        // The error gets a page of its own, since it can be too long for a flash message.
        Err(error) => {
            // An earlier upload that is still waiting is not what the error is about.
            let kept =
                proposal(&page, &app, Vec::new()).await?.filter(|it| it.sheet.bytes == file.bytes);
            let drawn = draw(&page, &app, kept, Some(refusal(error)?)).await?;
            Ok((StatusCode::UNPROCESSABLE_ENTITY, drawn).into_response())
        }
    }
}

pub async fn review(page: ShopPage, State(app): Shared, _: Posted) -> Outcome {
    app.engine.shops.propose_serving_sheet(&page.shop.profile().id).await?;
    Ok(Redirect::to(&page.link(HERE)).into_response())
}

/// Shows the preview with the roles that the owner has picked. Applying the sheet stores them.
pub async fn correct(page: ShopPage, State(app): Shared, posted: Posted<Decision>) -> Outcome {
    redraw(&page, &app, &posted.form, None).await
}

async fn redraw(page: &ShopPage, app: &App, form: &Decision, problem: Option<String>) -> Outcome {
    match proposal(page, app, form.corrections()?).await?.filter(|it| it.sheet.hash == form.hash) {
        Some(proposal) => {
            let problem = problem.filter(|_| proposal.preview.is_ok());
            draw(page, app, Some(proposal), problem).await
        }
        None => page.refused(HERE, "That sheet was discarded or replaced meanwhile."),
    }
}

pub async fn apply(page: ShopPage, State(app): Shared, posted: Posted<Decision>) -> Outcome {
    let (shop, form) = (&page.shop.profile().id, &posted.form);
    if !form.was_shown() {
        let unseen = "Not applied yet, since you changed a column. Look over what changes now, and apply again.";
        return redraw(&page, &app, form, Some(unseen.to_owned())).await;
    }
    match app.engine.shops.apply_proposal(shop, &form.hash, form.corrections()?).await {
        Ok(()) => page.done("catalogue", "The shop now sells from the new sheet."),
        // The form was sent twice.
        Err(_)
            if app.engine.shops.latest_revision(shop).await?.0.sheet.hash == form.hash
                && proposal(&page, &app, Vec::new()).await?.is_none() =>
        {
            page.done("catalogue", "The shop now sells from the new sheet.")
        }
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
