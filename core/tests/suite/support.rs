//! Seeded texts, and the same text in every encoding that can hold it.

use fastrand::Rng;
use guarded_edits::Unit;
use guarded_edits::host::{self, Text};

pub(crate) const UNITS: [Unit; 3] = [Unit::Codepoint, Unit::Utf16, Unit::Utf8];
const ALPHABETS: [&str; 5] = ["ab \n", "abc\r\n\0$&\\", "aé\u{a0}\n", "aé語\u{feff}\r\n", "ab é語🐙🦑\n"];

/// Runs `check` on each of `count` seeds, and names the seed if it fails.
pub(crate) fn each_seed(count: u64, check: impl Fn(&mut Rng)) {
    for seed in 0..count {
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&mut Rng::with_seed(seed))));
        assert!(outcome.is_ok(), "failed with seed {seed}");
    }
}

/// Up to `most` characters of one alphabet, at times with long plain runs between them.
pub(crate) fn text(rng: &mut Rng, most: usize) -> String {
    let alphabet: Vec<char> = ALPHABETS[rng.usize(..ALPHABETS.len())].chars().collect();
    let sparse = most > 100 && rng.bool();
    (0..rng.usize(..=most))
        .map(
            |_| {
                if sparse && rng.u8(..40) > 0 {
                    rng.lowercase()
                } else {
                    alphabet[rng.usize(..alphabet.len())]
                }
            },
        )
        .collect()
}

pub(crate) fn size(text: &str, unit: Unit) -> usize {
    match unit {
        Unit::Codepoint => text.chars().count(),
        Unit::Utf16 => text.encode_utf16().count(),
        Unit::Utf8 => text.len(),
    }
}

/// `count` rising positions between characters.
pub(crate) fn cuts(rng: &mut Rng, text: &str, count: usize) -> Vec<usize> {
    let boundaries: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let mut cuts: Vec<usize> = (0..count).map(|_| boundaries[rng.usize(..boundaries.len())]).collect();
    cuts.sort_unstable();
    cuts
}

pub(crate) fn sha256(text: &str) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn in_each_encoding(text: &str, check: impl Fn(Text<'_>)) {
    let codes: Vec<u32> = text.chars().map(u32::from).collect();
    check(Text::Utf8(text));
    check(host::utf32(&codes).unwrap());
    check(host::utf16(&text.encode_utf16().collect::<Vec<_>>()).unwrap());
    if let Ok(bytes) = codes.iter().map(|&code| u8::try_from(code)).collect::<Result<Vec<_>, _>>() {
        check(if text.is_ascii() { Text::Ascii(&bytes) } else { Text::Latin1(&bytes) });
    }
}

/// The text that a change makes, put together as a binding would.
pub(crate) fn edited(original: Text<'_>, change: &host::ChangeSet) -> String {
    let (mut result, mut from) = (String::new(), 0);
    for splice in change.splices() {
        result = result + &original.slice(from..splice.old.start).to_str() + splice.new;
        from = splice.old.end;
    }
    result + &original.slice(from..original.units()).to_str()
}
