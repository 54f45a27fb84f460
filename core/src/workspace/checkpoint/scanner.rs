//! What the steps of a scan share.

use std::sync::Mutex;

use super::catalog::Catalog;
use super::packs::Pack;
use crate::Result;
use crate::fs::tree::locked;
use crate::workspace::inner::WorkspaceInner;

const MOST_THREADS: usize = 4;

pub(super) struct Scanner<'a> {
    pub(super) inner: &'a WorkspaceInner,
    pub(super) catalog: &'a Catalog,
    /// Where new contents go. Without one they are only hashed.
    pub(super) pack: Option<&'a Pack<'a>>,
}

/// Runs `work` on a few threads. Each takes `share` adjacent items at a time from the iterator that it is given.
pub(super) fn in_parallel<'i, I: Sync, T: Send>(
    items: &'i [I],
    share: usize,
    work: impl Fn(&mut dyn Iterator<Item = &'i I>) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let shares = Mutex::new(items.chunks(share));
    let run = || {
        work(&mut std::iter::from_fn(|| locked(&shares).next()).flatten())
            .inspect_err(|_| *locked(&shares) = [].chunks(1))
    };
    let threads =
        if items.len() > share { std::thread::available_parallelism().map_or(1, usize::from) } else { 1 };
    if threads == 1 {
        return run();
    }
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, run).ok();
        let helpers: Vec<_> = (1..threads.min(MOST_THREADS)).filter_map(start).collect();
        let mut results = run()?;
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(results)
    })
}
