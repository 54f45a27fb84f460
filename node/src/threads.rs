//! Threads for calls that may wait. They are our own, since libuv has four for the whole program.

use std::sync::OnceLock;

use tokio::runtime::{Builder, Runtime};

/// For every call that waits for no lock.
pub static READERS: Threads = Threads(OnceLock::new());

/// Up to eight threads, which start when they are needed and end when they are idle.
#[derive(Default)]
pub struct Threads(OnceLock<Option<Runtime>>);

impl Threads {
    pub fn start(&self, task: impl FnOnce() + Send + 'static) -> napi::Result<()> {
        let runtime =
            self.0.get_or_init(|| Builder::new_current_thread().max_blocking_threads(8).build().ok());
        let started = runtime
            .as_ref()
            .and_then(|runtime| guarded_edits::host::catching(|| Ok(runtime.spawn_blocking(task))).ok());
        started.map(drop).ok_or_else(|| napi::Error::from_reason("no thread can be started"))
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.take().flatten().into_iter().for_each(Runtime::shutdown_background);
    }
}
