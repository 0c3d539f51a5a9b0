//! One key for the many spellings of a place's name.

/// The same for Baneshwor and Baneswar, Nepalgunj and Nepalganj, or कलंकी and कलङ्की.
pub(super) fn folded(name: &str) -> String {
    const LATIN: &[(&str, &str)] = &[
        ("chowk", "chok"),
        ("gunj", "ganj"),
        ("wor", "war"),
        ("laxm", "laksm"),
        ("ee", "i"),
        ("oo", "u"),
        ("ou", "au"),
    ];
    const NASALS: &[(&str, &str)] = &[("ङ्", ""), ("ञ्", ""), ("ण्", ""), ("न्", ""), ("ाे", "ो")];
    let mut text = name.to_owned();
    for (from, to) in if name.is_ascii() { LATIN } else { NASALS } {
        if text.contains(from) {
            text = text.replace(from, to);
        }
    }
    let mut key = String::with_capacity(text.len());
    for c in text.chars() {
        let c = match c {
            'h' if key.ends_with(|last| !"aeiou".contains(last)) => continue,
            'ँ' | 'ं' | '़' => continue,
            'v' | 'w' => 'b',
            'z' => 'j',
            'f' => 'p',
            'x' => 'c',
            'ी' => 'ि',
            'ू' => 'ु',
            'ई' => 'इ',
            'श' | 'ष' => 'स',
            'व' => 'ब',
            'ण' => 'न',
            _ => c,
        };
        if !key.ends_with(c) {
            key.push(c);
        }
    }
    if key.len() > 7 && key.ends_with('a') {
        key.pop();
    }
    key
}
