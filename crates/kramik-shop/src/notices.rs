//! The words that a customer gets about an order outside a turn: its notices and its pay page.

use kramik_commerce::StockLedger;
use kramik_core::order::{AttemptState, NoticeKind, Order, OrderStatus, Wallet};
use kramik_core::reply::{Button, ButtonAction, ReplyPart, Template, TemplateParameter};

use crate::reply::ReplyBuilder;
use crate::wording::OrderFacts;
use crate::{Language, PayLinks, Shop};

pub struct PayPage {
    pub title: String,
    /// The amount that is due, with its label.
    pub due: Option<(String, String)>,
    /// Each wallet with the words on its button.
    pub wallets: Vec<(Wallet, String)>,
    pub note: Option<String>,
}

fn facts(reply: &ReplyBuilder<'_>, order: &Order, kind: NoticeKind) -> OrderFacts {
    let facts = OrderFacts { status: kind.name().into(), ..reply.order_facts(order) };
    match kind {
        NoticeKind::Paid(amount) | NoticeKind::Overpaid(amount) => {
            OrderFacts { advance: reply.minor_amount(amount), ..facts }
        }
        NoticeKind::Status(_) => facts,
    }
}

impl ReplyBuilder<'_> {
    /// Returns whether there is an advance to pay, and a wallet to pay it by.
    pub fn offer_wallets(&mut self, order: &Order, links: Option<&dyn PayLinks>) -> bool {
        let names: Vec<_> =
            self.shop.profile.checkout.wallets().into_iter().map(Wallet::name).collect();
        let links = links.filter(|_| !names.is_empty() && order.advance_due() > 0);
        let Some((links, title)) = links.zip(self.title("pay_button")) else { return false };
        let (advance, method) = (self.minor_amount(order.advance_due()), self.list(&names, "or"));
        self.say("pay_by_wallet", OrderFacts { advance, method, ..OrderFacts::default() });
        self.link = Some(Button { title, action: ButtonAction::Url(links.pay_url(order)) });
        true
    }
}

impl Shop {
    /// Empty if the owner has reworded the notice to nothing.
    pub(crate) fn notice(
        &self,
        order: &Order,
        kind: NoticeKind,
        language: Language,
        pay_links: Option<&dyn PayLinks>,
    ) -> Vec<ReplyPart> {
        let ledger = StockLedger::default();
        let mut reply = ReplyBuilder::new(self, language, &ledger);
        reply.say(&format!("notice_{}", kind.name()), facts(&reply, order, kind));
        if kind == NoticeKind::Status(OrderStatus::Placed) {
            reply.offer_wallets(order, pay_links);
        }
        reply.build()
    }

    /// In English, since Meta has no templates in Nepali.
    pub(crate) fn notice_by_template(&self, order: &Order, kind: NoticeKind) -> Option<ReplyPart> {
        let (settings, ledger) = (self.profile.notices.as_ref()?, StockLedger::default());
        let reply = ReplyBuilder::new(self, Language::English, &ledger);
        let news = reply.render("notice_in_template", facts(&reply, order, kind));
        Some(ReplyPart::Template(Template {
            name: settings.template.clone(),
            language: settings.language.clone().unwrap_or("en".into()),
            header: Vec::new(),
            image: None,
            buttons: Vec::new(),
            body: [order.number.to_string(), news]
                .map(|text| TemplateParameter { name: None, text })
                .into(),
        }))
    }

    /// `failed` is a wallet that has just not answered. `is_back` says that the customer has just
    /// come from one.
    pub fn pay_page(
        &self,
        order: &Order,
        language: Language,
        failed: Option<Wallet>,
        is_back: bool,
    ) -> PayPage {
        let ledger = StockLedger::default();
        let reply = ReplyBuilder::new(self, language, &ledger);
        let naming = |template, wallet: Wallet| {
            reply.render(
                template,
                OrderFacts { method: wallet.name().into(), ..OrderFacts::default() },
            )
        };
        let (due, has) =
            (order.advance_due(), |state| order.attempts.iter().any(|it| it.state == state));
        let note = match failed {
            _ if due == 0 && has(AttemptState::Paid) => Some(reply.render_plain("pay_page_paid")),
            _ if due == 0 => Some(reply.render_plain("pay_page_closed")),
            Some(wallet) => Some(naming("pay_page_failed", wallet)),
            None => (is_back && has(AttemptState::Open))
                .then(|| reply.render_plain("pay_page_checking")),
        };
        let wallets = self.profile.checkout.wallets().into_iter().filter(|_| due > 0);
        PayPage {
            title: reply.render(
                "pay_page_title",
                OrderFacts { number: order.number.to_string(), ..OrderFacts::default() },
            ),
            due: (due > 0).then(|| (reply.render_plain("pay_page_due"), reply.minor_amount(due))),
            wallets: wallets.map(|it| (it, naming("pay_page_with", it))).collect(),
            note,
        }
    }
}
