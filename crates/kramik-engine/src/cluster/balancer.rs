//! Which accounts a node should take, and which it should give up. It is told the time.

use std::collections::HashMap;
use std::time::Duration;

use kramik_core::AccountId;
use kramik_store::Heartbeat;
use tokio::time::Instant;

/// After a database outage every lease has expired, though no node has died. Each node gets this
/// long to reconnect, since only it knows the answers to the calls that it had open.
const RECONNECT_GRACE: Duration = Duration::from_secs(3);
/// An account that has had no lease for this long is claimed even past this node's share. During a
/// deploy the other nodes may not have it in their config.
const UNWANTED_AFTER: Duration = Duration::from_secs(2);
/// The least time between two releases while the same nodes are alive. It keeps an account that no
/// other node wants from being dropped and taken again and again.
const BETWEEN_RELEASES: Duration = Duration::from_mins(10);

#[derive(Default)]
pub struct LeaseBalancer {
    free_since: HashMap<AccountId, Instant>,
    grace_until: Option<Instant>,
    /// When this node last gave accounts up, and how many nodes were alive then.
    last_release: Option<(Instant, usize)>,
}

#[derive(Debug, Default, PartialEq)]
pub struct LeaseChanges {
    pub claim: Vec<AccountId>,
    pub release: Vec<AccountId>,
}

impl LeaseBalancer {
    pub fn note_disconnect(&mut self, now: Instant) {
        self.grace_until = Some(now + RECONNECT_GRACE);
        self.free_since.clear();
    }

    pub fn decide(
        &mut self,
        now: Instant,
        configured: &[AccountId],
        heartbeat: &Heartbeat,
    ) -> LeaseChanges {
        if self.grace_until.is_some_and(|until| now < until) {
            return LeaseChanges::default();
        }
        let share = configured.len().div_ceil(heartbeat.live_nodes.max(1));
        let ours: Vec<_> = configured.iter().filter(|id| heartbeat.ours.contains(id)).collect();
        let is_free =
            |id: &AccountId| !heartbeat.ours.contains(id) && !heartbeat.others.contains(id);
        self.free_since.retain(|id, _| is_free(id));

        let mut moves = LeaseChanges::default();
        for id in configured.iter().filter(|id| is_free(id)) {
            let since = *self.free_since.entry(id.clone()).or_insert(now);
            if ours.len() + moves.claim.len() < share || now - since >= UNWANTED_AFTER {
                moves.claim.push(id.clone());
            }
        }
        self.last_release
            .take_if(|(at, among)| *among != heartbeat.live_nodes || now - *at >= BETWEEN_RELEASES);
        if ours.len() > share && self.last_release.is_none() {
            moves.release = ours[share..].iter().copied().cloned().collect();
            self.last_release = Some((now, heartbeat.live_nodes));
        }
        moves
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids<T: FromIterator<AccountId>>(letters: &str) -> T {
        letters.chars().map(|letter| AccountId::new(letter.to_string())).collect()
    }

    fn heartbeat(live_nodes: usize, ours: &str, others: &str) -> Heartbeat {
        Heartbeat { live_nodes, ours: ids(ours), others: ids(others) }
    }

    #[test]
    fn a_node_takes_its_share_and_gives_up_the_rest_when_another_joins() {
        let (mut node, now) = (LeaseBalancer::default(), Instant::now());
        let all: Vec<_> = ids("abcd");
        assert_eq!(node.decide(now, &all, &heartbeat(1, "", "")).claim, ids::<Vec<_>>("abcd"));
        assert_eq!(node.decide(now, &all, &heartbeat(2, "abcd", "")).release, ids::<Vec<_>>("cd"));
        assert_eq!(node.decide(now, &all, &heartbeat(2, "ab", "")), LeaseChanges::default());
        assert_eq!(node.decide(now, &all, &heartbeat(2, "ab", "cd")), LeaseChanges::default());
        assert_eq!(node.decide(now, &all, &heartbeat(1, "ab", "")).claim, ids::<Vec<_>>("cd"));
    }

    #[test]
    fn an_account_that_no_other_node_wants_is_taken_back_and_kept() {
        let (mut node, now) = (LeaseBalancer::default(), Instant::now());
        let all: Vec<_> = ids("ab");
        assert_eq!(node.decide(now, &all, &heartbeat(2, "ab", "")).release, ids::<Vec<_>>("b"));
        assert_eq!(node.decide(now, &all, &heartbeat(2, "a", "")), LeaseChanges::default());
        let later = now + UNWANTED_AFTER;
        assert_eq!(node.decide(later, &all, &heartbeat(2, "a", "")).claim, ids::<Vec<_>>("b"));
        assert_eq!(node.decide(later, &all, &heartbeat(2, "ab", "")), LeaseChanges::default());
    }

    #[test]
    fn the_first_node_back_after_an_outage_leaves_the_others_time_to_return() {
        let (mut node, now) = (LeaseBalancer::default(), Instant::now());
        let all: Vec<_> = ids("ab");
        node.note_disconnect(now);
        assert_eq!(node.decide(now, &all, &heartbeat(1, "a", "")), LeaseChanges::default());
        assert_eq!(
            node.decide(now + RECONNECT_GRACE, &all, &heartbeat(1, "a", "")).claim,
            ids::<Vec<_>>("b")
        );
    }
}
