//! Carries out the calls that bots make to the Graph-compatible front.

use std::sync::Arc;
use std::time::Duration;

use http::Method;
use kramik_core::compose::{ComposeError, MOST_MESSAGES, split};
use kramik_core::conversation::{Input, Outcome};
use kramik_core::job::Alert;
use kramik_core::message::{Author, Caller, Content, Message, Outgoing, Verbatim};
use kramik_core::send::SendError;
use kramik_core::{AccountId, Address, Channel, ConversationId, ReplyId};
use kramik_meta::signature::is_secret;
use kramik_meta::{Answer, Request, Route, relayed};
use kramik_store::StoreError;
use secrecy::SecretString;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::account_monitor::fields_for;
pub use crate::callers::SendResult;
use crate::callers::{LastAttempt, SendCompletion};
use crate::cluster::NodeMessage;
use crate::mailboxes::Mail;
use crate::registry::{LiveAccount, MetaAccess};
use crate::replies::{Replies, SubmitError};
use crate::runner::Runners;
use crate::settings::FrontMode;

/// How long a send may wait for its turn while its caller holds the connection open.
const DISPATCH_WITHIN: Duration = Duration::from_secs(15);
/// Another node's message that a send has ended can be lost.
const STORE_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// How long a caller waits for its send's result. Only a database outage takes this long.
const LONGEST_WAIT: Duration = Duration::from_secs(180);

pub struct Relay {
    pub(crate) runners: Arc<Runners>,
    pub(crate) replies: Arc<Replies>,
}

/// Proof that a caller has one of the configured credentials.
#[derive(Clone)]
pub struct Bot(Credential);

#[derive(Clone)]
enum Credential {
    /// The accounts that the token serves. A Page's token can also serve its Instagram account, and
    /// then the Page comes first.
    Accounts(Vec<Sender>),
    /// An app token, `app-id|app-secret`.
    App(SecretString),
}

/// The account that a send goes out from.
#[derive(Clone)]
pub struct Sender {
    account: Arc<LiveAccount>,
    meta: Arc<MetaAccess>,
}

impl Sender {
    pub fn answers_early(&self) -> bool {
        self.account.options.front != FrontMode::Direct
    }
}

pub enum Relayed {
    /// Stored, under this made-up message id.
    Queued(String),
    Waiting(Waiting),
}

/// A stored send whose caller waits for the result. Dropping this withdraws the send, unless it has
/// left.
pub struct Waiting {
    relay: Arc<Relay>,
    reply: ReplyId,
    conversation: Option<ConversationId>,
    ending: oneshot::Receiver<SendCompletion>,
}

impl Waiting {
    pub async fn result(mut self) -> Option<SendResult> {
        let (relay, reply) = (self.relay.clone(), self.reply.clone());
        let stored_end = async |first_wait| {
            tokio::time::sleep(first_wait).await;
            loop {
                let parts =
                    relay.replies.find(&reply).await.ok().flatten().map(|reply| reply.parts);
                match parts.into_iter().flatten().find(|part| !part.is_open()) {
                    Some(part) => return part,
                    None => tokio::time::sleep(STORE_POLL_INTERVAL).await,
                }
            }
        };
        let verdict = async {
            let (part, attempt) = tokio::select! {
                biased;
                ending = &mut self.ending => ending.ok()?,
                part = stored_end(STORE_POLL_INTERVAL), if relay.runners.runtime.is_clustered() => {
                    (Some(part), LastAttempt::default())
                }
            };
            Some(attempt.into_result(match part {
                Some(part) => part,
                None => stored_end(Duration::ZERO).await,
            }))
        };
        tokio::time::timeout(LONGEST_WAIT, verdict).await.ok()?
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let Runners { callers, mailboxes, cluster, .. } = &*self.relay.runners;
        let (reply, conversation) = (self.reply.clone(), self.conversation);
        if callers.remove(&reply) {
            callers.note_departure(reply.clone());
            conversation.into_iter().for_each(|id| mailboxes.send_if_awake(id, Mail::Wake));
            cluster.broadcast(&NodeMessage::CallerLeft { conversation, reply });
        }
    }
}

