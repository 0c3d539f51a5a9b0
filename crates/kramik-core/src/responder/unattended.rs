//! The responder of a conversation that nobody may answer any more.

use super::{Effects, Responder, ResponderInput, Response, Waiting};
use crate::Timestamp;
use crate::job::Alert;
use crate::lane::Lane;

/// Says nothing, and raises an alert if the customer is waiting for an answer.
#[derive(Debug)]
pub struct Unattended {
    alert: Alert,
    customer_is_waiting: bool,
}

impl Unattended {
    /// `customer_is_waiting` tells of a message that an earlier responder left unanswered.
    pub fn new(alert: Alert, customer_is_waiting: bool) -> Self {
        Self { alert, customer_is_waiting }
    }
}

impl Responder for Unattended {
    fn handle(&mut self, _: Timestamp, input: ResponderInput) {
        self.customer_is_waiting |=
            matches!(input, ResponderInput::Message(..) | ResponderInput::Comment { .. });
    }

    fn respond(&mut self, _: Timestamp, _: &Lane) -> Response {
        Response::Wait(Waiting::default())
    }

    fn take_effects(&mut self) -> Effects {
        let alert = std::mem::take(&mut self.customer_is_waiting).then(|| self.alert.clone());
        Effects { alerts: Vec::from_iter(alert), ..Effects::default() }
    }
}
