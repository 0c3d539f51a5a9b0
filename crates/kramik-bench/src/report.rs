//! Runs the benchmark, and lays its figures out as tables.

use comfy_table::{CellAlignment, Table, presets};
use kramik_core::Channel;
use kramik_sim::Millis;
use serde::Serialize;

use crate::figures::{Figures, with_commas};
use crate::whole_wait::{Case, WholeWait};
use crate::{Gallery, Scene, Strategy, in_parallel};

#[derive(Debug, Serialize)]
pub struct Report {
    pub measured_on: &'static str,
    pub customers: usize,
    pub seed: u64,
    pub photo_then_caption: Vec<Comparison>,
    pub three_photos_then_text: Vec<Comparison<Gallery>>,
    pub whole_wait: Vec<WholeWait>,
}

/// Every strategy in one scene.
#[derive(Debug, Serialize)]
pub struct Comparison<S = Strategy> {
    pub channel: Channel,
    pub profile: String,
    pub rows: Vec<Row<S>>,
}

#[derive(Debug, Serialize)]
pub struct Row<S = Strategy> {
    pub strategy: S,
    pub photo: &'static str,
    #[serde(flatten)]
    pub figures: Figures,
}

impl Report {
    pub fn measure(scenes: &[Scene], customers: usize, seed: u64) -> Self {
        let compare = |scene: &Scene| {
            let row = |strategy: Strategy| Row {
                strategy,
                photo: strategy.photo(),
                figures: strategy.measure(scene, customers),
            };
            let (channel, profile) = (scene.channel, scene.profile.name.clone());
            Comparison { channel, profile, rows: Strategy::ALL.map(row).into() }
        };
        let compare_galleries = |scene: &Scene| {
            let row = |strategy: Gallery| Row {
                strategy,
                photo: strategy.photo(),
                figures: strategy.measure(scene, customers),
            };
            let (channel, profile) = (scene.channel, scene.profile.name.clone());
            Comparison { channel, profile, rows: Gallery::ALL.map(row).into() }
        };
        // Where a photo takes a caption, the two are one message and have no order to lose.
        let (with_captions, without): (Vec<_>, Vec<_>) =
            scenes.iter().cloned().partition(|scene| scene.channel.spec().caption.is_some());
        Self {
            measured_on: "simulator",
            customers,
            seed,
            photo_then_caption: in_parallel(&without, compare),
            three_photos_then_text: in_parallel(&with_captions, compare_galleries),
            whole_wait: in_parallel(&Case::all(), |case| case.measure(customers, seed)),
        }
    }

    pub fn tables(&self) -> String {
        let mut sections = vec![format!(
            "On the simulator, not on Meta: {} customers a row, seed {}. Times are in milliseconds.\n\
             First and Last are the medians for the first and the last bubble. Calls are per customer.",
            with_commas(self.customers as i64),
            self.seed
        )];
        for comparison in &self.photo_then_caption {
            let (channel, profile) = (comparison.channel.spec().name, &comparison.profile);
            sections.push(format!("Photo then caption: {channel}, {profile}"));
            sections.push(comparison.table(Strategy::name));
        }
        for comparison in &self.three_photos_then_text {
            let (channel, profile) = (comparison.channel.spec().name, &comparison.profile);
            sections.push(format!("Three photos then a text: {channel}, {profile}"));
            sections.push(comparison.table(Gallery::name));
        }
        sections.push("The whole wait, from the customer's send: messenger, slow".into());
        sections.push(self.whole_wait_table());
        sections.join("\n\n")
    }

    fn whole_wait_table(&self) -> String {
        let rows = self.whole_wait.iter().map(|WholeWait { case, dots_median_ms, figures }| {
            let (bubbles, dots) = (case.bubbles.to_string(), time(*dots_median_ms));
            ([case.host.into(), case.responder.into(), bubbles, dots], figures)
        });
        table(["Host", "Responder", "Bubbles", "Dots"], rows)
    }
}

impl<S: Copy> Comparison<S> {
    fn table(&self, name: fn(S) -> &'static str) -> String {
        let rows = self.rows.iter().map(|Row { strategy, photo, figures }| {
            let shares = [figures.out_of_order, figures.incomplete];
            let [out_of_order, incomplete] = shares.map(|count| figures.share(count));
            ([name(*strategy).into(), (*photo).into(), out_of_order, incomplete], figures)
        });
        table(["Strategy", "Photo", "Out of order", "Incomplete"], rows)
    }
}

/// Each row has two cells of words and two of numbers, and then its times and calls.
fn table<'a>(heads: [&str; 4], rows: impl Iterator<Item = ([String; 4], &'a Figures)>) -> String {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN);
    table.set_header(heads.into_iter().chain(["First", "Last", "Last, p99", "Calls"]));
    for (cells, figures) in rows {
        let times = [figures.first_median_ms, figures.last_median_ms, figures.last_p99_ms];
        let calls = format!("{:.1}", figures.calls as f64 / figures.customers as f64);
        table.add_row(cells.into_iter().chain(times.map(time)).chain([calls]));
    }
    for column in table.column_iter_mut().skip(2) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.to_string()
}

fn time(millis: Option<Millis>) -> String {
    millis.map_or_else(|| "-".into(), with_commas)
}
