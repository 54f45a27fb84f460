//! Encodes stored bytes so that search-and-replace tools do not match them.
//!
//! Each 6 bits become a byte from 0x80 to 0xBF. No UTF-8 character starts with one, so no query finds any.

use std::io::{self, ErrorKind};

/// Ends a run of armored bytes. UTF-8 never has it.
pub(crate) const END: u8 = 0xFF;

pub(crate) fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "it is damaged")
}

pub(crate) fn armored(bytes: &[u8]) -> Vec<u8> {
    let spread =
        |&[a, b, c]: &[u8; 3]| [a >> 2, a << 4 | b >> 4, b << 2 | c >> 6, c].map(|bits| bits & 0x3F | 0x80);
    let ((whole, rest), mut last) = (bytes.as_chunks(), [0; 3]);
    last[..rest.len()].copy_from_slice(rest);
    let mut stored = whole.iter().chain([&last]).map(spread).collect::<Vec<_>>().into_flattened();
    stored.truncate((bytes.len() * 4).div_ceil(3));
    stored
}

pub(crate) fn unarmored(stored: &[u8]) -> io::Result<Vec<u8>> {
    let gather = |&[a, b, c, d]: &[u8; 4]| [a << 2 | b >> 4 & 3, b << 4 | c >> 2 & 15, c << 6 | d & 0x3F];
    let ((whole, rest), mut last) = (stored.as_chunks(), [0; 4]);
    last[..rest.len()].copy_from_slice(rest);
    let mut bytes = whole.iter().chain([&last]).map(gather).collect::<Vec<_>>().into_flattened();
    bytes.truncate(stored.len() * 3 / 4);
    let strays = stored.iter().fold(0, |strays, byte| strays | byte & 0xC0 ^ 0x80);
    if strays == 0 { Ok(bytes) } else { Err(damaged()) }
}

/// The size of a [`seal`].
#[cfg(feature = "tools")]
pub(crate) const SEAL_BYTES: usize = 12;

/// What ends a record of a log: its checksum, seeded by the `tail` of the log before it, and the end mark.
#[cfg(feature = "tools")]
pub(crate) fn seal(tail: &[u8], record: &[u8]) -> Vec<u8> {
    let checksum = twox_hash::XxHash3_64::oneshot_with_seed(twox_hash::XxHash3_64::oneshot(tail), record);
    [armored(&checksum.to_le_bytes()), vec![END]].concat()
}

/// Compressed and armored.
pub(crate) fn packed(bytes: &[u8]) -> Vec<u8> {
    if bytes.is_empty() { Vec::new() } else { armored(&lz4_flex::compress_prepend_size(bytes)) }
}

pub(crate) fn unpacked(stored: &[u8]) -> io::Result<Vec<u8>> {
    /// LZ4's highest compression ratio. A claimed size beyond it is not allocated.
    const MOST_GROWTH: usize = 255;
    if stored.is_empty() {
        return Ok(Vec::new());
    }
    let compressed = unarmored(stored)?;
    let (size, block) = lz4_flex::block::uncompressed_size(&compressed).map_err(|_| damaged())?;
    let is_possible = size / MOST_GROWTH <= block.len();
    is_possible.then(|| lz4_flex::decompress(block, size).ok()).flatten().ok_or_else(damaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_and_none_starts_a_character() {
        for length in 0..300 {
            let bytes: Vec<_> = std::iter::repeat_with(|| fastrand::u8(..)).take(length).collect();
            assert_eq!(unarmored(&armored(&bytes)).unwrap(), bytes);
            assert_eq!(unpacked(&packed(&bytes)).unwrap(), bytes);
            assert!(packed(&bytes).iter().all(|byte| (0x80..0xC0).contains(byte)));
        }
    }
}
