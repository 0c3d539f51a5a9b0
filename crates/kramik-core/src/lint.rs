//! Finds copy that reads as spam. It warns, and never rewrites.
//!
//! Meta does not publish what its filters look for. These are the patterns that customers report
//! and that practitioners advise against.

use linkify::LinkFinder;
use serde::Serialize;
use unicode_segmentation::UnicodeSegmentation;

const SHORTENERS: [&str; 12] = [
    "bit.ly",
    "tinyurl.com",
    "t.co",
    "goo.gl",
    "ow.ly",
    "is.gd",
    "buff.ly",
    "cutt.ly",
    "rb.gy",
    "rebrand.ly",
    "shorturl.at",
    "tiny.cc",
];
const PAYMENT_HOSTS: [&str; 11] = [
    "esewa.com.np",
    "khalti.com",
    "fonepay.com",
    "imepay.com.np",
    "connectips.com",
    "paypal.com",
    "paypal.me",
    "stripe.com",
    "razorpay.com",
    "rzp.io",
    "cash.app",
];
/// Without a scheme, only these endings make a link. Otherwise `ho.ani` would be one.
const COMMON_ENDINGS: [&str; 14] = [
    "com", "net", "org", "np", "io", "co", "in", "me", "app", "shop", "store", "info", "biz", "xyz",
];
const URGENCY: [&str; 24] = [
    "act now",
    "act fast",
    "buy now",
    "hurry",
    "urgent",
    "limited time",
    "last chance",
    "don't miss",
    "dont miss",
    "today only",
    "only today",
    "click here",
    "click now",
    "expires soon",
    "ends soon",
    "ends tonight",
    "before it's gone",
    "while stocks last",
    "chhito garnus",
    "chito garnus",
    "aaja matra",
    "छिटो गर्नुहोस्",
    "आज मात्र",
    "अन्तिम मौका",
];
/// Capitals that are ordinary in a shop's messages.
const ORDINARY_CAPITALS: [&str; 8] = ["COD", "NPR", "USD", "XXL", "XXXL", "VAT", "SKU", "PDF"];
const EMOJI_RUN: usize = 4;
const LONGEST_EXCERPT: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    RawLink,
    ShortenedLink,
    PaymentLink,
    Shouting,
    EmojiRun,
    Urgency,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::RawLink => "raw_link",
            Self::ShortenedLink => "shortened_link",
            Self::PaymentLink => "payment_link",
            Self::Shouting => "shouting",
            Self::EmojiRun => "emoji_run",
            Self::Urgency => "urgency",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::RawLink => "put the link on a button",
            Self::ShortenedLink => {
                "a shortened link hides where it leads; put the full one on a button"
            }
            Self::PaymentLink => {
                "payment links are a mark of scams; send the QR picture or a button"
            }
            Self::Shouting => "write it without capitals or repeated marks",
            Self::EmojiRun => "keep to one or two emoji",
            Self::Urgency => "say it without pressure",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    pub excerpt: String,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {:?}: {}", self.rule.name(), self.excerpt, self.rule.advice())
    }
}

pub fn lint(text: &str) -> Vec<Finding> {
    let mut found = links(text);
    found.extend(shouting(text).map(|excerpt| (Rule::Shouting, excerpt)));
    found.extend(emoji_run(text).map(|excerpt| (Rule::EmojiRun, excerpt)));
    found.extend(urgency(text).map(|phrase| (Rule::Urgency, phrase.to_owned())));
    let finding = |(rule, excerpt): (Rule, String)| Finding {
        rule,
        excerpt: excerpt.chars().take(LONGEST_EXCERPT).collect(),
    };
    found.into_iter().map(finding).collect()
}

/// Everything that a phone might turn into a link, e-mail addresses included.
fn addresses(text: &str) -> Vec<String> {
    // The finder takes a closing danda to be part of the link.
    let text = text.replace(['।', '॥'], " ");
    LinkFinder::new()
        .url_must_have_scheme(false)
        .links(&text)
        .map(|link| link.as_str().to_owned())
        .collect()
}

