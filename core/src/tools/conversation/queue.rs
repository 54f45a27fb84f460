//! Keeps the calls of one conversation in the order in which they arrived, where that order matters.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::Waker;
use std::time::Duration;

use super::state::Turn;
use crate::cancel::{Cancel, cancelled};
use crate::fs::steps::Steps;
use crate::fs::tree::locked;
use crate::{Error, Reason, Result};

/// How often a waiting call looks whether it was cancelled.
const POLL: Duration = Duration::from_millis(20);
/// How long it waits while no call ends. Only a call from inside a `check`, which waits for itself, gets that far.
const MOST_STALLED: Duration = Duration::from_secs(120);

/// What a call works on. Two paths can name one file, so all files count as one thing.
#[derive(PartialEq, Eq)]
pub(crate) enum Target {
    Nothing,
    Files,
    App(String),
    Everything,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Waiting,
    Running,
    Done,
}

struct Entry {
    serial: u64,
    target: Target,
    writes: bool,
    progress: Progress,
    /// Whether its caller has the answer. Until then, a new call is in the same turn.
    is_answered: bool,
}

#[derive(Default)]
struct Entries {
    calls: Vec<Entry>,
    serial: u64,
    turn: Option<u64>,
    /// Counts the calls that have ended.
    ended: u64,
    waiting_threads: usize,
    wakers: Vec<Waker>,
}

#[derive(Default)]
pub(crate) struct Queue {
    entries: Mutex<Entries>,
    changed: Condvar,
}

/// A call's place in its queue, which it gives up when it is dropped.
pub(crate) struct Ticket {
    queue: Arc<Queue>,
    serial: u64,
    pub(crate) turn: Turn,
}

impl Entry {
    fn holds_up(&self, later: &Self) -> bool {
        let overlaps = match (&self.target, &later.target) {
            (Target::Nothing, _) | (_, Target::Nothing) => false,
            (Target::Everything, _) | (_, Target::Everything) => true,
            (one, other) => one == other,
        };
        overlaps && (self.writes || later.writes) && self.progress != Progress::Done
    }
}

impl Entries {
    fn is_held_up(&self, serial: u64) -> bool {
        let (earlier, rest) = self.calls.split_at(self.calls.partition_point(|call| call.serial < serial));
        let own = rest.first().filter(|own| own.serial == serial && own.progress == Progress::Waiting);
        own.is_some_and(|own| earlier.iter().any(|call| call.holds_up(own)))
    }
}

impl Queue {
    pub(crate) fn join(self: &Arc<Self>, target: Target, writes: bool) -> Ticket {
        let entries = &mut *locked(&self.entries);
        // Turns are saved with the conversation, so other processes must not number theirs alike.
        let turn =
            entries.turn.get_or_insert_with(|| twox_hash::XxHash3_64::oneshot(Steps::new_token().as_bytes()));
        *turn = turn.wrapping_add(entries.calls.iter().all(|call| call.is_answered).into());
        entries.serial += 1;
        let serial = entries.serial;
        entries.calls.push(Entry { serial, target, writes, progress: Progress::Waiting, is_answered: false });
        Ticket { queue: self.clone(), serial, turn: Turn { id: *turn, is_certain: false } }
    }
}

impl Ticket {
    /// Whether an earlier call must end first. If so, `waker` is woken when one has.
    #[cfg(any(feature = "cli", feature = "host"))]
    pub(crate) fn is_held_up(&self, waker: Option<&Waker>) -> bool {
        let mut entries = locked(&self.queue.entries);
        let is_held_up = entries.is_held_up(self.serial);
        entries.wakers.extend(waker.filter(|_| is_held_up).cloned());
        is_held_up
    }

    /// Blocks until the call may run.
    pub(crate) fn wait(&self, cancel: &Cancel) -> Result<()> {
        let mut entries = locked(&self.queue.entries);
        let (mut ended, mut stalled) = (entries.ended, Duration::ZERO);
        while entries.is_held_up(self.serial) {
            cancel.check()?;
            (ended, stalled) =
                (entries.ended, if entries.ended == ended { stalled + POLL } else { Duration::ZERO });
            if stalled > MOST_STALLED {
                return Err(Error::unchanged(
                    Reason::StoreBusy,
                    "An earlier call of this conversation has not ended. Send this one again.",
                ));
            }
            entries.waiting_threads += 1;
            entries =
                self.queue.changed.wait_timeout(entries, POLL).unwrap_or_else(PoisonError::into_inner).0;
            entries.waiting_threads -= 1;
        }
        let own = entries
            .calls
            .iter_mut()
            .find(|call| call.serial == self.serial && call.progress != Progress::Done);
        own.map(|own| own.progress = Progress::Running).ok_or_else(cancelled)
    }

    /// Lets later calls run.
    pub(crate) fn finish(&self) {
        self.change(|own| own.progress = Progress::Done);
    }

    /// Ends its turn. A call that has not begun never will, but one that runs still holds up later ones.
    pub(crate) fn answer(&self) {
        self.change(|own| {
            own.is_answered = true;
            own.progress = if own.progress == Progress::Running { Progress::Running } else { Progress::Done };
        });
    }

    fn change(&self, change: impl FnOnce(&mut Entry)) {
        let mut entries = locked(&self.queue.entries);
        entries.calls.iter_mut().find(|call| call.serial == self.serial).map(change);
        entries.calls.retain(|call| !call.is_answered || call.progress != Progress::Done);
        entries.ended += 1;
        if entries.waiting_threads > 0 {
            self.queue.changed.notify_all();
        }
        entries.wakers.drain(..).for_each(Waker::wake);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.finish();
        self.answer();
    }
}
