use std::io::{BufRead, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use kramik_core::event::{Attachment, AttachmentKind, CustomerMessage};
use kramik_core::reply::ReplyPart;
use kramik_engine::{Clock, Model, try_picture};
use kramik_shop::model::Consultation;
use kramik_shop::{DialogueState, Shop, Situation};
use kramik_store::peek_at_fingerprints;
use serde_json::json;

use super::ConfigFile;
use crate::config::Config;
use crate::shops::ShopSource;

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
    /// Send this picture with each line, or alone if there is none
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
}

async fn searched_picture(config: &Config, shop: &Arc<Shop>, path: &Path) -> Result<Attachment> {
    let file = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (database, id) = (config.database()?, shop.profile().id.clone());
    let stored = tokio::task::spawn_blocking(move || peek_at_fingerprints(&database, &id)).await?;
    let allows_private = config.start_settings()?.media.allow_private_hosts;
    let found =
        try_picture(shop.clone(), stored.unwrap_or_default(), allows_private, file.into()).await;
    let (matches, unread) = found.map_err(|cause| anyhow!("{}: {cause}", path.display()))?;
    if unread > 0 {
        eprintln!("kramik: {unread} of the shop's photos cannot be read, and were not compared");
    }
    Ok(Attachment { matches: Some(matches), ..Attachment::new(AttachmentKind::Image, None) })
}

pub async fn run(options: &Options) -> Result<()> {
    let config = options.config.load()?;
    let settings = config.all_settings().await?;
    let sources: Vec<_> = settings.shops.iter().map(ShopSource::new).collect();
    let model = config.model().map(Model::new).transpose()?;
    let chosen: Vec<_> = sources
        .iter()
        .filter(|source| options.shop.as_ref().is_none_or(|id| *id == source.options.profile.id))
        .collect();
    let [source] = chosen[..] else {
        let ids: Vec<_> = sources.iter().map(|source| &source.options.profile.id).collect();
        bail!("choose one shop with --shop; {} has {ids:?}", options.config.path().display());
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
    let mut attachments = Vec::new();
    if let Some(path) = &options.picture {
        attachments.push(searched_picture(&config, &shop, path).await?);
    }
    let (mut output, mut input) = (std::io::stdout().lock(), std::io::stdin().lock());
    let is_alone =
        options.picture.is_some() && (input.is_terminal() || input.fill_buf()?.is_empty());
    let lines: Box<dyn BufRead> = if is_alone { Box::new(&b"\n"[..]) } else { Box::new(input) };
    for line in lines.split(b'\n') {
        let line = line.context("cannot read standard input")?;
        let typed = CustomerMessage::typed(String::from_utf8_lossy(&line).trim());
        let message = CustomerMessage { attachments: attachments.clone(), ..typed };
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
