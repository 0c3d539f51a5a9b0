//! Meta's error codes, sorted by what happens next. Messages can be localised and HTTP statuses
//! are undocumented, so only the numbers are matched.

use std::time::Duration;

use kramik_core::event::Remedy;
use kramik_core::send::{Failure, SendError, ThrottleScope};
use serde_json::Value;

use crate::json::{flag, integer, text};

const LONGEST_QUOTE: usize = 300;
/// What a failed status without a code is read as. In an answer, the same number blames the token.
const NO_CODE: i64 = 0;

enum Next {
    Throttle(ThrottleScope),
    Fault,
    Unknown,
    RenewMedia,
    SendSingly,
    Refuse,
    RefuseStranger,
    PauseAccount,
}

fn meaning(code: i64, subcode: Option<i64>) -> Option<(Next, &'static str)> {
    use Next::*;
    // Meta's table gives some numbers with no code above them, so they may come in either place.
    let by_detail = |number| match number {
        2018338 => Some((Refuse, "too many tagged messages have gone to this person")),
        2018278 | 2018065 | 2534022 | 131047 => Some((Refuse, "the 24-hour window is closed")),
        2018108 | 1545041 | 551 | 131026 => {
            Some((Refuse, "the person is unavailable or has blocked the account"))
        }
        2018300 | 2534037 | 2018321 => Some((Refuse, "another app owns this conversation")),
        2018001 | 2534014 => Some((Refuse, "Meta knows no such recipient")),
        1893063 | 2534029 | 368 | 2022 | 131031 | 131048 => {
            Some((PauseAccount, "Meta has restricted the account for policy reasons"))
        }
        1357046 => Some((Unknown, "Meta reported a fault, and has probably sent the message")),
        2018028 => Some((RefuseStranger, "the Meta app has not passed App Review")),
        2534041 => Some((PauseAccount, "access to messages is turned off in the Instagram app")),
        2534013 => Some((PauseAccount, "the Page is not linked to an Instagram account")),
        2018008 | 2018047 | 2018294 | 131053 => {
            Some((RenewMedia, "Meta could not fetch or read the media"))
        }
        2018074 => Some((RenewMedia, "Meta does not know the attachment id")),
        2018109 => Some((Refuse, "the attachment is too large")),
        2018173 | 2018175 | 2018182..=2018188 => Some((Refuse, "Meta refused the media template")),
        2534038 => Some((Refuse, "the text is too long for Instagram")),
        2534068 => Some((SendSingly, "the account cannot send several images at once")),
        10900 => Some((Refuse, "the comment already has its private reply")),
        10903 | 10904 | 2534025 => Some((Refuse, "the comment cannot be answered privately")),
        131049 | 131050 => Some((Refuse, "Meta withheld the message, or the person opted out")),
        132000 => Some((Refuse, "the parameters do not match the template")),
        132001 => Some((Refuse, "no approved template has that name and language")),
        _ => None,
    };
    subcode.and_then(by_detail).or_else(|| by_detail(code)).or(match code {
        -1 | 1 | 2 | 1200 | 131000 | 131016 | 131057 => {
            Some((Fault, "Meta had a fault of its own"))
        }
        4 | 17 | 32 | 613 | 80006 | 80007 | 130429 => {
            Some((Throttle(ThrottleScope::Account), "rate limited"))
        }
        131056 => Some((Throttle(ThrottleScope::Conversation), "rate limited")),
        0 | 190 => Some((PauseAccount, "the access token is no longer valid")),
        131042 | 133010 => {
            Some((PauseAccount, "the number is not registered or its payment has failed"))
        }
        _ => None,
    })
}

/// WhatsApp refuses a media id with the codes of any bad parameter, so only the error's text tells them apart.
fn names_a_bad_media_id(code: Option<i64>, words: &str) -> bool {
    let words = words.to_ascii_lowercase();
    matches!(code, Some(100 | 131009))
        && ["media attachment id", "media id", "does not exist or has expired"]
            .iter()
            .any(|phrase| words.contains(phrase))
}

/// What would let a message go through, after a status webhook reported it failed with this code.
pub fn remedy(code: i64) -> Option<Remedy> {
    match meaning(code, None)?.0 {
        Next::RenewMedia => Some(Remedy::UploadAgain),
        Next::Throttle(_) => Some(Remedy::Wait),
        Next::PauseAccount if code != NO_CODE => Some(Remedy::MendAccount),
        _ => None,
    }
}

