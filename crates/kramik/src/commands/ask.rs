use std::io::{BufRead, Write};

use anyhow::{Context, Result, bail};
use clap::Args;
use kramik_core::event::CustomerMessage;
use kramik_core::reply::ReplyPart;
use kramik_engine::{Clock, Model};
use kramik_shop::model::Consultation;
use kramik_shop::{DialogueState, Situation};
use serde_json::json;

use super::ConfigFile;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    config: ConfigFile,
    /// Which shop answers, if there are several
    #[arg(long, value_name = "ID")]
    shop: Option<String>,
    /// Print one line of JSON for each line read
    #[arg(long)]
    json: bool,
}

pub async fn run(options: &Options) -> Result<()> {
    let config = options.config.load()?;
    let (sources, model) = (config.shop_sources()?, config.model().map(Model::new).transpose()?);
    let chosen: Vec<_> = sources
        .iter()
        .filter(|source| options.shop.as_ref().is_none_or(|id| *id == source.options.profile.id))
        .collect();
    let [source] = chosen[..] else {
        let ids: Vec<_> = sources.iter().map(|source| &source.options.profile.id).collect();
        bail!("choose one shop with --shop; {} has {ids:?}", options.config.path.display());
    };
    let (source, database) = (source.clone(), config.database()?);
    let preview = move || source.preview(&database, Clock::default().now());
    let opened = tokio::task::spawn_blocking(preview).await??;
    if let Some(problem) = opened.file_problem {
        eprintln!("kramik: answering from the stored catalogue: {problem}");
    }
    if opened.revision.edits.bot_is_off {
        eprintln!("kramik: the bot is switched off in the console, so customers get none of this");
    }
    let shop = opened.revision.shop;
    let mut output = std::io::stdout().lock();
    for line in std::io::stdin().lock().split(b'\n') {
        let line = line.context("cannot read standard input")?;
        let message = CustomerMessage::typed(String::from_utf8_lossy(&line).trim());
        let state = DialogueState::default();
        let situation = Situation::plain(Clock::default().now(), &opened.ledger);
        let mut turn = shop.respond(&state, &message, &situation);
        if let Some(model) = &model
            && let Some(asked) = Consultation::of(&shop, &state, &message, &turn)
        {
            let answer = model.read(asked.instructions(), &message.text).await;
            match answer.map(|answer| asked.turn(&shop, &answer, &situation)) {
                Ok(Ok(read)) => turn = read,
                Ok(Err(rejected)) => eprintln!("kramik: {rejected}"),
                Err(error) => eprintln!("kramik: {}", error.explained()),
            }
        }
        let reply = turn.reply.iter().flat_map(ReplyPart::copy).collect::<Vec<_>>().join("\n");
        if options.json {
            let answer = json!({ "intents": turn.intents, "product": turn.product, "answered_by": turn.answered_by, "reply": reply });
            writeln!(output, "{answer}")?;
        } else {
            let photos =
                turn.reply.iter().filter(|part| matches!(part, ReplyPart::Media(_))).count();
            writeln!(
                output,
                "{}{}",
                "[photo] ".repeat(photos),
                if reply.is_empty() { "(no reply)" } else { &reply }
            )?;
        }
    }
    Ok(())
}