impl Relay {
    pub fn authenticate(&self, token: &str) -> Option<Bot> {
        let snapshot = self.runners.registry.current();
        let mut senders: Vec<_> = (snapshot.meta_accounts())
            .filter(|(_, meta)| meta.is_token(token, self.runners.runtime.now()))
            .map(|(account, meta)| Sender { account: account.clone(), meta: meta.clone() })
            .collect();
        senders.sort_by_key(|it| (it.account.channel != Channel::Messenger, it.account.id.clone()));
        if !senders.is_empty() {
            return Some(Bot(Credential::Accounts(senders)));
        }
        let (_, secret) = token.split_once('|')?;
        let mut accounts = snapshot.meta_accounts();
        let is_known = accounts.any(|(_, meta)| is_secret(&meta.credentials.app_secret, secret));
        is_known.then(|| Bot(Credential::App(token.into())))
    }

    /// A call to Meta with the bot's credentials in their current form.
    pub fn pass_through(&self, bot: &Bot, method: Method, path: &[&str]) -> Request {
        let graph = &self.runners.transports.graph;
        match &bot.0 {
            Credential::Accounts(senders) => {
                graph.request(&senders[0].meta.credentials, method, path)
            }
            Credential::App(token) => graph.request_as(Route::Messenger, token, method, path),
        }
    }

    /// The webhook fields that the bot's first account must keep, if its subscription has fields.
    pub fn needed_fields(&self, bot: &Bot) -> Vec<String> {
        match &bot.0 {
            Credential::Accounts(senders) if senders[0].account.channel == Channel::WhatsApp => {
                Vec::new()
            }
            Credential::Accounts(senders) => fields_for(senders[0].meta.credentials.route),
            Credential::App(_) => fields_for(Route::Messenger),
        }
    }

    /// Alerts the operator if a bot has Meta send its webhooks to `callback`, and that is not Kramik.
    pub fn check_callback(&self, callback: &str) {
        if self.runners.registry.current().public_link("/webhook").as_deref()
            != Some(callback.trim_end_matches('/'))
        {
            let host = url::Url::parse(callback)
                .ok()
                .and_then(|it| it.host_str().map(str::to_owned))
                .unwrap_or_default();
            let text = format!(
                "A bot has asked Meta to send its webhooks to {host:.100}. Unless that leads to Kramik's /webhook, Kramik gets no messages, echoes or receipts, and cannot keep order."
            );
            self.runners.jobs.alert(&Alert {
                kind: "webhook_bypassed".into(),
                text,
                ..Alert::default()
            });
        }
    }

    /// The channel whose API format a call to `node` uses.
    pub fn dialect(&self, bot: &Bot, node: &str) -> Option<Channel> {
        let Credential::Accounts(senders) = &bot.0 else { return None };
        let named = senders.iter().find(|sender| sender.account.id.as_str() == node);
        // A WhatsApp token can serve numbers that are not configured, and has no `me`.
        let unnamed = senders.first().filter(|first| first.account.channel != Channel::WhatsApp);
        named.or(unnamed).map(|sender| sender.account.channel)
    }

    /// `node` is `me` or an id. `None` means that it names none of the bot's accounts.
    pub async fn sender(
        &self,
        bot: &Bot,
        node: &str,
        to: &Address,
    ) -> Result<Option<Sender>, StoreError> {
        let Credential::Accounts(senders) = &bot.0 else { return Ok(None) };
        let Runners { runtime, registry, .. } = &*self.runners;
        let named = senders.iter().find(|sender| sender.account.id.as_str() == node);
        // An Instagram account also goes by ids that the config does not have, such as its Page's.
        let is_alias = node == "me"
            || senders[0].account.channel == Channel::Instagram
                && registry.account(&AccountId::new(node)).is_none();
        let Some(sender) = named.or(senders.first().filter(|_| is_alias)) else { return Ok(None) };
        if sender.account.channel == Channel::Messenger {
            for linked in
                senders.iter().filter(|it| it.meta.credentials.route == Route::InstagramViaPage)
            {
                if runtime.store.find(&linked.account.id, to).await?.is_some()
                    && runtime.store.find(&sender.account.id, to).await?.is_none()
                {
                    return Ok(Some(linked.clone()));
                }
            }
        }
        Ok(Some(sender.clone()))
    }

