//! SHA-256 of a text's UTF-8.

pub(crate) mod pair;
mod stream;

use self::stream::Stream;
use super::Text;
use super::transcode::Encoder;

/// Hex digits in a span's hash.
pub(crate) const SPAN_DIGITS: usize = 12;

pub(crate) type Digest = [u8; 32];

pub(crate) fn digest(text: Text<'_>) -> Digest {
    digest_of(|stream| Encoder::new().encode(text, |chunk| stream.feed(chunk)))
}

fn digest_of(fill: impl FnOnce(&mut Stream)) -> Digest {
    let mut stream = Stream::new(128);
    fill(&mut stream);
    stream.pad();
    stream.digest()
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
    hex(&digest_of(|stream| stream.feed(bytes)))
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