/// `error` is the `error` object of Meta's answer.
pub fn classify(error: &Value, status: u16, retry_after: Option<Duration>) -> SendError {
    let (code, subcode) = (integer(&error["code"]), integer(&error["error_subcode"]));
    let words = [&error["message"], &error["error_data"]["details"]].map(text);
    let words = words.into_iter().flatten().collect::<Vec<_>>().join("; ");
    let (next, meaning) = code.and_then(|code| meaning(code, subcode)).unwrap_or(match status {
        _ if names_a_bad_media_id(code, &words) => {
            (Next::RenewMedia, "Meta does not know the media id")
        }
        429 => (Next::Throttle(ThrottleScope::Account), "rate limited"),
        _ if flag(&error["is_transient"]) => (Next::Fault, "Meta had a fault of its own"),
        400..500 if status != 408 => (Next::Refuse, "Meta refused the call"),
        _ if code.is_some() && status < 500 => (Next::Refuse, "Meta refused the call"),
        500.. => (Next::Fault, "Meta had a fault of its own"),
        _ => (Next::Unknown, "Meta gave no verdict"),
    });
    let numbers = match (code, subcode) {
        (Some(code), Some(subcode)) => format!("error {code}/{subcode}"),
        (Some(code), None) => format!("error {code}"),
        (None, _) => format!("HTTP {status}"),
    };
    let quote = if words.is_empty() { words } else { format!(": {words:.LONGEST_QUOTE$}") };
    let failure = Failure { reason: format!("{meaning} ({numbers}{quote})"), code, subcode };
    match next {
        Next::Throttle(scope) => SendError::Throttled { scope, retry_after },
        Next::Fault => SendError::Fault(failure.reason),
        Next::RefuseStranger => SendError::NotReviewed(failure),
        Next::Unknown => SendError::OutcomeUnknown(failure.reason),
        Next::RenewMedia => SendError::MediaRefused(failure),
        Next::SendSingly => SendError::AlbumRefused(failure),
        Next::Refuse => SendError::Refused(failure),
        Next::PauseAccount => SendError::AccountBroken(failure),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn next(code: i64, subcode: Option<i64>) -> SendError {
        classify(&json!({"code": code, "error_subcode": subcode, "message": "…"}), 400, None)
    }

    #[test]
    fn the_subcode_decides_where_one_code_has_several_meanings() {
        assert!(matches!(
            next(613, None),
            SendError::Throttled { scope: ThrottleScope::Account, .. }
        ));
        assert!(matches!(next(613, Some(2018338)), SendError::Refused(_)));
        assert!(matches!(next(10, Some(2018278)), SendError::Refused(_)));
        assert!(matches!(next(10, Some(1893063)), SendError::AccountBroken(_)));
        assert!(matches!(next(200, Some(1545041)), SendError::Refused(_)));
        assert!(matches!(next(200, Some(2018028)), SendError::NotReviewed(_)));
        assert!(matches!(next(100, Some(2018074)), SendError::MediaRefused(_)));
        assert!(matches!(next(100, Some(2534068)), SendError::AlbumRefused(_)));
        assert!(matches!(next(190, Some(463)), SendError::AccountBroken(_)));
        assert!(matches!(
            next(131056, None),
            SendError::Throttled { scope: ThrottleScope::Conversation, .. }
        ));
    }

    #[test]
    fn a_fault_at_meta_is_never_safe_to_resend() {
        for (code, subcode) in [(1, Some(1357046)), (2, None), (-1, None), (1200, None)] {
            assert!(next(code, subcode).leaves_outcome_unknown(), "{code}");
        }
        assert!(matches!(classify(&Value::Null, 502, None), SendError::Fault(_)));
    }

    #[test]
    fn a_status_blames_the_account_only_by_naming_an_accounts_error() {
        assert_eq!([131031, 131042].map(remedy), [Some(Remedy::MendAccount); 2]);
        assert_eq!([NO_CODE, 131026].map(remedy), [None; 2]);
    }

    #[test]
    fn a_code_that_is_new_to_us_is_a_refusal_with_metas_words() {
        let error = classify(&json!({"code": 987, "message": "Not today"}), 400, None);
        assert_eq!(error.to_string(), "Meta refused the call (error 987: Not today)");
    }
}
