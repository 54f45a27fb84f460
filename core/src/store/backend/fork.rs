//! Keeps a forked child away from its parent's connections.
//!
//! A child shares the parent's sockets, and its copy of SQLite believes that it has the parent's file locks. So
//! before a child first uses any store, every inherited connection is abandoned.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Mutex, PoisonError, Weak};

use crate::Result;
use crate::store::refusals::unavailable;

/// A connection pool that a forked child may inherit.
pub(super) trait Inherited: Send + Sync {
    fn abandon_connections(&self);
}

static POOLS: Mutex<Vec<Weak<dyn Inherited>>> = Mutex::new(Vec::new());
/// The process that the pools' connections belong to.
static OWNER: AtomicU32 = AtomicU32::new(0);
static CALLS: AtomicUsize = AtomicUsize::new(0);

/// Counts a store call as running until dropped. The first one after a fork abandons inherited connections.
pub(super) struct CallGuard(());

impl CallGuard {
    pub(super) fn start() -> Result<Self> {
        let process = std::process::id();
        if OWNER.load(SeqCst) != process {
            // A call was running during the fork. Its thread is gone, so its locks will never be released.
            if CALLS.load(SeqCst) > 0 && OWNER.load(SeqCst) != process {
                return Err(unavailable(
                    "this process was forked while a thread was using a store. Start it with `spawn` instead",
                ));
            }
            let pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
            if OWNER.load(SeqCst) != process {
                let inherited: Vec<_> = pools.iter().filter_map(Weak::upgrade).collect();
                inherited.iter().for_each(|pool| pool.abandon_connections());
                OWNER.store(process, SeqCst);
            }
        }
        CALLS.fetch_add(1, SeqCst);
        Ok(Self(()))
    }
}

/// It must be called during a store's call.
pub(super) fn register(pool: Weak<dyn Inherited>) {
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    pools.retain(|pool| pool.strong_count() > 0);
    pools.push(pool);
}

impl Drop for CallGuard {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, SeqCst);
    }
}

/// Whether this process is a forked child that has not yet abandoned its parent's connections.
pub(super) fn has_inherited_connections() -> bool {
    OWNER.load(SeqCst) != std::process::id()
}
