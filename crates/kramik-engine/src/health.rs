//! Tells the operator when an account stops or starts sending, or stops giving receipts.

use std::sync::Arc;

use kramik_core::account::SignalLevel;
use kramik_core::job::Alert;
use kramik_core::send::Failure;

use crate::jobs::Jobs;
use crate::mailboxes::Mailboxes;
use crate::registry::LiveAccount;

pub(crate) struct AccountHealth {
    pub jobs: Arc<Jobs>,
    pub mailboxes: Arc<Mailboxes>,
}

impl AccountHealth {
    pub fn report_pause(&self, account: &LiveAccount, cause: &Failure) {
        let text = format!(
            "Account {} is paused: {cause}. Replies wait in order. Put it right, or put a new token \
             in the config, and send Kramik a SIGHUP.",
            account.id
        );
        self.jobs.alert(&Alert::for_operator("account_paused", &account.id, text));
    }

    pub fn report_resumption(&self, account: &LiveAccount) {
        let text = format!("Account {} is sending again.", account.id);
        self.jobs.alert(&Alert::for_operator("account_resumed", &account.id, text));
        self.mailboxes.wake_all_of(&account.id);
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
