//! Answers what the shop cannot read, so that no such message is met with silence.

use kramik_core::event::{AttachmentKind, CustomerMessage};

use crate::DialogueState;
use crate::reply::ReplyBuilder;

pub(super) fn answer(
    reply: &mut ReplyBuilder<'_>,
    state: &mut DialogueState,
    message: &CustomerMessage,
) {
    use AttachmentKind::*;
    let has =
        |kinds: &[AttachmentKind]| message.attachments.iter().any(|it| kinds.contains(&it.kind));
    if has(&[Audio]) {
        reply.needs_owner = true;
        reply.say_plain("voice_note");
        // Some customers only ever speak, and the owner need not hear of each note.
        if state.asked_to_type_at.is_none() {
            state.asked_to_type_at = Some(state.last_message_at);
            reply.alert_owner("sent a voice note");
        }
    }
    if has(&[File, Unknown]) {
        reply.say_plain("unreadable");
        reply.leave_to_owner("sent something that the shop cannot read");
    } else if has(&[Location, Contact, Form]) {
        reply.say_plain("passed_on");
        reply.leave_to_owner("sent a location, a contact card or a form");
    }
    if has(&[StoryMention]) && reply.is_empty() {
        reply.say_plain("story_mention");
    }
}
