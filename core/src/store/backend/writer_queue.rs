//! Lines up one store's writers, first come first served, before they take a connection.
//!
//! Only the first for each lock goes on to wait in the database, so readers always find a connection.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use super::wait::Wait;
use crate::Result;

/// How soon a waiting writer notices that it was cancelled.
const GLANCE: Duration = Duration::from_millis(20);

pub(super) struct WriterQueue {
    line: Mutex<Vec<Writer>>,
    most_at_once: usize,
}

struct Writer {
    thread: Thread,
    lock: u64,
    has_turn: bool,
}

/// This thread's place in the line, given up when dropped.
pub(super) struct WriterPermit<'a>(&'a WriterQueue);

impl WriterQueue {
    pub(super) fn new(most_at_once: usize) -> Self {
        Self { line: Mutex::default(), most_at_once }
    }

    pub(super) fn take(&self, lock: u64, wait: &Wait<'_>) -> Result<WriterPermit<'_>> {
        let (thread, turn) = (thread::current(), WriterPermit(self));
        let (id, mut line) = (thread.id(), self.line());
        let has_turn = self.has_room(&line, lock);
        line.push(Writer { thread, lock, has_turn });
        while !line.iter().any(|writer| writer.has_turn && writer.thread.id() == id) {
            drop(line);
            thread::park_timeout(wait.pause(GLANCE)?);
            line = self.line();
        }
        Ok(turn)
    }

    fn has_room(&self, line: &[Writer], lock: u64) -> bool {
        let mut writing = line.iter().filter(|writer| writer.has_turn);
        writing.clone().count() < self.most_at_once && writing.all(|writer| writer.lock != lock)
    }

    fn line(&self) -> MutexGuard<'_, Vec<Writer>> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for WriterPermit<'_> {
    fn drop(&mut self) {
        let (id, mut line) = (thread::current().id(), self.0.line());
        line.retain(|writer| writer.thread.id() != id);
        if let Some(next) =
            line.iter().position(|writer| !writer.has_turn && self.0.has_room(&line, writer.lock))
        {
            line[next].has_turn = true;
            line[next].thread.unpark();
        }
    }
}
