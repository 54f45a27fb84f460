//! Two SHA-256 streams in one vector's lanes, for x86 without the SHA extensions, where `sha2` has only scalar code.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::sha256::{Block, ROUND_CONSTANTS, State};

/// Blocks of each stream whose schedules are worked out at once.
const GROUP: usize = 4;

/// Sets `words` to each round's word plus its constant, for each block of a group and each stream.
#[inline(always)]
fn schedules(blocks: [&[Block]; 2], words: &mut [[u32; 2 * GROUP]; 64]) {
    for (stream, blocks) in blocks.into_iter().enumerate() {
        for (index, block) in blocks.iter().enumerate().take(GROUP) {
            for (word, bytes) in words.iter_mut().zip(block.as_chunks().0) {
                word[2 * index + stream] = u32::from_be_bytes(*bytes);
            }
        }
    }
    let sigma = |word: u32, [a, b, c]: [u32; 3]| word.rotate_right(a) ^ word.rotate_right(b) ^ (word >> c);
    for at in 16..64 {
        words[at] = std::array::from_fn(|lane| {
            let back = |count: usize| words[at - count][lane];
            (back(16).wrapping_add(sigma(back(15), [7, 18, 3])))
                .wrapping_add(back(7).wrapping_add(sigma(back(2), [17, 19, 10])))
        });
    }
    for (word, constant) in words.iter_mut().zip(ROUND_CONSTANTS) {
        *word = word.map(|word| word.wrapping_add(constant));
    }
}

/// The same source for each set of features: with AVX-512, a rotation or three-way logic is one instruction.
macro_rules! compress_pair {
    ($name:ident, $features:literal) => {
        #[target_feature(enable = $features)]
        pub(super) fn $name(states: &mut [State; 2], blocks: [&[Block]; 2]) {
            // The standard's `a` to `d` are in the low half of each vector, and `e` to `h` in the high half.
            let halves = |low: i32, high: i32| _mm_setr_epi32(low, low, high, high);
            let rotate = |x, low, high| {
                _mm_or_si128(
                    _mm_srlv_epi32(x, halves(low, high)),
                    _mm_sllv_epi32(x, halves(32 - low, 32 - high)),
                )
            };
            let round = |[ae, bf, cg, dh]: [__m128i; 4], [one, other]: [u32; 2]| {
                let sigmas =
                    _mm_xor_si128(_mm_xor_si128(rotate(ae, 2, 6), rotate(ae, 13, 11)), rotate(ae, 22, 25));
                // The majority of `a`, `b` and `c` is the choice that `a ^ c` makes between the other two.
                let chooser = _mm_xor_si128(ae, _mm_and_si128(cg, halves(-1, 0)));
                let chosen = _mm_or_si128(_mm_and_si128(chooser, bf), _mm_andnot_si128(chooser, cg));
                let input = _mm_add_epi32(_mm_and_si128(dh, halves(0, -1)), cast([0, 0, one, other]));
                let t2_t1 = _mm_add_epi32(_mm_add_epi32(chosen, input), sigmas);
                [_mm_add_epi32(t2_t1, _mm_alignr_epi8::<8>(dh, t2_t1)), ae, bf, cg]
            };
            let [one, other] = *states;
            let mut state: [__m128i; 4] =
                std::array::from_fn(|at| cast([one[at], other[at], one[at + 4], other[at + 4]]));
            let mut words = [[0; 2 * GROUP]; 64];
            for (one, other) in blocks[0].chunks(GROUP).zip(blocks[1].chunks(GROUP)) {
                schedules([one, other], &mut words);
                for index in 0..one.len() {
                    let before = state;
                    for four in words.as_chunks::<4>().0 {
                        for word in four {
                            state = round(state, word.as_chunks().0[index]);
                        }
                    }
                    for (now, before) in state.iter_mut().zip(before) {
                        *now = _mm_add_epi32(*now, before);
                    }
                }
            }
            let lanes: [[u32; 4]; 4] = cast(state);
            *states = [0, 1].map(|stream| std::array::from_fn(|at| lanes[at % 4][at / 4 * 2 + stream]));
        }
    };
}

compress_pair!(with_avx2, "avx2");
compress_pair!(with_avx512, "avx2,avx512f,avx512vl");
