//! Compares words by sound, across English spelling, Romanized Nepali and Devanagari.
//!
//! Consonants survive all three, so they are the index key and must agree: shirt is not skirt.
//! Vowels do not, so each gap between consonants holds the set of sounds that its letters could
//! stand for, and two words match if the sets meet in every gap.

use kramik_commerce::text::is_devanagari;

type Vowels = u8;
const A: Vowels = 1;
const E: Vowels = 2;
const I: Vowels = 4;
const O: Vowels = 8;
const U: Vowels = 16;
const AI: Vowels = 32;
const AU: Vowels = 64;
const SILENT: Vowels = 128;

/// Stands for the a that a bare Devanagari consonant may or may not carry.
const INHERENT: char = 'ə';

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sound {
    pub consonants: String,
    /// Before, between and after the consonants.
    gaps: Vec<Vowels>,
}

impl Sound {
    /// `None` for a word with digits, of another script, or too short to tell from others.
    pub fn of(word: &str) -> Option<Self> {
        let latin = if word.chars().all(is_devanagari) {
            transliterate(word)
        } else if word.bytes().all(|b| b.is_ascii_lowercase()) {
            respell(word)
        } else {
            return None;
        };
        let (consonants, runs) = split(&latin);
        let gaps = (0..runs.len()).map(|at| vowels(&runs, at, &consonants)).collect();
        (consonants.len() >= 2).then_some(Self { consonants, gaps })
    }

    /// The word with its g as in "gel", which spelling cannot tell from the g of "gift".
    pub fn with_soft_g(word: &str) -> Option<Self> {
        let soft = word.replace("ge", "je").replace("gi", "ji").replace("gy", "jy");
        Self::of(&soft).filter(|_| soft != word)
    }

    /// Whether a customer who typed `self` could mean `name`, which has the same consonants.
    pub fn could_be(&self, name: &Self) -> bool {
        let is_long = self.consonants.len() >= 3;
        let inner = 1..self.gaps.len() - 1;
        let mut misses = 0;
        for (at, (&typed, &written)) in self.gaps.iter().zip(&name.gaps).enumerate() {
            let is_dropped = typed == SILENT && is_long && inner.contains(&at);
            misses += usize::from(typed & written == 0 && !is_dropped);
        }
        // With five consonants in agreement, one odd vowel is a typo and not another word.
        misses <= usize::from(self.consonants.len() >= 5)
    }
}

/// Rewrites English letter groups as the sounds that a Nepali speaker hears. `C` is ch.
fn respell(word: &str) -> String {
    const GROUPS: &[(&str, &str)] = &[
        ("tion", "san"),
        ("ture", "Car"),
        ("igh", "ai"),
        ("tch", "C"),
        ("chh", "C"),
        ("dge", "je"),
        ("ch", "C"),
        ("ck", "k"),
        ("ph", "f"),
        ("qu", "kw"),
        ("wh", "w"),
        ("wr", "r"),
        ("ce", "se"),
        ("ci", "si"),
        ("cy", "sy"),
        ("c", "k"),
        ("q", "k"),
        ("x", "ks"),
    ];
    let mut rest = word.strip_prefix('k').filter(|rest| rest.starts_with('n')).unwrap_or(word);
    let mut sounds = String::new();
    while !rest.is_empty() {
        let (letters, sound) = match rest {
            _ if rest == "ge" || (rest.starts_with("ge") && sounds.ends_with('r')) => ("ge", "je"),
            "le" if sounds.ends_with(|c| !is_vowel(c)) => (rest, "al"),
            _ => GROUPS
                .iter()
                .copied()
                .find(|(letters, _)| rest.starts_with(letters))
                .unwrap_or((&rest[..1], &rest[..1])),
        };
        sounds += sound;
        rest = &rest[letters.len()..];
    }
    sounds
}

