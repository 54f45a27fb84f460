//! Queues a store's writers, first come first served, before they take a connection.
//!
//! Only one writer per lock goes on to wait in the database, so readers always find a connection.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use super::wait::Wait;
use crate::Result;

/// How soon a waiting writer notices that it was cancelled.
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) struct WriterQueue {
    queue: Mutex<Vec<Writer>>,
    max_permits: usize,
}

struct Writer {
    thread: Thread,
    lock: Option<u64>,
    has_permit: bool,
}

/// This thread's entry in the queue. Dropping it lets the next eligible writer proceed.
pub(super) struct WriterPermit<'a>(&'a WriterQueue);

impl WriterQueue {
    pub(super) fn new(max_permits: usize) -> Self {
        Self { queue: Mutex::default(), max_permits }
    }

    /// A writer without a `lock` waits only for room.
    pub(super) fn acquire(&self, lock: Option<u64>, wait: &Wait<'_>) -> Result<WriterPermit<'_>> {
        let (thread, permit) = (thread::current(), WriterPermit(self));
        let (id, mut queue) = (thread.id(), self.queue());
        let has_permit = self.has_room(&queue, lock);
        queue.push(Writer { thread, lock, has_permit });
        while !queue.iter().any(|writer| writer.has_permit && writer.thread.id() == id) {
            drop(queue);
            thread::park_timeout(wait.pause(CANCEL_POLL_INTERVAL)?);
            queue = self.queue();
        }
        Ok(permit)
    }

    fn has_room(&self, queue: &[Writer], lock: Option<u64>) -> bool {
        let mut writing = queue.iter().filter(|writer| writer.has_permit);
        writing.clone().count() < self.max_permits
            && (lock.is_none() || writing.all(|writer| writer.lock != lock))
    }

    fn queue(&self) -> MutexGuard<'_, Vec<Writer>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for WriterPermit<'_> {
    fn drop(&mut self) {
        let (id, mut queue) = (thread::current().id(), self.0.queue());
        queue.retain(|writer| writer.thread.id() != id);
        if let Some(next) =
            queue.iter().position(|writer| !writer.has_permit && self.0.has_room(&queue, writer.lock))
        {
            queue[next].has_permit = true;
            queue[next].thread.unpark();
        }
    }
}
