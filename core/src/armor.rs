//! Encodes stored bytes so that search-and-replace tools do not match them.
//!
//! Each 6 bits become a byte from 0x80 to 0xBF. No UTF-8 character starts with one, so no query finds any.

use std::io::{self, ErrorKind};

/// Ends a run of armored bytes. UTF-8 never has it.
pub(crate) const END: u8 = 0xFF;

pub(crate) fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "it is damaged")
}

// Both directions work on eight stored bytes at a time, since each write reads and rewrites the history's whole index.
pub(crate) fn armored(bytes: &[u8]) -> Vec<u8> {
    let spread = |&[a, b, c, d, e, f]: &[u8; 6]| {
        let bits = u64::from_be_bytes([0, 0, a, b, c, d, e, f]);
        let bits = (bits << 8 & 0x00FF_FFFF_0000_0000) | (bits & 0x0000_0000_00FF_FFFF);
        let bits = (bits << 4 & 0x0FFF_0000_0FFF_0000) | (bits & 0x0000_0FFF_0000_0FFF);
        ((bits << 2 & 0x3F00_3F00_3F00_3F00) | (bits & 0x003F_003F_003F_003F) | 0x8080_8080_8080_8080)
            .to_be_bytes()
    };
    in_groups(bytes, spread, (bytes.len() * 4).div_ceil(3))
}

pub(crate) fn unarmored(stored: &[u8]) -> io::Result<Vec<u8>> {
    let gather = |&group: &[u8; 8]| {
        let bits = u64::from_be_bytes(group);
        let bits = (bits & 0x3F00_3F00_3F00_3F00) >> 2 | (bits & 0x003F_003F_003F_003F);
        let bits = (bits & 0x0FFF_0000_0FFF_0000) >> 4 | (bits & 0x0000_0FFF_0000_0FFF);
        let [_, _, bytes @ ..] =
            ((bits & 0x00FF_FFFF_0000_0000) >> 8 | (bits & 0x0000_0000_00FF_FFFF)).to_be_bytes();
        bytes
    };
    let strays = stored.iter().fold(0, |strays, byte| strays | byte & 0xC0 ^ 0x80);
    if strays == 0 { Ok(in_groups(stored, gather, stored.len() * 3 / 4)) } else { Err(damaged()) }
}

/// Converts each group of bytes, padding the last with zeros, and keeps `length` bytes of the result.
fn in_groups<const FROM: usize, const TO: usize>(
    bytes: &[u8],
    convert: impl Fn(&[u8; FROM]) -> [u8; TO],
    length: usize,
) -> Vec<u8> {
    let ((whole, rest), mut last) = (bytes.as_chunks(), [0; FROM]);
    last[..rest.len()].copy_from_slice(rest);
    let mut converted = whole.iter().chain([&last]).map(convert).collect::<Vec<_>>().into_flattened();
    converted.truncate(length);
    converted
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
