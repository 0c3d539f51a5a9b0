//! Tells the operator when an account stops or starts sending, or has other trouble with Meta.

use std::sync::Arc;

use kramik_core::account::{REFUSALS_BEFORE_REPORT, SignalLevel, Trouble};
use kramik_core::job::Alert;
use kramik_core::send::Failure;
use kramik_meta::webhook::Enforcement;

use crate::jobs::Jobs;
use crate::mailboxes::Mailboxes;
use crate::registry::LiveAccount;

/// Meta can quote a recipient in an error, and a recipient can be a phone number.
const SHORTEST_PHONE_NUMBER: usize = 9;

const HOW_TO_GET_THE_THREADS: &str = "In the Page's settings, under Conversation Routing, make \
    Kramik's Meta app the default app for Messenger and Instagram, or disconnect the other app.";

pub(crate) struct AccountHealth {
    pub jobs: Arc<Jobs>,
    pub mailboxes: Arc<Mailboxes>,
}

impl AccountHealth {
    pub fn report_pause(&self, account: &LiveAccount, cause: &Failure) {
        let text = format!(
            "Account {} is paused: {cause}. Replies wait in order. Connect it again in the console, \
             or put it right in the config and send Kramik a SIGHUP.",
            account.id
        );
        self.jobs.alert(&Alert::for_operator("account_paused", &account.id, text));
    }

    pub fn report_resumption(&self, account: &LiveAccount) {
        let text = format!("Account {} is sending again.", account.id);
        self.jobs.alert(&Alert::for_operator("account_resumed", &account.id, text));
        self.mailboxes.wake_all_of(&account.id);
    }

    pub fn report_trouble(&self, account: &LiveAccount, trouble: Trouble) {
        let id = &account.id;
        let (kind, text) = match trouble {
            Trouble::Outage(cause) => (
                "meta_outage",
                format!(
                    "Meta is failing the calls of account {id}: {}. Replies wait in order, and go \
                     out when it answers again.",
                    without_long_numbers(&cause)
                ),
            ),
            Trouble::Refusals(cause) => (
                "sends_refused",
                format!(
                    "Meta has refused the replies of account {id} to {REFUSALS_BEFORE_REPORT} \
                     customers in a row: {}. Those replies are lost.",
                    without_long_numbers(&cause.reason)
                ),
            ),
            Trouble::NotReviewed(cause) => (
                "app_not_reviewed",
                format!(
                    "Account {id} could not answer a customer: {}. Only people with a role on the \
                     app are answered until it has Advanced Access to the messaging permission.",
                    without_long_numbers(&cause.reason)
                ),
            ),
            Trouble::Standby => (
                "standby",
                format!(
                    "A customer's message to account {id} came as standby: another app owns the \
                     thread, so Kramik cannot answer. {HOW_TO_GET_THE_THREADS}"
                ),
            ),
        };
        self.jobs.alert(&Alert::for_operator(kind, id, text));
    }

    pub fn report_enforcement(&self, account: &LiveAccount, notice: &Enforcement) {
        let reason =
            notice.reason.as_ref().map(|it| format!(" Its reason: {it}")).unwrap_or_default();
        let text = format!(
            "Meta sent a policy notice for account {}: {}.{reason}",
            account.id, notice.action
        );
        self.jobs.alert(&Alert::for_operator("policy_notice", &account.id, text));
    }

    /// Lets a paused account try again, since the operator may have put it right.
    pub fn lift_pause(&self, account: &LiveAccount) {
        if account.state.lock().resume() {
            self.mailboxes.wake_all_of(&account.id);
        }
        account.check_now.notify_one();
    }

    pub fn report_signals_lost(&self, account: &LiveAccount, level: SignalLevel) {
        let spec = account.channel.spec();
        // On a website, receipts come from the browser, so missing ones only mean that visitors
        // left.
        if spec.screen_reports {
            return;
        }
        let missing = match level {
            SignalLevel::Nothing => "echoes or receipts",
            SignalLevel::Echoes | SignalLevel::Receipts => "delivery receipts",
        };
        let text = format!(
            "Account {} has had no {missing} for five messages in a row, so order is best effort \
             until one comes. Check that the webhook is subscribed to {}.",
            account.id, spec.signal_fields
        );
        self.jobs.alert(&Alert::for_operator("signals_missing", &account.id, text));
        // Missing echoes and receipts can mean that Meta has dropped the webhook subscription.
        account.check_now.notify_one();
    }
}

pub(crate) fn without_long_numbers(text: &str) -> String {
    let runs = text.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    let masked = runs.map(|run| {
        if run[0].is_ascii_digit() && run.len() >= SHORTEST_PHONE_NUMBER {
            b"[number]"
        } else {
            run
        }
    });
    String::from_utf8_lossy(&masked.collect::<Vec<_>>().concat()).into_owned()
}

#[test]
fn phone_numbers_are_masked_and_error_codes_are_not() {
    assert_eq!(
        without_long_numbers("error 100/2018001: +9779800000001 छैन"),
        "error 100/2018001: +[number] छैन"
    );
}
