//! How to open a store.

use std::time::Duration;

use crate::idempotency::{Durability, TIMEOUT};

/// How to open a store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreOptions {
    /// When a commit is acknowledged.
    pub sync: Durability,
    /// How long to wait for a lock; five seconds by default.
    pub timeout: Duration,
}

impl Default for StoreOptions {
    fn default() -> Self {
        Self { sync: Durability::default(), timeout: TIMEOUT }
    }
}
