//! Today's and this month's sales, the best sellers, and what was asked for but not in stock.

use std::collections::HashMap;

use askama::Template;
use axum::extract::State;
use kramik_commerce::Money;
use kramik_core::Timestamp;

use super::error::Outcome;
use super::filters;
use super::page::{Page, ShopPage};
use crate::Shared;

const MOST_RANKED: usize = 8;

#[derive(Clone, Copy, Default)]
struct Takings {
    orders: usize,
    total: u64,
}

#[derive(Template)]
#[template(path = "sales.html")]
struct Sales<'a> {
    page: &'a Page,
    shop: &'a kramik_shop::Shop,
    /// One for each day of the month.
    days: Vec<Takings>,
    today: Takings,
    month: Takings,
    best_day: u64,
    rankings: [(&'static str, Vec<(String, usize)>); 2],
}

impl Sales<'_> {
    fn money(&self, minor: &u64) -> String {
        self.shop.profile().currency.format(Money::from_minor(*minor))
    }

    /// In hundredths of the chart's height.
    fn height(&self, day: &Takings) -> u64 {
        day.total.saturating_mul(100).div_ceil(self.best_day.max(1))
    }
}

pub async fn show(page: ShopPage, State(app): Shared) -> Outcome {
    let (profile, store) = (page.shop.profile(), app.engine.store());
    let date = |at: Timestamp| {
        profile
            .timezone
            .to_datetime(jiff::Timestamp::from_millisecond(at.millis()).unwrap_or_default())
            .date()
    };
    let today = date(page.now);
    let start =
        profile.timezone.to_timestamp(today.first_of_month().at(0, 0, 0, 0)).unwrap_or_default();
    let since = Timestamp::from_millis(start.as_millisecond());
    let (mut days, mut month) =
        (vec![Takings::default(); today.days_in_month() as usize], Takings::default());
    let mut sold = HashMap::<String, usize>::new();
    for sale in store.sales(&profile.id, since).await? {
        for takings in
            days.get_mut(date(sale.placed_at).day() as usize - 1).into_iter().chain([&mut month])
        {
            *takings = Takings {
                orders: takings.orders + 1,
                total: takings.total.saturating_add(sale.total),
            };
        }
        sale.items
            .into_iter()
            .for_each(|it| *sold.entry(it.name).or_default() += it.quantity as usize);
    }
    let mut best: Vec<_> = sold.into_iter().collect();
    best.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    best.truncate(MOST_RANKED);
    let unmet = store.unmet(&profile.id, since, MOST_RANKED).await?;
    page.render(&Sales {
        page: &page,
        shop: &page.shop,
        today: days[today.day() as usize - 1],
        best_day: days.iter().map(|it| it.total).max().unwrap_or(0),
        days,
        month,
        rankings: [("Best sellers", best), ("Asked for, but not in stock", unmet)],
    })
}
