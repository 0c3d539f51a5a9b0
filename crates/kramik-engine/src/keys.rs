//! Random secrets, and the keys that people type on a phone.

use sha2::{Digest, Sha256};

/// The alphabet of typed keys. It leaves out the letters that are mistaken for digits.
const KEY_LETTERS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const KEY_LENGTH: usize = 20;

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

/// 128 random bits in hex.
pub fn random_token() -> String {
    hex::encode(random::<16>())
}

pub fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// 100 bits in groups of four letters, which is beyond guessing, so a plain hash can store it. The
/// same secret `seed` gives the same key, so that a form which is sent twice makes only one.
pub fn key_from(seed: &str) -> String {
    let digest = Sha256::digest(format!("key {seed}"));
    let letters: Vec<_> =
        digest[..KEY_LENGTH].iter().map(|byte| KEY_LETTERS[usize::from(byte % 32)]).collect();
    letters.chunks(4).map(String::from_utf8_lossy).collect::<Vec<_>>().join("-")
}

/// Whether the text looks like what [`key_from`] gives.
pub fn has_key_form(text: &str) -> bool {
    text.split('-').map(str::len).eq([4; KEY_LENGTH / 4])
}

/// Case, spaces and dashes make no difference, since the key may be typed on a phone.
pub fn key_hash(key: &str) -> String {
    let letters = key.to_lowercase().replace('o', "0").replace(['i', 'l'], "1");
    sha256(&letters.replace(|letter: char| !letter.is_alphanumeric(), ""))
}
