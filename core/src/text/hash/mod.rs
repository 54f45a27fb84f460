//! SHA-256 of a text's UTF-8.

pub(crate) mod pair;

use sha2::{Digest as _, Sha256};

use super::Text;
use super::transcode::Encoder;

/// Hex digits in a span's hash.
pub(crate) const SPAN_DIGITS: usize = 12;

pub(crate) type Digest = [u8; 32];

pub(crate) fn digest(text: Text<'_>) -> Digest {
    let mut hasher = Sha256::new();
    Encoder::new().encode(text, |chunk| hasher.update(chunk));
    hasher.finalize().into()
}

fn digits(digest: &Digest) -> impl Iterator<Item = u8> {
    digest
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|nibble| b"0123456789abcdef"[usize::from(nibble)])
}

pub(crate) fn hex(digest: &Digest) -> String {
    let pairs = digest
        .map(|byte| [byte >> 4, byte & 15].map(|nibble| nibble + if nibble < 10 { b'0' } else { b'a' - 10 }));
    String::from_utf8(pairs.as_flattened().to_vec()).expect("hex digits are ASCII")
}

#[cfg(feature = "workspace")]
pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes).into())
}

pub(crate) fn span_hash(text: &str) -> String {
    hex(&digest(Text::Utf8(text)))[..SPAN_DIGITS].to_owned()
}

/// Whether the text's hash starts with these hex digits, in either case.
pub(crate) fn has_hash(text: Text<'_>, prefix: &str) -> bool {
    digits(&digest(text)).zip(prefix.bytes()).all(|(digit, sent)| digit == sent.to_ascii_lowercase())
}

pub(crate) fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
