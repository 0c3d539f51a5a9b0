//! What the owner teaches the shop: FAQs, nicknames and posts. The bot's switch is here too.

use askama::Template;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use kramik_commerce::catalog::Product;
use kramik_core::lint::lint;
use kramik_engine::{SeenPost, ShopRevision, TiedPicture};
use kramik_shop::owner::{Change, MAX_ALIAS_CHARS, MAX_ANSWER_CHARS, Refusal};
use kramik_shop::{Language, Shop, ShopProfile};
use serde::Deserialize;

use super::{read_query, refusal};
use crate::console::error::{Outcome, Problem};
use crate::console::filters;
use crate::console::form::Posted;
use crate::console::page::{Page, ShopPage, encoded};
use crate::{App, Shared};

/// With more products than this, the owner types a name in place of choosing it.
const MOST_IN_A_MENU: usize = 300;
const MOST_TIED_PICTURES: usize = 50;
const MOST_SEEN_POSTS: usize = 12;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    SaveFaq,
    RemoveFaq,
    AddAlias,
    RemoveAlias,
    Tie,
    Untie,
    On,
    Off,
}

/// The page's fields, as a link fills them in or as a form sends them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    action: Option<Action>,
    faq: Option<u32>,
    question: String,
    answer: String,
    alias: String,
    post: String,
    product: String,
}

#[derive(Template)]
#[template(path = "catalogue/answers.html")]
struct Answers<'a> {
    page: &'a Page,
    revision: &'a ShopRevision,
    configured: &'a ShopProfile,
    fields: Fields,
    problem: Option<String>,
    /// The posts and ads that customers wrote from.
    seen: Vec<SeenPost>,
    tied: Vec<TiedPicture>,
}

impl Answers<'_> {
    fn product_name(&self, id: &str) -> String {
        let product = self.revision.shop.product(id);
        product.map_or_else(|| format!("{id} (not in the sheet)"), |product| self.label(product))
    }

    /// A product's name, and what tells it from another of that name.
    fn label(&self, product: &Product) -> String {
        let shop = &self.revision.shop;
        match shop
            .catalog()
            .products
            .iter()
            .any(|it| it.name == product.name && it.id != product.id)
        {
            true => {
                let price =
                    product.variants.first().map(|it| shop.profile().currency.format(it.price));
                format!("{} ({}, {})", product.name, product.id, price.unwrap_or_default())
            }
            false => product.name.clone(),
        }
    }

    /// What customers wrote under a tied post, which tells it from the others.
    fn hint_of(&self, post: &str) -> &str {
        self.seen.iter().find(|it| it.id.ends_with(post)).map_or("", |it| &it.hint)
    }

    fn untied(&self) -> impl Iterator<Item = &SeenPost> {
        self.seen
            .iter()
            .filter(|it| self.revision.shop.product_of_post(&it.id).is_none())
            .take(MOST_SEEN_POSTS)
    }

    /// The refusal, beside the form that it is about.
    fn problem_of(&self, action: Action) -> Option<&String> {
        self.problem.as_ref().filter(|_| self.fields.action == Some(action))
    }
}

async fn draw(page: &ShopPage, app: &App, mut fields: Fields, problem: Option<String>) -> Outcome {
    let shop = &page.shop.profile().id;
    let (revision, _) = app.engine.shops.latest_revision(shop).await?;
    let configured = app.engine.shops.configured_profile(shop).ok_or_else(Problem::not_found)?;
    let seen = app.engine.shops.posts_seen(shop).await?;
    if problem.is_none() {
        // A missed question may as well be a product's nickname.
        fields.alias = fields.question.chars().take(MAX_ALIAS_CHARS).collect();
        if let Some(faq) = revision.edits.faqs.iter().find(|faq| Some(faq.id) == fields.faq) {
            (fields.question, fields.answer) = (faq.questions.join("\n"), faq.answer.clone());
            fields.product = faq.product.clone().unwrap_or_default();
        }
    }
    page.render(&Answers {
        page,
        revision: &revision,
        configured: &configured,
        fields,
        problem,
        seen,
        tied: app
            .engine
            .recognition
            .ties(shop)
            .await?
            .into_iter()
            .take(MOST_TIED_PICTURES)
            .collect(),
    })
}

pub async fn show(page: ShopPage, State(app): Shared, query: RawQuery) -> Outcome {
    draw(&page, &app, read_query(query)?, None).await
}

/// Finds a product by its id, or by a name that no other product has.
fn product_id(shop: &Shop, typed: &str) -> Result<String, Refusal> {
    let (typed, products) = (typed.trim(), shop.catalog().products.iter());
    if shop.product(typed).is_some() {
        return Ok(typed.to_owned());
    }
    let name = typed.to_lowercase();
    match products.filter(|product| product.name.to_lowercase() == name).collect::<Vec<_>>()[..] {
        [product] => Ok(product.id.clone()),
        [] => Err(Refusal("no product has that name; copy it from the catalogue".into())),
        [first, ..] => Err(Refusal(format!(
            "several products have that name; give an id, such as {}",
            first.id
        ))),
    }
}

/// The change, the part of the page to come back to, and what to say there.
fn request(
    shop: &Shop,
    action: Action,
    fields: &Fields,
) -> Result<(Change, &'static str, &'static str), Refusal> {
    let (alias, post) = (fields.alias.clone(), fields.post.clone());
    let product = || product_id(shop, &fields.product);
    Ok(match action {
        Action::SaveFaq => {
            let (questions, answer) = (fields.question.clone(), fields.answer.clone());
            (
                Change::SaveFaq {
                    replaces: fields.faq,
                    questions,
                    answer,
                    product: (!fields.product.trim().is_empty()).then(product).transpose()?,
                },
                "#faqs",
                "The answer is saved.",
            )
        }
        Action::RemoveFaq => {
            (Change::RemoveFaq(fields.faq.unwrap_or_default()), "#faqs", "The answer is removed.")
        }
        Action::AddAlias => (
            Change::AddAlias { product: product()?, alias },
            "#nicknames",
            "The nickname is saved.",
        ),
        Action::RemoveAlias => (
            Change::RemoveAlias { product: fields.product.clone(), alias },
            "#nicknames",
            "The nickname is removed.",
        ),
        Action::Tie => (
            Change::LinkPost { post, product: product()? },
            "#posts",
            "The post is tied to its product.",
        ),
        Action::Untie => (Change::UnlinkPost { post }, "#posts", "The post is no longer tied."),
        Action::On => (Change::Switch { on: true }, "", "The bot answers new messages again."),
        Action::Off => {
            (Change::Switch { on: false }, "", "The bot is off. Messages still reach the inbox.")
        }
    })
}

pub async fn change(page: ShopPage, State(app): Shared, posted: Posted<Fields>) -> Outcome {
    let (shop, fields) = (&page.shop, posted.form);
    let action = fields.action.ok_or_else(|| Problem::invalid("The form names no action."))?;
    let error = match request(shop, action, &fields) {
        Ok((change, anchor, said)) => {
            match app.engine.shops.change_shop(&shop.profile().id, change).await {
                Ok(()) => return page.done(&format!("answers{anchor}"), said),
                Err(error) => error,
            }
        }
        Err(refusal) => refusal.into(),
    };
    if !matches!(action, Action::SaveFaq | Action::AddAlias | Action::Tie) {
        return page.refused("answers", refusal(error)?);
    }
    // The form is drawn again with what was typed, so that none of it is lost.
    let drawn = draw(&page, &app, fields, Some(refusal(error)?)).await?;
    Ok((StatusCode::UNPROCESSABLE_ENTITY, drawn).into_response())
}
