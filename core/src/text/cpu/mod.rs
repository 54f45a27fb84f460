//! All CPU-specific code, and this crate's only `unsafe`: calls into functions that need an
//! extension, each after a check for it. docs/performance.md has what they gain.
//!
//! Every caller has a portable path. `GUARDED_EDITS_PORTABLE=1` forces it, and the tests run both ways.
#![allow(unsafe_code)]
#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]

#[cfg(target_arch = "x86_64")]
mod sha_ni;
#[cfg(target_arch = "x86_64")]
mod utf8_avx512;

/// SHA-256's state, and what it takes in at a time.
pub(crate) type State = [u32; 8];
pub(crate) type Block = [u8; 64];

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
    if has!("sha", "sse4.1") {
        // SAFETY: the CPU has the features that the function is compiled for.
        unsafe { sha_ni::compress_pair(states, blocks) };
        return true;
    }
    false
}

/// Encodes a first part of `units` as UTF-8, perhaps none. Returns the units read and the bytes written.
#[inline]
pub(crate) fn encode_utf8<T: bytemuck::Pod + Into<u32>>(units: &[T], buffer: &mut [u8]) -> (usize, usize) {
    #[cfg(target_arch = "x86_64")]
    if has!("avx512bw", "avx512vbmi", "avx512vbmi2", "popcnt") {
        // SAFETY: the CPU has the features that the function is compiled for.
        return unsafe { utf8_avx512::encode(units, buffer) };
    }
    (0, 0)
}
