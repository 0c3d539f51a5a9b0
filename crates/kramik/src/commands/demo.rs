use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;
use kramik_shop::sample;
use kramik_sim::Profile;

use super::signals::Signals;
use super::start_logging;
use crate::config::LogFormat;
use crate::demo::{Demo, play};

#[derive(Args)]
#[command(after_help = super::sim::profiles_help())]
pub struct Options {
    /// Play a short conversation, print it with timings, and exit
    #[arg(long)]
    once: bool,
    /// How the simulated Meta behaves; join several with +
    #[arg(long, value_name = "NAME", default_value = "async")]
    profile: Profile,
    /// Where the demo's page listens; a free port by default
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
}

pub async fn run(options: Options) -> Result<()> {
    start_logging(LogFormat::Text, "warn");
    let mut signals = Signals::listen()?;
    let profile = options.profile.name.clone();
    let demo = Demo::start(options.profile, options.listen).await?;
    let show = async {
        if options.once {
            println!(
                "{} on the simulator (profile {profile}). Times are from the customer's send to their screen.",
                sample::NAME
            );
            demo.server.upload_photos().await;
            return play(&demo).await;
        }
        println!(
            "A naive bot and Kramik, side by side: {}/\n\
             The shop's console:                   {}/\n\
             Sign in there with the key:           {}\n\n\
             Meta is simulated (profile {profile}), and nothing leaves this machine. Ctrl-C stops.",
            demo.meta.url(),
            demo.server.url(),
            demo.api_key,
        );
        demo.server.upload_photos().await;
        std::future::pending().await
    };
    let outcome = tokio::select! {
        outcome = show => outcome,
        _ = signals.next() => Ok(()),
    };
    demo.stop().await;
    outcome
}