fn transliterate(word: &str) -> String {
    const CONSONANTS: &[(&str, &str)] = &[
        ("कख", "k"),
        ("गघ", "g"),
        ("ङञणन", "n"),
        ("चछ", "C"),
        ("जझ", "j"),
        ("टठतथ", "t"),
        ("डढदध", "d"),
        ("प", "p"),
        ("फ", "f"),
        ("बभ", "b"),
        ("म", "m"),
        ("य", "y"),
        ("र", "r"),
        ("ल", "l"),
        ("व", "w"),
        ("शषस", "s"),
        ("ह", "h"),
    ];
    const VOWELS: &[(&str, &str)] = &[
        ("अआा", "a"),
        ("इईिी", "i"),
        ("उऊुू", "u"),
        ("एेॅ", "e"),
        ("ऐै", "ai"),
        ("ओोऑॉ", "o"),
        ("औौ", "au"),
        ("ऋृ", "ri"),
        ("्", ""),
    ];
    let find = |table: &[(&str, &'static str)], c: char| {
        table.iter().find(|(letters, _)| letters.contains(c)).map(|entry| entry.1)
    };
    let mut latin = String::new();
    for c in word.replace("ङ्ग", "ङ").replace("ङ्क", "न्क").replace('ङ', "न्ग").chars()
    {
        if let Some(consonant) = find(CONSONANTS, c) {
            latin += consonant;
            latin.push(INHERENT);
        } else if let Some(vowel) = find(VOWELS, c) {
            let is_sign = c >= 'ा';
            if is_sign && latin.ends_with(INHERENT) {
                latin.pop();
            }
            latin += vowel;
        } else if c == 'ं' {
            latin.push('n');
        }
    }
    latin
}

fn is_vowel(c: char) -> bool {
    matches!(c, 'a' | 'e' | 'i' | 'o' | 'u' | INHERENT)
}

/// The consonants, and the vowel letters around them: one more run than there are consonants.
fn split(latin: &str) -> (String, Vec<String>) {
    let (mut consonants, mut runs, mut run) = (String::new(), Vec::new(), String::new());
    let mut chars = latin.chars().peekable();
    while let Some(c) = chars.next() {
        let is_first = consonants.is_empty() && run.is_empty();
        let before_vowel = chars.peek().copied().is_some_and(is_vowel);
        let consonant = match c {
            'h' if !is_first && (run.is_empty() || !before_vowel) => continue,
            'y' if is_first => 'y',
            'w' if is_first || before_vowel => 'b',
            _ if is_vowel(c) || matches!(c, 'y' | 'w') => {
                run.push(c);
                continue;
            }
            'v' => 'b',
            'z' if is_first => 'j',
            // The s of blouse and trouser is written ज.
            'z' | 'j' if !is_first => 's',
            _ => c,
        };
        if !(run.is_empty() && consonants.ends_with(consonant)) {
            consonants.push(consonant);
            runs.push(std::mem::take(&mut run));
        }
    }
    runs.push(run);
    (consonants, runs)
}

fn vowels(runs: &[String], at: usize, consonants: &str) -> Vowels {
    let is_last = at + 1 == runs.len();
    // As in lace and pipe, where the next vowel changes this one.
    let is_long = runs.get(at + 1).is_some_and(|next| next == "e");
    let before_r = consonants.as_bytes().get(at) == Some(&b'r');
    let sounds = match runs[at].as_str() {
        "" => SILENT,
        "ə" if is_last => SILENT | A,
        "ə" => SILENT | A | O,
        "e" if is_last => SILENT | E | I,
        "a" if is_long => A | E,
        "i" | "y" if is_long => I | AI,
        // As in bank and pant, बैंक and पाइन्ट.
        "a" if consonants.as_bytes().get(at) == Some(&b'n')
            && runs[at + 1].is_empty()
            && at + 2 < runs.len() =>
        {
            A | AI
        }
        "a" => A,
        "e" if at + 2 == runs.len() && at > 1 => E | I | A,
        "e" if before_r && !runs[at + 1].is_empty() => E | I,
        "e" => E,
        "i" | "y" | "ee" | "ii" => I,
        "o" if consonants.len() >= 3 => O | A,
        "o" | "oa" => O,
        "u" if consonants.len() >= 3 => U | A,
        "u" | "oo" | "ue" | "ui" | "ew" | "yu" | "eu" => U,
        "ya" | "yə" => A | E,
        "ea" | "ey" | "ei" | "ye" => I | E,
        "ie" => I | AI,
        "ai" | "ay" | "əi" => AI | E,
        "au" | "aw" | "əu" => AU | O | A,
        "ou" | "ow" => AU | O | U,
        "oe" => O | U,
        other => other.chars().map(single_vowel).fold(0, |all, one| all | one),
    };
    // As in shirt, सर्ट.
    if before_r && matches!(runs[at].as_str(), "i" | "e" | "u") && runs[at + 1].is_empty() {
        sounds | A
    } else {
        sounds
    }
}

fn single_vowel(letter: char) -> Vowels {
    match letter {
        'e' => E,
        'i' | 'y' => I,
        'o' => O,
        'u' | 'w' => U,
        _ => A,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(typed: &str, name: &str) -> bool {
        let (typed, name) = (Sound::of(typed).unwrap(), Sound::of(name).unwrap());
        typed.consonants == name.consonants && typed.could_be(&name)
    }

    #[test]
    fn other_spellings_and_scripts_find_the_english_word() {
        for (name, spellings) in [
            ("hoodie", "hudi hoodi hoody huddy हुडी"),
            ("jacket", "jaket jyaket jkt ज्याकेट जाकेट"),
            ("fleece", "flis फ्लिस"),
            ("sweater", "switer sweter स्वेटर"),
            ("blouse", "blauj ब्लाउज"),
            ("jeans", "jins जिन्स"),
            ("skirt", "skart स्कर्ट"),
            ("bottle", "botal बोतल"),
            ("thermos", "tharmas थर्मस"),
            ("serum", "sirum सिरम"),
            ("bank", "बैंक"),
            ("cardigan", "कार्डिगन"),
            ("legging", "लेगिङ"),
            ("backpack", "ब्याकप्याक"),
            ("light", "लाइट"),
            ("sandal", "स्यान्डल"),
            ("lipstick", "लिपस्टिक"),
            ("pullover", "पुलओभर"),
            ("charger", "चार्जर"),
            ("headphone", "हेडफोन"),
            ("टोपी", "topi"),
        ] {
            for typed in spellings.split(' ') {
                assert!(finds(typed, name), "{typed} should find {name}");
            }
        }
    }

    #[test]
    fn neighbours_stay_apart() {
        for (typed, name) in [
            ("shirt", "skirt"),
            ("cap", "cup"),
            ("hudi", "head"),
            ("bag", "big"),
            ("belt", "bolt"),
            ("pen", "pan"),
        ] {
            assert!(!finds(typed, name), "{typed} should not find {name}");
        }
    }
}
