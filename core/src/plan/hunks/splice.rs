//! Builds the change set from hunks that have been placed.

use std::ops::Range;

use super::document::Document;
use crate::Result;
use crate::change::ChangeSet;
use crate::patch::{Line, PatchHunk, Sign};
use crate::plan::guard::Arranged;

impl Document<'_> {
    /// The ending of this line, or else of the nearest before it that has one.
    fn ending_near(&self, line: usize) -> &'static str {
        let mut nearest = self.lines.iter().take(line + 1).rev();
        if nearest.find(|line| line.ends_with('\n')).is_some_and(|line| line.ends_with("\r\n")) {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// The change set for hunks at these start lines: one splice for each run of changed lines.
    pub(super) fn change(&self, hunks: &[PatchHunk], starts: &[usize]) -> Result<ChangeSet> {
        // If the patch has CRs and its old lines have exactly the file's endings, its endings are taken literally.
        let is_spelled = |(hunk, &start): (&PatchHunk, &usize)| {
            hunk.old_lines().zip(&self.lines[start..]).all(|(line, own)| own.trim_end_matches('\n') == line)
        };
        let is_literal = self.is_exact
            || hunks.iter().any(|hunk| hunk.lines.iter().any(|line| line.text.ends_with('\r')))
                && hunks.iter().zip(starts).all(is_spelled);
        let mut runs: Vec<(Range<usize>, String)> = Vec::new();
        for (hunk, &start) in hunks.iter().zip(starts) {
            let mut at = start;
            for run in hunk.lines.chunk_by(|a, b| (a.sign == Sign::Kept) == (b.sign == Sign::Kept)) {
                let old = at..at + run.iter().filter(|line| line.sign != Sign::Added).count();
                let spell = |(number, line): (usize, &Line)| match is_literal {
                    true => format!("{}\n", line.text),
                    false => [
                        self.key(&line.text),
                        self.ending_near((old.start + number).min(old.end.saturating_sub(1))),
                    ]
                    .concat(),
                };
                let new = run.iter().filter(|line| line.sign == Sign::Added).enumerate().map(spell).collect();
                runs.extend(
                    (run[0].sign != Sign::Kept).then(|| (self.offset(old.start)..self.offset(old.end), new)),
                );
                at = old.end;
            }
        }
        runs.sort_by_key(|(span, _)| (span.start, span.end));
        let marked = hunks.iter().map(|hunk| hunk.is_unended).find(|marks| marks.contains(&true));
        self.settle_end(&mut runs, marked.map(|[_, new]| new), is_literal);
        Arranged::new(runs.iter().map(|(span, _)| span.clone()).collect())
            .change(self.text, |index| &runs[index].1)
    }

    /// Fixes the final newline: the text has none if the patch says so, or if the patch is silent and it had none.
    fn settle_end(
        &self,
        runs: &mut Vec<(Range<usize>, String)>,
        is_marked_unended: Option<bool>,
        is_literal: bool,
    ) {
        let (end, was_unended) = (self.text.len(), !self.text.is_empty() && !self.text.ends_with('\n'));
        let (mut start, mut tail) = (end, String::new());
        if runs.last().is_none_or(|(span, _)| span.end < end) {
            return;
        }
        while let Some((span, new)) = runs.pop_if(|(span, _)| span.end == start) {
            (start, tail) = (span.start, new + &tail);
        }
        if was_unended && start == end {
            tail.insert_str(0, self.ending_near(self.lines.len()));
        }
        let ending = |text: &str| {
            if text.ends_with("\r\n") && !(is_literal && is_marked_unended.is_some()) {
                2
            } else {
                usize::from(text.ends_with('\n'))
            }
        };
        match is_marked_unended.unwrap_or(was_unended) {
            false => {}
            true if !tail.is_empty() => tail.truncate(tail.len() - ending(&tail)),
            true => start -= ending(&self.text[..start]),
        }
        runs.push((start..end, tail));
    }
}
