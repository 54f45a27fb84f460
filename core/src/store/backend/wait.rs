//! How long a write waits for its locks.

use std::time::{Duration, Instant};

use crate::Result;
use crate::cancel::Cancel;
use crate::store::refusals::busy;

/// One timeout for all the locks that a write needs.
pub(in crate::store) struct Wait<'a> {
    deadline: Instant,
    cancel: Option<&'a Cancel>,
}

impl<'a> Wait<'a> {
    pub(super) fn new(timeout: Duration, cancel: Option<&'a Cancel>) -> Self {
        Self { deadline: Instant::now() + timeout, cancel }
    }

    pub(super) fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        self.cancel.map_or(Ok(()), Cancel::check)
    }

    /// How long to sleep before trying again, up to `max`. Fails if the wait has timed out or was cancelled.
    pub(super) fn pause(&self, max: Duration) -> Result<Duration> {
        self.check_cancelled()?;
        Some(self.remaining().min(max)).filter(|pause| !pause.is_zero()).ok_or_else(busy)
    }
}
