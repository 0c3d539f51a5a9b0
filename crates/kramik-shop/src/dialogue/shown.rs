//! Finds the product that a customer shows, by a quote, a share, an ad, a link or a picture.
//!
//! Invariant: once a customer shows something, "this" never means the product from before.

use kramik_core::event::{Attachment, AttachmentKind, Context, CustomerMessage};

use crate::Shop;
use crate::language::{ChatContext, Mention, Reading, Want};

const MAX_LINKS: usize = 10;
const MAX_LINK_PARTS: usize = 8;

/// A product's position, and the options that pick the variant shown.
pub(crate) type Found = (usize, Vec<Want>);

fn shows_goods(attachment: &&Attachment) -> bool {
    use AttachmentKind::*;
    match attachment.kind {
        Image | Video | Audio | File | Share | StoryMention | Unknown => true,
        Product => attachment.quantity.is_none(),
        Sticker | ThumbsUp | Location | Contact | Form => false,
    }
}

/// Whether the message itself points at something. An ad or a page only sets the scene.
pub(crate) fn shows_something(message: &CustomerMessage) -> bool {
    message.attachments.iter().any(|it| shows_goods(&it))
        || matches!(message.context, Some(Context::Message { .. } | Context::Product { .. }))
}

pub(super) fn has_picture_or_share(message: &CustomerMessage) -> bool {
    use AttachmentKind::{Image, Product, Share, Video};
    let mut shown = message.attachments.iter().filter(shows_goods);
    shown.any(|attachment| matches!(attachment.kind, Image | Video | Share | Product))
}

impl Shop {
    /// `None` if the message shows nothing, and `Some(None)` if it shows no one known product.
    pub(crate) fn shown(&self, message: &CustomerMessage) -> Option<Option<Found>> {
        let mut attached =
            message.attachments.iter().filter(shows_goods).map(|it| self.attached(it));
        match attached.next() {
            Some(first) => Some(attached.fold(first, |known, next| {
                let ((at, mut options), (other, also)) = known.zip(next)?;
                options.retain(|it| also.contains(it));
                (at == other).then_some((at, options))
            })),
            None => message.context.as_ref().map(|context| self.in_context(context)),
        }
    }

    fn attached(&self, attachment: &Attachment) -> Option<Found> {
        let (id, link) = (attachment.id.as_deref(), attachment.link.as_deref());
        let by_title = || self.titled(attachment.title.as_deref()?);
        match attachment.kind {
            AttachmentKind::Image => self.pictured(attachment.matches.as_ref()?),
            AttachmentKind::Product => {
                id.and_then(|id| self.find_by_retailer_id(id)).or_else(by_title)
            }
            AttachmentKind::Share => {
                let mut keys = id.into_iter().chain(link.into_iter().flat_map(parts_of));
                keys.find_map(|key| self.tied(key)).or_else(by_title).or_else(|| self.linked(link?))
            }
            _ => None,
        }
    }

    fn in_context(&self, context: &Context) -> Option<Found> {
        match context {
            Context::Story { id } => self.tied(id),
            Context::Link { reference } => {
                self.tied(reference).or_else(|| Some((self.position(reference)?, Vec::new())))
            }
            Context::Ad { id, title, post_id } => (self.tied(id))
                .or_else(|| self.tied(post_id.as_deref()?))
                .or_else(|| self.titled(title.as_deref()?)),
            Context::Product { id } => self.find_by_retailer_id(id),
            // The chat has already replaced a quote of any message that it remembers.
            Context::Message { .. } => None,
        }
    }

    /// The product with this id, or the variant with this code, or else what the owner tied it to.
    pub(crate) fn find_by_retailer_id(&self, id: &str) -> Option<Found> {
        let by_code = || {
            let mut coded = self.catalog.products.iter().enumerate().filter_map(|(at, product)| {
                let has_code = |code: &String| code.eq_ignore_ascii_case(id);
                let variants =
                    product.variants.iter().filter(|it| it.sku.as_ref().is_some_and(has_code));
                let variants: Vec<_> = variants.collect();
                (!variants.is_empty())
                    .then(|| (at, self.reader.options.shared(at, product, &variants)))
            });
            coded.next().filter(|_| coded.next().is_none())
        };
        // A feed can give a product the id of its first variant.
        let own = self.position(id);
        (by_code().filter(|(at, _)| own.is_none_or(|own| own == *at)))
            .or(own.map(|at| (at, Vec::new())))
            .or_else(|| self.tied(id))
    }

    /// The product that the owner tied to a post, a story or an ad.
    fn tied(&self, key: &str) -> Option<Found> {
        Some((self.position(self.product_of_post(key)?)?, Vec::new()))
    }

    /// The id of the product tied to a post. Meta writes a Page's post as `page_post` in one place
    /// and as `post` in another, and owners copy either.
    pub fn product_of_post(&self, key: &str) -> Option<&String> {
        let own_part = |id: &str| {
            let post = id.split_once('_').map_or(id, |(_, post)| post).to_owned();
            id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_').then_some(post)
        };
        let posts = &self.profile.posts;
        posts.get(key).or_else(|| {
            let wanted = own_part(key)?;
            posts
                .iter()
                .find(|(id, _)| id.ends_with(&wanted) && own_part(id).as_ref() == Some(&wanted))
                .map(|it| it.1)
        })
    }

    /// The product whose id or name is in a link, as in `/products/denim-jacket`.
    fn linked(&self, link: &str) -> Option<Found> {
        let names = parts_of(link).skip(2).filter(|part| part.contains(char::is_alphabetic));
        let product = names.take(MAX_LINK_PARTS).find_map(|name| self.product_called(name))?;
        Some((self.position(&product.id)?, Vec::new()))
    }

    pub(crate) fn titled(&self, title: &str) -> Option<Found> {
        let utterance = self.reader.utterance(title);
        match self.reader.read(&self.catalog, &utterance, &ChatContext::default()) {
            Reading { mention: Mention::One(at), also, .. } if also.is_empty() => {
                Some((at, Vec::new()))
            }
            _ => None,
        }
    }
}

fn parts_of(link: &str) -> impl Iterator<Item = &str> {
    link.split(['/', '?', '&', '=', '#']).filter(|part| !part.is_empty())
}

/// The message with each typed link as a share, so that no word of a link is read as the
/// customer's. `None` if it has none. A link to a map stays, since it belongs to an address.
pub(crate) fn with_links_as_shares(message: &CustomerMessage) -> Option<CustomerMessage> {
    let is_link = |word: &&str| {
        (word.starts_with("https://") || word.starts_with("http://")) && !word.contains("maps")
    };
    let links: Vec<_> = message.text.split_whitespace().filter(is_link).take(MAX_LINKS).collect();
    let mut shared = (!links.is_empty()).then(|| message.clone())?;
    // Meta's preview of a link is that same link, often by way of a redirect.
    let has_preview = message.attachments.iter().any(|it| it.kind == AttachmentKind::Share);
    for link in links {
        shared.text = shared.text.replacen(link, "", 1);
        if !has_preview {
            shared.attachments.push(Attachment::new(AttachmentKind::Share, Some(link.to_owned())));
        }
    }
    Some(shared)
}
