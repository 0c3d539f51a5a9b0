//! The conditions of one run: a channel, a simulator profile and a seed.

use kramik_core::Channel;
use kramik_sim::Profile;

const ON_MESSENGER: [&str; 19] = [
    "async",
    "blocking",
    "slow",
    "late-pictures",
    "late-pictures+watermark-only",
    "late-pictures+early-echo",
    "no-receipts",
    "no-signals",
    "phone-offline",
    "late-card-images",
    "throttled-bursts",
    "flaky-webhooks",
    "late-pictures+early-echo+flaky-webhooks",
    "reset-after-delivery",
    "rate-limits",
    "expired-ids",
    // In these, no signal that reaches the sender tells a late picture from a punctual one.
    "late-pictures+early-echo+no-receipts",
    "late-pictures+no-signals",
    "slow+no-signals",
];
const ON_INSTAGRAM: [&str; 4] = ["async", "slow", "late-pictures", "late-pictures+early-echo"];
const ON_WHATSAPP: [&str; 4] =
    ["whatsapp", "whatsapp+whatsapp-bad-links", "whatsapp+flaky-webhooks", "whatsapp+no-receipts"];

#[derive(Clone, Debug)]
pub struct Scene {
    pub channel: Channel,
    pub profile: Profile,
    pub seed: u64,
}

impl Scene {
    /// Panics if the simulator has no such profile.
    pub fn named(channel: Channel, profile: &str, seed: u64) -> Self {
        Self { channel, profile: Profile::named(profile).expect("the name is a constant"), seed }
    }

    pub fn standard(seed: u64) -> Vec<Self> {
        let messenger = ON_MESSENGER.map(|name| Self::named(Channel::Messenger, name, seed));
        let instagram = ON_INSTAGRAM.map(|name| Self::named(Channel::Instagram, name, seed));
        let whatsapp = ON_WHATSAPP.map(|name| Self::named(Channel::WhatsApp, name, seed));
        messenger.into_iter().chain(instagram).chain(whatsapp).collect()
    }

    pub fn on_every_channel(profiles: Vec<Profile>, seed: u64) -> Vec<Self> {
        let on = |channel| {
            profiles.iter().map(move |profile| Self { channel, profile: profile.clone(), seed })
        };
        [Channel::Messenger, Channel::Instagram, Channel::WhatsApp]
            .into_iter()
            .flat_map(on)
            .collect()
    }
}
