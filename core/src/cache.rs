//! A least-recently-used cache that is bounded by its number of entries and by their bytes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use lru::LruCache;

/// Any thread may use it. A value is cloned on its way out, so it should be cheap to clone.
pub(crate) struct Cache<V> {
    entries: Mutex<Entries<V>>,
    most_entries: usize,
    most_bytes: usize,
}

struct Entries<V> {
    /// Each value with its size.
    values: LruCache<String, (V, usize)>,
    bytes: usize,
}

impl<V: Clone> Cache<V> {
    pub(crate) fn new(most_entries: usize, most_bytes: usize) -> Self {
        Self {
            entries: Mutex::new(Entries { values: LruCache::unbounded(), bytes: 0 }),
            most_entries,
            most_bytes,
        }
    }

    pub(crate) fn get(&self, key: &str) -> Option<V> {
        self.lock().values.get(key).map(|(value, _)| value.clone())
    }

    pub(crate) fn put(&self, key: &str, value: V, bytes: usize) {
        let mut entries = self.lock();
        entries.bytes += bytes;
        entries.bytes -= entries.values.put(key.to_owned(), (value, bytes)).map_or(0, |(_, bytes)| bytes);
        while entries.values.len() > self.most_entries || entries.bytes > self.most_bytes {
            entries.bytes -= entries.values.pop_lru().map_or(0, |(_, (_, bytes))| bytes);
        }
    }

    pub(crate) fn clear(&self) {
        let mut entries = self.lock();
        entries.values.clear();
        entries.bytes = 0;
    }

    fn lock(&self) -> MutexGuard<'_, Entries<V>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    #[test]
    fn the_least_recently_used_goes_when_either_bound_is_passed() {
        let cache = Cache::new(3, 10);
        let kept = || ["a", "b", "c", "d"].map(|key| cache.get(key));
        cache.put("a", 1, 9);
        cache.put("a", 2, 4);
        cache.put("b", 3, 4);
        cache.get("a");
        cache.put("c", 4, 4);
        assert_eq!(kept(), [Some(2), None, Some(4), None]);
        cache.put("b", 5, 0);
        cache.put("d", 6, 0);
        assert_eq!(kept(), [None, Some(5), Some(4), Some(6)]);
        cache.put("a", 7, 11);
        assert_eq!(kept(), [None; 4]);
    }
}
