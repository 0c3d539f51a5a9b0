//! The view or the detail that a message asks about, and whether a sentence covers it.

use super::lexicon::LEXICON;
use super::meaning::Meaning;
use super::spelling::singulars;
use super::titles::FACT_CUE;
use super::word::Word;

/// Limits on the words asked about, which travel in a quick reply's payload, which Meta limits.
const MAX_ABOUT_WORDS: usize = 4;
const MAX_ABOUT_BYTES: usize = 24;

fn subject_of(word: &Word) -> Option<&str> {
    match word.meaning {
        Some(Meaning::View(name)) => Some(name),
        Some(Meaning::Material(_)) => Some("about_fabric"),
        Some(Meaning::Cue(name)) if name == FACT_CUE => Some(&word.text),
        Some(Meaning::Cue(name)) if name.starts_with("about_") => Some(name),
        None if word.is_content() && word.text.len() >= 3 => singulars(&word.text).last(),
        _ => None,
    }
}

pub(super) fn about(words: &[Word]) -> Vec<String> {
    let mut about: Vec<_> = words.iter().filter(|it| !it.is_taken).filter_map(subject_of).collect();
    about.retain(|subject| subject.len() <= MAX_ABOUT_BYTES);
    about.dedup();
    about.into_iter().take(MAX_ABOUT_WORDS).map(str::to_owned).collect()
}

/// Whether a sentence is on the subject of `about`: on the detail, if one was named,
/// and otherwise on every word.
pub(crate) fn sentence_covers(sentence: &str, about: &[String]) -> bool {
    let words = LEXICON.read(sentence);
    let has = |subject: &String| {
        words.iter().any(|word| subject_of(word) == Some(subject) || word.text == *subject)
    };
    let mut details = about.iter().filter(|subject| subject.starts_with("about_")).peekable();
    if details.peek().is_some() {
        details.all(has)
    } else {
        !about.is_empty() && about.iter().all(has)
    }
}

/// The words by which a file name could tell this view. `None` if it is not a view.
pub(crate) fn view_words(view: &str) -> Option<impl Iterator<Item = &'static str>> {
    Some(LEXICON.views.get(view)?.iter().map(String::as_str))
}
