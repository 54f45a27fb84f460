//! The time. WebAssembly has no clock of its own, so its binding supplies one.

use std::time::Duration;

#[cfg(target_family = "wasm")]
static LENT: std::sync::OnceLock<fn() -> f64> = std::sync::OnceLock::new();

/// Sets the clock, which returns milliseconds since 1970. Without one, the time is always zero.
#[cfg(all(target_family = "wasm", feature = "host"))]
pub fn lend_clock(clock: fn() -> f64) {
    LENT.get_or_init(|| clock);
}

/// Milliseconds since 1970.
#[cfg(any(feature = "workspace", target_family = "wasm"))]
pub(crate) fn now() -> i64 {
    #[cfg(target_family = "wasm")]
    return LENT.get().map_or(0, |clock| clock() as i64);
    #[cfg(not(target_family = "wasm"))]
    jiff::Timestamp::now().as_millisecond()
}

/// A closure that returns the time elapsed since this call.
pub(crate) fn stopwatch() -> impl Fn() -> Duration {
    #[cfg(target_family = "wasm")]
    let (start, elapsed) = (now(), |start: &i64| Duration::from_millis((now() - start).max(0) as u64));
    #[cfg(not(target_family = "wasm"))]
    let (start, elapsed) = (std::time::Instant::now(), std::time::Instant::elapsed);
    move || elapsed(&start)
}
