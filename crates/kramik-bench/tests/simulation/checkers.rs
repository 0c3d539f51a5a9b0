//! The promises, checked against the customers' screens once a run is over.
//!
//! A bubble is known by its label, so no two messages to one customer may have the same one.

use std::time::Duration;

use kramik_bench::{Customer, World, label};
use kramik_core::lane::{Part, PartState, Release};
use kramik_core::{Channel, Timestamp};
use kramik_sim::{Bubble, Profile};

const PROOF_WAIT: Duration = Duration::from_secs(10);
/// Time for a `typing_off` to be paced, sent and shown.
const DOTS_GRACE: Duration = Duration::from_secs(3);
const UNKNOWN_ATTACHMENT: i64 = 2_018_074;
const MEDIA_FAILED: i64 = 131_053;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Broken {
    Stuck,
    Lost,
    Doubled,
    OutOfOrder,
    DotsLeftOn,
}

pub type Verdict = Result<(), (Broken, String)>;

/// Lets the world converge, and checks it. `faults` is the worst that Meta did during the run.
pub fn check(world: &mut World, faults: &Profile) -> Verdict {
    if !world.run_until_idle(crate::HOUR) {
        return Err((Broken::Stuck, "the world is still busy after an hour".into()));
    }
    let throttled = world.meta().counters().throttled > 0;
    world.log().heard.keys().try_for_each(|&customer| {
        let chat = Chat::read(world, customer);
        chat.drained()?;
        chat.nothing_lost(faults)?;
        chat.nothing_doubled()?;
        chat.in_order()?;
        // A rate limit drops `typing_off`, and a dead token gets it refused.
        let refused = world.log().typing_off_refused.contains(&customer);
        let cannot = throttled || refused || !world.channel().spec().has_typing_off;
        if cannot { Ok(()) } else { chat.dots_put_out() }
    })
}

struct Chat<'a> {
    world: &'a World,
    customer: Customer,
    /// Each part with its bubbles, in the order in which they appeared.
    parts: Vec<(&'a Part, Vec<(usize, &'a Bubble)>)>,
}

impl<'a> Chat<'a> {
    fn read(world: &'a World, customer: Customer) -> Self {
        let shown = world.shown(customer);
        let with_copies = |part: &'a Part| {
            let (wanted, bubbles) = (label(&part.message), world.screen(customer).received());
            (part, bubbles.enumerate().filter(|(place, _)| shown[*place] == wanted).collect())
        };
        Self { world, customer, parts: world.parts(customer).map(with_copies).collect() }
    }

    fn broken(&self, promise: Broken, detail: impl std::fmt::Debug) -> Verdict {
        let (customer, shown) = (self.customer, self.world.shown(self.customer));
        Err((promise, format!("customer {customer} sees {shown:?}: {detail:?}")))
    }

    fn drained(&self) -> Verdict {
        match self.parts.iter().find(|(part, _)| part.is_open()) {
            Some((part, _)) => self.broken(Broken::Stuck, part),
            None => Ok(()),
        }
    }

    fn nothing_lost(&self, faults: &Profile) -> Verdict {
        let may_fail_unheard = self.world.channel() == Channel::WhatsApp
            && faults.attachment_lifetime_ms < 60_000
            && faults.webhook_lost_rate > 0.0;
        for (_, reply) in self.world.log().replies.iter().filter(|(to, _)| *to == self.customer) {
            let own: Vec<_> =
                self.parts.iter().filter(|(part, _)| part.reply == reply.reply).collect();
            if !own.iter().map(|(part, _)| &part.message).eq(&reply.messages) {
                return self.broken(Broken::Lost, reply);
            }
            let mut after_failure = false;
            for (part, copies) in own {
                let accounted_for = match &part.state {
                    PartState::Cancelled(_) => after_failure,
                    PartState::Failed(failure) if failure.subcode == Some(UNKNOWN_ATTACHMENT) => {
                        faults.attachment_lifetime_ms < 60_000 && part.retries.media_renewed
                    }
                    PartState::Failed(failure) if failure.code == Some(MEDIA_FAILED) => {
                        faults.attachment_lifetime_ms < 60_000
                    }
                    // It may be given up as unknown only after it has been sent again.
                    PartState::Failed(failure) => {
                        failure.reason.contains("not known") && part.retries.blind_resends > 0
                    }
                    // The status that tells of a failure can be lost like any other.
                    _ => {
                        !copies.is_empty() || may_fail_unheard && part.journey.on_screen().is_none()
                    }
                };
                if !accounted_for {
                    return self.broken(Broken::Lost, part);
                }
                // A part that was given up can still be proved by a late echo.
                after_failure |=
                    part.state != PartState::Accepted || part.retries.blind_resends > 0;
            }
        }
        Ok(())
    }

    /// Once Meta has a copy, another may be sent only after the whole wait, and with no proof.
    fn nothing_doubled(&self) -> Verdict {
        let log = self.world.log();
        for (part, copies) in &self.parts {
            let sends = log.sends.iter().filter(|sent| sent.customer == self.customer);
            let sends: Vec<_> =
                sends.filter(|sent| sent.seq == part.seq).map(|sent| sent.at).collect();
            for (_, copy) in copies {
                let id = &copy.message_id;
                let listed = log.listed.iter().filter(|(one, _)| one == id).map(|(_, at)| at);
                let proved_at = listed.chain(log.echoed.get(id)).min();
                let own = sends.partition_point(|at| at.millis() < copy.accepted_at) - 1;
                let needless = |&at: &Timestamp| {
                    at < sends[own] + PROOF_WAIT || proved_at.is_some_and(|&proof| proof <= at)
                };
                if sends[own + 1..].iter().any(needless) {
                    return self.broken(Broken::Doubled, (part, &sends, proved_at));
                }
            }
        }
        Ok(())
    }

    /// A part that a receipt released appears after the accepted part before it.
    fn in_order(&self) -> Verdict {
        let mut before = None;
        for (part, copies) in &self.parts {
            let Some((place, _)) = copies.first() else { continue };
            if part.journey.released_by == Some(Release::Receipt) && before > Some(place) {
                return self.broken(Broken::OutOfOrder, part);
            }
            if part.state == PartState::Accepted {
                before = Some(place);
            }
        }
        Ok(())
    }

    fn dots_put_out(&self) -> Verdict {
        let log = self.world.log();
        let (Some(&out), Some(lit)) =
            (log.dots_out.get(&self.customer), self.world.screen(self.customer).typing_lit_at)
        else {
            return Ok(());
        };
        // The indicator is not stored, so one that a crash interrupts is left to lapse.
        let interrupts = |&crash: &Timestamp| {
            Timestamp::from_millis(lit) <= crash + DOTS_GRACE && Some(crash) <= out
        };
        let (_, heard) = log.heard[&self.customer];
        let done = log.finished.get(&self.customer).map_or(heard, |&at| at.max(heard));
        let landed =
            self.world.screen(self.customer).received().map(|bubble| bubble.shown_at).max();
        let done = done.max(Timestamp::from_millis(landed.unwrap_or(0)));
        if out.is_some_and(|out| out <= done + DOTS_GRACE) || log.crashes.iter().any(interrupts) {
            return Ok(());
        }
        self.broken(Broken::DotsLeftOn, format!("lit at {lit}, done at {done:?}, out at {out:?}"))
    }
}
