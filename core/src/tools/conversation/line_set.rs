//! A set of line numbers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Keeps a conversation small. Forgetting a line only leads to a refusal.
const MOST_RUNS: usize = 512;

/// Runs of numbers, each without its end. They are in order, and never touch.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LineSet(Vec<(usize, usize)>);

impl LineSet {
    pub(crate) fn covers(&self, lines: &Range<usize>) -> bool {
        self.0.iter().any(|&(start, end)| start <= lines.start && lines.end <= end)
    }

    pub(crate) fn add(&mut self, runs: &[Range<usize>]) {
        let is_new =
            |&(start, end): &(usize, usize)| runs.iter().any(|run| start <= run.start && run.end <= end);
        self.0.extend(runs.iter().filter(|run| !run.is_empty()).map(|run| (run.start, run.end)));
        self.0.sort_unstable();
        self.0.dedup_by(|next, last| (next.0 <= last.1).then(|| last.1 = last.1.max(next.1)).is_some());
        if self.0.len() > MOST_RUNS {
            self.0.retain(is_new);
            self.0.truncate(MOST_RUNS);
        }
    }

    pub(crate) fn keep_only(&mut self, runs: &[Range<usize>]) {
        let shared = |&(start, end): &(usize, usize)| {
            runs.iter().map(move |run| (start.max(run.start), end.min(run.end)))
        };
        self.0 = self.0.iter().flat_map(shared).filter(|(start, end)| start < end).take(MOST_RUNS).collect();
    }
}
