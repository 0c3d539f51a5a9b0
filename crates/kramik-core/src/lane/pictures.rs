//! Saves what can be saved of a reply when some of its pictures cannot be sent.
//!
//! Cards go without the picture, and photos in a row go without the bad one. Words that follow
//! photos go only if one of those photos does.

use super::{Journey, Lane, Notice, Part, PartState, Retries};
use crate::PartSeq;
use crate::account::Account;
use crate::compose::{singly, without_pictures};
use crate::message::{Content, Message};
use crate::reply::MediaKind;
use crate::send::Failure;

fn is_bare_picture(message: &Message) -> bool {
    matches!(message.content, Content::Media { kind: MediaKind::Image, caption: None, .. })
}

fn is_picture(message: &Message) -> bool {
    message.media_kind() == Some(MediaKind::Image)
        && matches!(message.content, Content::Media { .. } | Content::Interactive { .. })
}

impl Lane {
    /// Meta refused the part, and did not say whether one of its pictures is the cause.
    pub(super) fn on_refused(&mut self, index: usize, failure: Failure) {
        let part = &self.parts[index];
        match singly(&part.message).filter(|_| !part.is_awaited()) {
            Some(singles) => {
                self.last_of_album = Some(PartSeq(part.seq.0 + singles.len() as i64 - 1));
                self.replace(index, singles);
            }
            None => {
                let all: Vec<_> = (0..part.message.media_needs().len()).collect();
                self.lose_pictures(index, &all, failure);
            }
        }
    }

    /// If Meta took each photo of an album that it had refused, later albums would fare no better.
    pub(super) fn learn_from_album(&mut self, account: &mut Account, index: usize) {
        let part = &self.parts[index];
        let lost_one = |other: &Part| other.reply == part.reply && other.retries.left_out.is_some();
        if self.last_of_album == Some(part.seq) && !self.parts.iter().any(lost_one) {
            account.spec.images_per_message = 1;
        }
    }

    /// Whether the part may do without all of its pictures.
    pub(super) fn can_spare_pictures(&self, index: usize) -> bool {
        let part = &self.parts[index];
        !part.is_awaited()
            && !part.message.media_needs().is_empty()
            && (part.message.is_from_cards || self.has_picture_beside(index))
    }

    /// `places` are the positions of the lost pictures among the part's media.
    pub(super) fn lose_pictures(&mut self, index: usize, places: &[usize], failure: Failure) {
        let part = &self.parts[index];
        let keeps_some = !part.is_awaited() && places.len() < part.message.media_needs().len();
        let rest = without_pictures(&part.message, places);
        let Some(rest) = rest.filter(|_| keeps_some || self.can_spare_pictures(index)) else {
            return self.fail(index, failure);
        };
        if rest.is_empty() {
            self.pass_quick_replies_back(index);
            self.drop_part(index, PartState::Failed(failure.clone()));
        } else {
            self.replace(index, rest);
            self.notices.push(Notice::PictureLeftOut(failure.clone()));
        }
        self.edit(index).retries.left_out = Some(failure);
    }

    /// Whether a photo in the same row as this part's has been sent, or still may be. A row is
    /// photos with nothing between them, of which only the last can have words.
    fn has_picture_beside(&self, index: usize) -> bool {
        let part = &self.parts[index];
        let in_row = |pair: &&[Part]| {
            pair[0].reply == pair[1].reply
                && is_bare_picture(&pair[0].message)
                && is_picture(&pair[1].message)
        };
        let before = self.parts[..=index].windows(2).rev().take_while(in_row).map(|pair| &pair[0]);
        let after = self.parts[index..].windows(2).take_while(in_row).map(|pair| &pair[1]);
        let stands = |other: &Part| other.is_open() || other.state == PartState::Accepted;
        is_picture(&part.message) && before.chain(after).any(stands)
    }

    /// Quick replies ride on a reply's last message, so the one before takes them if it still can.
    fn pass_quick_replies_back(&mut self, index: usize) {
        let Part { reply, message, .. } = &self.parts[index];
        let can_take = |part: &Part| part.reply == *reply && part.state == PartState::Queued;
        if let Some(before) = self.parts[..index].iter().rposition(can_take)
            && !message.quick_replies.is_empty()
        {
            self.edit(before).message.quick_replies = message.quick_replies.clone();
        }
    }

    /// Puts these messages where the part stands. The first keeps its sequence number.
    pub(super) fn replace(&mut self, index: usize, messages: Vec<Message>) {
        let old = self.parts[index].clone();
        self.media.remove(&old.seq);
        let new = (0..).zip(messages).map(|(offset, message)| {
            let (mut journey, mut retries) = (Journey::default(), Retries::default());
            if offset == 0 {
                journey.turn.clone_from(&old.journey.turn);
                retries.failed_ids.clone_from(&old.retries.failed_ids);
                retries.left_out.clone_from(&old.retries.left_out);
            }
            retries.cancellation.clone_from(&old.retries.cancellation);
            Part { seq: PartSeq(old.seq.0 + offset), message, journey, retries, ..old.clone() }
        });
        let new: Vec<_> = new.collect();
        self.changed.extend(new.iter().map(|part| part.seq));
        self.parts.splice(index..=index, new);
    }
}
