//! Checks the delivery promises once a run is over.
//!
//! The evidence is the customers' screens, the calls and webhooks that crossed the network, and the
//! stored inbox. What a conversation stored about a message is only ever a claim to be checked
//! against those.

mod callers;
mod chat;
mod duplicates;
mod loss;
mod order;
mod takeover;
mod typing;

use kramik_bench::World;
pub use order::Pairs;

use self::chat::Chat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Broken {
    Stuck,
    Lost,
    Doubled,
    OutOfOrder,
    /// A message was sent that no reply holds.
    Invented,
    /// The responder spoke after a person had taken the chat over.
    TalkedOver,
    /// A message was sent for a caller who had gone, or a caller was told something untrue.
    CallerMisled,
    TypingLeftOn,
}

pub type Verdict<T = ()> = Result<T, (Broken, String)>;

/// Lets the world converge, and checks it.
pub fn check(world: &mut World) -> Verdict<Pairs> {
    if !world.run_until_idle(crate::HOUR) {
        return Err((Broken::Stuck, "the world is still busy after an hour".into()));
    }
    let was_throttled = world.meta().counters().throttled > 0;
    let mut pairs = Pairs::default();
    for customer in world.customers() {
        let chat = Chat::read(world, customer);
        if world.is_busy(customer) || world.parts(customer).any(|part| part.is_open()) {
            return chat.broken(Broken::Stuck, "the conversation has work left");
        }
        loss::nothing_invented(&chat)?;
        loss::nothing_lost(&chat)?;
        duplicates::nothing_doubled(&chat)?;
        order::calls_leave_in_order(&chat)?;
        pairs += order::messages_appear_in_order(&chat)?;
        takeover::responder_falls_silent(&chat)?;
        callers::callers_are_not_misled(&chat)?;
        // A rate limit drops `typing_off`.
        if !was_throttled && world.channel().spec().has_typing_off {
            typing::typing_goes_off(&chat)?;
        }
    }
    Ok(pairs)
}
