//! Plays the sample conversation in the terminal.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};
use kramik_sim::{Author, Bubble, Screen};

use super::{CUSTOMER, Demo, PAGE, after_order, conversation};

/// Longer than a reply takes on any profile, an offline phone included.
const LONGEST_WAIT: Duration = Duration::from_secs(150);

pub async fn play(demo: &Demo) -> Result<()> {
    let meta = &demo.meta;
    for question in conversation().chain(["yes"]) {
        let (seen, asked_at) = (meta.screen(PAGE, CUSTOMER).bubbles.len(), meta.now());
        writeln!(std::io::stdout(), "\n> {question}")?;
        meta.customer_says(PAGE, CUSTOMER, question)?;
        // The shop's words always come last.
        let is_answer = |bubble: &Bubble| {
            bubble.author == Author::Bot && (bubble.text.is_some() || !bubble.cards.is_empty())
        };
        let answered = meta.wait_for(PAGE, CUSTOMER, |screen: &Screen| {
            screen.bubbles[seen..].iter().any(is_answer)
        });
        let screen = tokio::time::timeout(LONGEST_WAIT, answered)
            .await
            .context("the shop did not answer")?;

        let dots =
            screen.typing_lit_at.filter(|&at| at >= asked_at).map(|at| (at, "typing…".to_owned()));
        let bubbles = screen.bubbles[seen..].iter().filter(|bubble| bubble.author == Author::Bot);
        let shown = bubbles.map(|bubble| {
            (
                bubble.shown_at,
                bubble.text.clone().unwrap_or_else(|| {
                    "[photo] ".repeat(bubble.images.len())
                        + &bubble.cards.iter().map(card).collect::<String>()
                }),
            )
        });
        let mut lines: Vec<_> = dots.into_iter().chain(shown).collect();
        lines.sort_by_key(|&(at, _)| at);
        for (at, text) in lines {
            writeln!(
                std::io::stdout(),
                "  {:>5} ms  {}",
                at - asked_at,
                text.trim_end().replace('\n', "\n            ")
            )?;
        }
    }
    tokio::time::timeout(LONGEST_WAIT, after_order::play(demo))
        .await
        .context("the order was not delivered")?
}

fn card(card: &kramik_sim::Card) -> String {
    let buttons: String = card.buttons.iter().map(|it| format!(" [{}]", it.title)).collect();
    format!("[photo] {} {}{buttons}\n", card.title, card.subtitle.as_deref().unwrap_or_default())
}
