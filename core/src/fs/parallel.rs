//! Runs one step for many files in parallel, since a disk, like a CPU, serves several requests at once.

use std::thread;

const MOST_THREADS: usize = 16;

/// The results in order, or the first failure once all threads have stopped. Each thread takes at least `share`
/// adjacent items, so that threads rarely contend for the same folder.
pub(crate) fn each<I: Sync, T: Send, E: Send>(
    items: &[I],
    share: usize,
    work: impl Fn(&I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let run = |part: &[I]| part.iter().map(&work).collect::<Result<Vec<T>, E>>();
    let mut parts = items.chunks(share.max(items.len().div_ceil(MOST_THREADS)));
    let own = parts.next().unwrap_or_default();
    thread::scope(|scope| {
        let start = |part| thread::Builder::new().spawn_scoped(scope, move || run(part)).map_err(|_| part);
        let helpers: Vec<_> = parts.map(start).collect();
        let mut done = run(own)?;
        for helper in helpers {
            done.extend(helper.map_or_else(run, |helper| helper.join().expect("a step does not panic"))?);
        }
        Ok(done)
    })
}
