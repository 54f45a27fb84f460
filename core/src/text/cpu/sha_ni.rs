//! Two SHA-256 streams interleaved on x86's SHA extensions, which `sha2` has no interface for.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::sha256::ROUND_CONSTANTS;

/// One stream's working variables, in the order that the instructions take them.
#[derive(Clone, Copy)]
struct Lane {
    abef: __m128i,
    cdgh: __m128i,
}

#[target_feature(enable = "sha,sse4.1")]
pub(super) fn compress_pair(states: &mut [[u32; 8]; 2], blocks: [&[[u8; 64]]; 2]) {
    let constants: [__m128i; 16] = cast(ROUND_CONSTANTS);
    let big_endian = _mm_set_epi64x(0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203);
    let mut lanes =
        states.map(|[a, b, c, d, e, f, g, h]| Lane { abef: cast([f, e, b, a]), cdgh: cast([h, g, d, c]) });
    for (first, second) in blocks[0].iter().zip(blocks[1]) {
        let before = lanes;
        let mut schedules: [[__m128i; 4]; 2] = [cast(*first), cast(*second)];
        for words in schedules.as_flattened_mut() {
            *words = _mm_shuffle_epi8(*words, big_endian);
        }
        // Unrolled by hand: the compiler does not unroll the loop, and the schedule then spills out of the registers.
        macro_rules! steps {
            ($($step:literal)*) => {$(
                four_rounds::<$step>(&mut lanes[0], &mut schedules[0], constants[$step]);
                four_rounds::<$step>(&mut lanes[1], &mut schedules[1], constants[$step]);
            )*};
        }
        steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        for (lane, before) in lanes.iter_mut().zip(before) {
            lane.abef = _mm_add_epi32(lane.abef, before.abef);
            lane.cdgh = _mm_add_epi32(lane.cdgh, before.cdgh);
        }
    }
    *states = lanes.map(|lane| {
        let ([f, e, b, a], [h, g, d, c]): ([u32; 4], [u32; 4]) = (cast(lane.abef), cast(lane.cdgh));
        [a, b, c, d, e, f, g, h]
    });
}

#[inline]
#[target_feature(enable = "sha,sse4.1")]
fn four_rounds<const STEP: usize>(lane: &mut Lane, words: &mut [__m128i; 4], constants: __m128i) {
    if STEP >= 4 {
        let [w0, w1, w2, w3] =
            [words[STEP % 4], words[(STEP + 1) % 4], words[(STEP + 2) % 4], words[(STEP + 3) % 4]];
        let partial = _mm_add_epi32(_mm_sha256msg1_epu32(w0, w1), _mm_alignr_epi8::<4>(w3, w2));
        words[STEP % 4] = _mm_sha256msg2_epu32(partial, w3);
    }
    let input = _mm_add_epi32(words[STEP % 4], constants);
    lane.cdgh = _mm_sha256rnds2_epu32(lane.cdgh, lane.abef, input);
    lane.abef = _mm_sha256rnds2_epu32(lane.abef, lane.cdgh, _mm_shuffle_epi32::<0x0E>(input));
}
