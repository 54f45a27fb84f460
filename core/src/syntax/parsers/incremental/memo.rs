//! What is known of recent texts, by their hash. It holds offsets, and nothing of the texts themselves.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, LazyLock, Mutex};

use twox_hash::XxHash3_64;

use crate::cache::Cache;

const MOST_TEXTS: usize = 1024;
const MOST_BYTES: usize = 8 << 20;

type Items<T> = Arc<Vec<T>>;

/// A list of items for each text of a kind.
pub(crate) struct Memo<T> {
    /// Never waited for, since a forked child may find it locked for good.
    cache: LazyLock<Mutex<Cache<Items<T>>>>,
    seed: LazyLock<RandomState>,
}

impl<T> Memo<T> {
    pub(crate) const fn new() -> Self {
        Self {
            cache: LazyLock::new(|| Cache::new(MOST_TEXTS, MOST_BYTES).into()),
            seed: LazyLock::new(RandomState::new),
        }
    }

    pub(crate) fn get(&self, kind: impl Hash, text: &str) -> Option<Items<T>> {
        let key = self.key(kind, text);
        self.cache.try_lock().ok()?.get(&key)
    }

    pub(crate) fn put(&self, kind: impl Hash, text: &str, items: Items<T>) {
        let (key, bytes) = (self.key(kind, text), items.capacity() * size_of::<T>());
        if let Ok(cache) = self.cache.try_lock() {
            cache.put(&key, items, bytes);
        }
    }

    /// The seed is random, so that nobody can write two texts with one key.
    fn key(&self, kind: impl Hash, text: &str) -> String {
        let hash = XxHash3_64::oneshot_with_seed(self.seed.hash_one(kind), text.as_bytes());
        format!("{hash:x}-{:x}", text.len())
    }
}
