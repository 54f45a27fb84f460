//! How long a write waits for its locks, and how its caller calls it off.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::Result;
use crate::store::refusals::{busy, cancelled};

/// Calls off a write that has not begun to commit. Clones are one signal.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Sets the signal.
    #[cfg(any(feature = "cli", feature = "host"))]
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(cancelled()) } else { Ok(()) }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// One timeout for all the locks that a write needs.
pub(in crate::store) struct Wait<'a> {
    deadline: Instant,
    cancel: Option<&'a Cancel>,
}

impl<'a> Wait<'a> {
    pub(super) fn new(timeout: Duration, cancel: Option<&'a Cancel>) -> Self {
        Self { deadline: Instant::now() + timeout, cancel }
    }

    pub(super) fn left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        self.cancel.map_or(Ok(()), Cancel::check)
    }

    /// How long to sleep before trying again, at `most`; a refusal if the wait is over.
    pub(super) fn pause(&self, most: Duration) -> Result<Duration> {
        self.check_cancelled()?;
        Some(self.left().min(most)).filter(|pause| !pause.is_zero()).ok_or_else(busy)
    }
}