fn links(text: &str) -> Vec<(Rule, String)> {
    let classify = |link: &str| {
        let (has_scheme, rest) =
            link.split_once("://").map_or((false, link), |(_, rest)| (true, rest));
        let host = rest.split(['/', ':', '?', '#']).next()?.to_lowercase();
        let is_under = |domain: &&str| {
            host.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
        };
        if SHORTENERS.iter().any(is_under) {
            Some(Rule::ShortenedLink)
        } else if PAYMENT_HOSTS.iter().any(is_under) {
            Some(Rule::PaymentLink)
        } else {
            (has_scheme || host.starts_with("www.") || COMMON_ENDINGS.iter().any(is_under))
                .then_some(Rule::RawLink)
        }
    };
    let urls =
        addresses(text).into_iter().filter(|link| link.contains("://") || !link.contains('@'));
    urls.filter_map(|link| Some((classify(&link)?, link))).collect()
}

/// Two words in capitals side by side, one with an exclamation mark, or a run of marks.
fn shouting(text: &str) -> Option<String> {
    let is_loud = |word: &str| {
        let letters = word.trim_matches(|letter: char| !letter.is_alphanumeric());
        letters.len() >= 3
            && letters.bytes().all(|byte| byte.is_ascii_uppercase())
            && !ORDINARY_CAPITALS.contains(&letters)
    };
    let words: Vec<&str> = text.split_whitespace().collect();
    let run =
        words.split(|word| !is_loud(word)).find(|run| run.len() >= 2).map(|run| run.join(" "));
    let exclaimed = |word: &&&str| word.contains("!!!") || is_loud(word) && word.ends_with('!');
    run.or_else(|| words.iter().find(exclaimed).map(|word| (*word).to_owned()))
}

fn emoji_run(text: &str) -> Option<String> {
    let is_emoji = |grapheme: &&str| {
        grapheme.starts_with(|first| matches!(first, '\u{1f000}'..='\u{1faff}' | '\u{2600}'..='\u{27bf}' | '\u{2b50}' | '\u{23f0}' | '\u{203c}'))
    };
    let graphemes: Vec<&str> = text.graphemes(true).filter(|grapheme| *grapheme != " ").collect();
    graphemes
        .split(|grapheme| !is_emoji(grapheme))
        .find(|run| run.len() >= EMOJI_RUN)
        .map(<[&str]>::concat)
}

fn urgency(text: &str) -> impl Iterator<Item = &'static str> {
    let lowered = text.to_lowercase().replace('’', "'");
    let words = lowered.split(|letter: char| {
        letter.is_whitespace() || letter == '।' || letter.is_ascii_punctuation() && letter != '\''
    });
    let padded =
        format!(" {} ", words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "));
    URGENCY.into_iter().filter(move |phrase| padded.contains(&format!(" {phrase} ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<(Rule, String)> {
        lint(text).into_iter().map(|finding| (finding.rule, finding.excerpt)).collect()
    }

    #[test]
    fn ordinary_shop_talk_is_clean() {
        for text in [
            "Fleece Hoodie Rs. 2,200 ho.ani size XL, XXL chha. COD milchha 🙏",
            "Write to orders@shop.example.com. We are not hurrying you.",
            "नमस्ते! रु. २,२०० हो। 👨‍👩‍👧‍👦",
        ] {
            assert_eq!(found(text), [], "{text}");
        }
    }

    #[test]
    fn links_are_told_apart() {
        assert_eq!(
            found("हेर्नुस् https://shop.example/a।"),
            [(Rule::RawLink, "https://shop.example/a".into())]
        );
        assert_eq!(found("see bit.ly/x1"), [(Rule::ShortenedLink, "bit.ly/x1".into())]);
        assert_eq!(found("https://pay.khalti.com/1")[0].0, Rule::PaymentLink);
        assert_eq!(found("notkhalti.com")[0].0, Rule::RawLink);
    }

    #[test]
    fn pressure_is_found_in_any_of_its_forms() {
        assert_eq!(
            found("BIG SALE today 🔥 🔥🔥🔥 Don’t miss it"),
            [
                (Rule::Shouting, "BIG SALE".into()),
                (Rule::EmojiRun, "🔥🔥🔥🔥".into()),
                (Rule::Urgency, "don't miss".into())
            ]
        );
        assert_eq!(found("आज मात्र।"), [(Rule::Urgency, "आज मात्र".into())]);
    }
}