    /// Sends a sender action, such as `typing_on`, to Meta. The conversation is told of typing, so
    /// that the indicator never lands after the reply. `None` means that the rate limit had no room
    /// for the action, or that it was left to the node which drives the account.
    pub async fn send_action(
        &self,
        sender: &Sender,
        to: &Address,
        body: Value,
    ) -> Option<oneshot::Receiver<Result<Answer, SendError>>> {
        let (Runners { runtime, transports, .. }, account) = (&*self.runners, &sender.account);
        let action = body["sender_action"].as_str().unwrap_or_default().to_ascii_lowercase();
        if action == "typing_on" && account.lease().is_none() {
            let conversation = runtime.store.find(&account.id, to).await.ok()??;
            let mail = Mail::Input(Input::BotTypingOn { call_started: false });
            self.runners.post(account, conversation, mail);
            return None;
        }
        if action == "typing_on" && !account.state.lock().allow_typing_to(runtime.now(), to) {
            return None;
        }
        let ((caller, answer), transports) = (oneshot::channel(), transports.clone());
        let Sender { account: from, meta } = sender.clone();
        let call = tokio::spawn(async move {
            let _ =
                caller.send(transports.call_send_api(&from, &meta.credentials, &body, false).await);
            Outcome::TypingOn
        });
        let mail = match action.as_str() {
            "typing_on" => Mail::Typing(Input::BotTypingOn { call_started: true }, call),
            "typing_off" => Mail::Input(Input::BotTypingOff),
            _ => return Some(answer),
        };
        if let Ok(Some(conversation)) = runtime.store.find(&account.id, to).await {
            self.runners.post(account, conversation, mail);
        }
        Some(answer)
    }

    /// Returns once the send is stored, which fixes its place in the conversation.
    pub async fn send(
        self: &Arc<Self>,
        Sender { account, .. }: &Sender,
        to: Address,
        call: Verbatim,
    ) -> Result<Relayed, SubmitError> {
        let reply = self.replies.new_id();
        let outgoing = |messages, caller| Outgoing {
            reply: reply.clone(),
            author: Author::Bot,
            messages,
            caller,
        };
        // Only Meta's own answer has an attachment id, or the id of a comment's author.
        let needs_meta =
            relayed::asks_for_attachment_id(&call) || matches!(to, Address::Comment(_));
        if let (FrontMode::Queued { linger_ms, longest_linger_ms }, false) =
            (account.options.front, needs_meta)
        {
            let caller = Caller::Answered { linger_ms, longest_linger_ms };
            let outgoing = outgoing(fitted(call, account.channel)?, caller);
            self.replies.append(account, to, outgoing, String::new()).await?;
            return Ok(Relayed::Queued(relayed::given_id(&reply)));
        }
        let caller = Caller::WaitingUntil(self.runners.runtime.now() + DISPATCH_WITHIN);
        let outgoing = outgoing(vec![Content::Verbatim(call).into()], caller);
        let ending = self.runners.callers.add(reply.clone());
        let mut waiting = Waiting { relay: self.clone(), reply, conversation: None, ending };
        waiting.conversation = self.replies.append(account, to, outgoing, String::new()).await?;
        Ok(Relayed::Waiting(waiting))
    }

    /// Ends a person's hold on a chat, if the customer has one.
    pub async fn take_back(
        &self,
        Sender { account, .. }: &Sender,
        to: Address,
    ) -> Result<(), SubmitError> {
        match self.runners.runtime.store.find(&account.id, &to).await? {
            Some(_) => self.replies.set_held(&account.id, to, false).await,
            None => Ok(()),
        }
    }

    /// Meta's id for a message that the queued mode answered with an id of its own.
    pub async fn real_message_id(&self, given_id: &str) -> Option<String> {
        let reply = self.replies.find(&relayed::reply_of_given_id(given_id)?).await.ok()??;
        reply.parts.first()?.journey.message_ids.first().cloned()
    }
}

/// Splits a text that is too long. In queued mode the caller is answered before Meta could refuse
/// it.
fn fitted(call: Verbatim, channel: Channel) -> Result<Vec<Message>, ComposeError> {
    let limit = channel.spec().text;
    let Some(text) = call.text.clone().filter(|text| !limit.fits(text)) else {
        return Ok(vec![Content::Verbatim(call).into()]);
    };
    let pieces = split(&text, limit);
    if pieces.len() > MOST_MESSAGES {
        return Err(ComposeError::TooLong);
    }
    let message = |(index, piece)| {
        Content::Verbatim(relayed::with_text(&call, piece, index + 1 == pieces.len())).into()
    };
    Ok(pieces.iter().copied().enumerate().map(message).collect())
}
