//! All CPU-specific code, and this crate's only `unsafe`: calls into functions that need an
//! extension, each after a check for it. docs/performance.md has what they gain.
//!
//! Every caller has a portable path. `GUARDED_EDITS_PORTABLE=1` forces it, and the tests run both ways.
#![allow(unsafe_code)]
#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]

mod sha256;
#[cfg(target_arch = "x86_64")]
mod sha_avx;
#[cfg(target_arch = "x86_64")]
mod sha_ni;
#[cfg(target_arch = "x86_64")]
mod utf8_avx512;

pub(crate) use sha256::{Block, State};

#[cfg(target_arch = "x86_64")]
type PairKernel = unsafe fn(&mut [State; 2], [&[Block]; 2]);

#[cfg(target_arch = "x86_64")]
macro_rules! has {
    ($($feature:tt),+) => {{
        static FOUND: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
            std::env::var_os("GUARDED_EDITS_PORTABLE").is_none() $(&& is_x86_feature_detected!($feature))+
        });
        *FOUND
    }};
}

/// Runs a plain loop, compiled for wider vectors where the CPU has them.
#[inline]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the CPU has AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// Runs SHA-256 over two equally long runs of blocks at once; false if the CPU cannot.
pub(crate) fn compress_pair(states: &mut [State; 2], blocks: [&[Block]; 2]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if let Some(compress) = pair_kernels().next() {
        // SAFETY: the CPU has the features that the function is compiled for.
        unsafe { compress(states, blocks) };
        return true;
    }
    false
}

/// Runs SHA-256 over one run of blocks; false if `sha2` is as fast.
pub(crate) fn compress(state: &mut State, blocks: &[Block]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if has!("avx2") && !has!("sha") {
        // Even with half of its lanes wasted, the vector kernel beats scalar code.
        let mut states = [*state; 2];
        let is_done = compress_pair(&mut states, [blocks; 2]);
        *state = states[0];
        return is_done;
    }
    false
}

/// The kernels that this CPU can run, fastest first.
#[cfg(target_arch = "x86_64")]
fn pair_kernels() -> impl Iterator<Item = PairKernel> {
    let kernels: [(bool, PairKernel); 3] = [
        (has!("sha", "sse4.1"), sha_ni::compress_pair),
        (has!("avx2", "avx512f", "avx512vl"), sha_avx::with_avx512),
        (has!("avx2"), sha_avx::with_avx2),
    ];
    kernels.into_iter().filter_map(|(is_there, kernel)| is_there.then_some(kernel))
}

/// Encodes a prefix of `units` as UTF-8, perhaps an empty one. Returns the units read and the bytes written.
#[inline]
pub(crate) fn encode_utf8<T: bytemuck::Pod + Into<u32>>(units: &[T], buffer: &mut [u8]) -> (usize, usize) {
    #[cfg(target_arch = "x86_64")]
    if has!("avx512bw", "avx512vbmi", "avx512vbmi2", "popcnt") {
        // SAFETY: the CPU has the features that the function is compiled for.
        return unsafe { utf8_avx512::encode(units, buffer) };
    }
    (0, 0)
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::{Block, State, pair_kernels};

    #[test]
    fn each_kernel_that_this_cpu_has_agrees_with_sha2() {
        let noise = |at: usize| (at.wrapping_mul(2_654_435_761) >> 9) as u8;
        let blocks: Vec<Block> =
            (0..40).map(|block| std::array::from_fn(|at| noise(64 * block + at))).collect();
        for kernel in pair_kernels() {
            let mut states: [State; 2] = [[1, 2, 3, 4, 5, 6, 7, 8], [u32::MAX; 8]];
            for count in 0..20 {
                let (runs, mut expected) = ([&blocks[..count], &blocks[count..2 * count]], states);
                for (state, run) in expected.iter_mut().zip(runs) {
                    sha2::block_api::compress256(state, run);
                }
                // SAFETY: the CPU has the features that the function is compiled for.
                unsafe { kernel(&mut states, runs) };
                assert_eq!(states, expected);
            }
        }
    }
}
