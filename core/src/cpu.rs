//! The switch that turns this crate's own CPU-specific code off.

use std::sync::LazyLock;

/// Whether `GUARDED_EDITS_PORTABLE` is set. The tests run once with it, so both paths are held
/// to the same answers.
pub(crate) fn portable_only() -> bool {
    static PORTABLE: LazyLock<bool> = LazyLock::new(|| std::env::var_os("GUARDED_EDITS_PORTABLE").is_some());
    *PORTABLE
}
