//! The latest known content of recently used apps.
//!
//! It is only a shortcut: an entry is used only when its checksum is the one that the database gives.

use std::sync::{Mutex, MutexGuard, PoisonError};

use lru::LruCache;

use super::state::State;

const MOST_BYTES: usize = 64 << 20;
const MOST_APPS: usize = 1024;

#[derive(Default)]
pub(crate) struct Cache(Mutex<Inner>);

struct Inner {
    apps: LruCache<String, (u64, State)>,
    bytes: usize,
}

impl Default for Inner {
    fn default() -> Self {
        Self { apps: LruCache::unbounded(), bytes: 0 }
    }
}

impl Cache {
    pub(crate) fn get(&self, name: &str) -> Option<(u64, State)> {
        self.lock().apps.get(name).cloned()
    }

    pub(crate) fn put(&self, name: &str, version: u64, state: State) {
        let mut inner = self.lock();
        inner.bytes += state.bytes();
        let mut dropped = inner.apps.put(name.to_owned(), (version, state));
        loop {
            inner.bytes -= dropped.map_or(0, |(_, state)| state.bytes());
            if inner.bytes <= MOST_BYTES && inner.apps.len() <= MOST_APPS {
                return;
            }
            dropped = inner.apps.pop_lru().map(|(_, oldest)| oldest);
        }
    }

    pub(crate) fn clear(&self) {
        *self.lock() = Inner::default();
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
