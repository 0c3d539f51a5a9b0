//! Tells a customer that the shop is on holiday.

use kramik_core::reply::ReplyPart;

use crate::reply::ReplyBuilder;
use crate::wording::Facts;
use crate::{Effect, Intent, Shop, Situation, Turn};

impl Shop {
    /// Opens the reply with the holiday notice: once in a chat, and whenever times are at stake.
    pub(crate) fn mention_holiday(&self, turn: &mut Turn, situation: &Situation<'_>) {
        let Some(holiday) = self.profile.holiday.as_ref().filter(|_| !turn.reply.is_empty()) else {
            return;
        };
        let is_about_times = turn.effects.iter().any(|it| matches!(it, Effect::PlaceOrder(_)))
            || turn.intents.iter().any(|it| {
                matches!(
                    it,
                    Intent::Hours | Intent::Location | Intent::Delivery | Intent::OrderStatus
                )
            });
        if std::mem::replace(&mut turn.state.told_holiday, true) && !is_about_times {
            return;
        }
        let language = turn.state.language;
        let notice = match holiday.notice.as_ref().and_then(|it| it.get(language)) {
            Some(own) => own.to_owned(),
            None => ReplyBuilder::new(self, language, situation.ledger)
                .render("holiday", Facts::text(&holiday.until.spoken())),
        };
        match turn.reply.iter_mut().find(|part| matches!(part, ReplyPart::Text(_))) {
            Some(ReplyPart::Text(text)) => *text = format!("{notice}\n{text}"),
            _ => turn.reply.insert(0, ReplyPart::Text(notice)),
        }
    }
}
