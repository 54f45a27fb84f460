//! Encodes sixteen characters as UTF-8 at once, without a branch on what they are.
//!
//! Without it, one Node benchmark (wide text, with hashes) is slower than its plain baseline.

use std::arch::x86_64::*;

use bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vbmi2,popcnt")]
pub(super) fn encode<T: Pod + Into<u32>>(units: &[T], buffer: &mut [u8]) -> (usize, usize) {
    let all = |word: u32| _mm512_set1_epi32(word.cast_signed());
    let widen = |units: &[T]| match size_of::<T>() {
        1 => _mm512_cvtepu8_epi32(pod_read_unaligned(cast_slice(&units[..16]))),
        2 => _mm512_cvtepu16_epi32(pod_read_unaligned(cast_slice(&units[..16]))),
        _ => pod_read_unaligned(cast_slice(&units[..16])),
    };
    let is_half = |codes, half| _mm512_cmpeq_epi32_mask(_mm512_and_si512(codes, all(0xFC00)), all(half));
    // Each lane's four bytes become the code point's bits from 18, 12, 6 and 0.
    let six_bit_groups = _mm512_set1_epi64(0x2026_2C32_0006_0C12);
    let (mut read, mut written) = (0, 0);
    // One unit more than is encoded, for a surrogate pair across the block's end.
    while let (Some(block), Some(room)) =
        (units[read..].first_chunk::<17>(), buffer[written..].first_chunk_mut::<64>())
    {
        let (mut codes, mut low_halves) = (widen(block), 0);
        if size_of::<T>() == 2 {
            low_halves = is_half(codes, 0xDC00);
            let joined = _mm512_add_epi32(_mm512_slli_epi32::<10>(codes), widen(&block[1..]));
            codes = _mm512_mask_sub_epi32(
                codes,
                is_half(codes, 0xD800),
                joined,
                all((0xD800 << 10) + 0xDC00 - 0x10000),
            );
        }
        let at_least = |code| _mm512_cmpge_epu32_mask(codes, all(code));
        // The marker bits of each length. They also tell which of a lane's bytes are used.
        let mut markers = _mm512_mask_mov_epi32(all(0x8000_0000), at_least(0x80), all(0x80C0_0000));
        markers = _mm512_mask_mov_epi32(markers, at_least(0x800), all(0x8080_E000));
        markers = _mm512_mask_mov_epi32(markers, at_least(0x10000), all(0x8080_80F0));
        let groups = _mm512_and_si512(_mm512_multishift_epi64_epi8(six_bit_groups, codes), all(0x3F3F_3F07));
        let bytes = _mm512_mask_or_epi32(_mm512_slli_epi32::<24>(codes), at_least(0x80), groups, markers);
        let used = _mm512_movepi8_mask(_mm512_maskz_mov_epi32(!low_halves, markers));
        *room = cast(_mm512_maskz_compress_epi8(used, bytes));
        (read, written) = (read + 16, written + used.count_ones() as usize);
    }
    let ends_in_pair = size_of::<T>() == 2 && read > 0 && units[read].into() & 0xFC00 == 0xDC00;
    (read + usize::from(ends_in_pair), written)
}
