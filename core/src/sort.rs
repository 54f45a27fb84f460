//! One sort for lists of any type. The standard library's is compiled anew for each type and key, which adds up in a
//! WebAssembly module.

/// A stable sort.
pub(crate) fn sort_by_numbers<T>(items: &mut [T], key: impl FnMut(&T) -> [usize; 2]) {
    items.sort_by_cached_key(key);
}
