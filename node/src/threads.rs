//! Threads for calls that may wait. They are our own, since libuv has four for the whole program.

use std::sync::{Arc, LazyLock};

use napi::Env;
use napi::bindgen_prelude::{Object, ToNapiValue};
use tokio::runtime::{Builder, Runtime};

use crate::calls::run;

/// For every call that waits for no lock.
pub static READERS: LazyLock<Arc<Threads>> = LazyLock::new(|| Threads::new(8));

/// The writes of each store or workspace have threads of their own, so a lock on it holds up nothing else.
pub const WRITERS: usize = 8;

/// Threads that start when they are needed, and end when they are idle.
pub struct Threads(Option<Runtime>);

impl Threads {
    pub fn new(most: usize) -> Arc<Self> {
        Arc::new(Self(Builder::new_current_thread().max_blocking_threads(most).build().ok()))
    }

    /// Runs `work` on one of them, and gives a promise of its outcome.
    pub fn promise<'env, T: Send + ToNapiValue + 'static>(
        self: &Arc<Self>,
        env: &'env Env,
        work: impl FnOnce() -> guarded_edits::Result<T> + Send + 'static,
    ) -> napi::Result<Object<'env>> {
        let ((deferred, promise), threads) = (env.create_deferred()?, self.clone());
        let task = move || {
            let (outcome, _kept_until_done) = (run(work), threads);
            deferred.resolve(move |_| outcome);
        };
        self.start(task).map(|()| promise)
    }

    pub fn start(&self, task: impl FnOnce() + Send + 'static) -> napi::Result<()> {
        let runtime = self.0.as_ref().ok_or_else(|| napi::Error::from_reason("no thread can be started"))?;
        run(|| Ok(runtime.spawn_blocking(task))).map(drop)
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
