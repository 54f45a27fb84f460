//! How to open a store.

use std::time::Duration;

use serde::Deserialize;

/// When a commit is acknowledged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Durability {
    /// Once it is on disk.
    #[default]
    Full,
    /// Sooner: a power loss may take the last commits, but never part of one.
    Normal,
}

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
        Self { sync: Durability::default(), timeout: Duration::from_secs(5) }
    }
}
