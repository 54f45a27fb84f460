//! Refusals about files. Each problem has a path, and the problems of several files merge into one refusal.

use super::problem::{Problem, Subject};
use super::reason::Reason;
use super::refusal::{Error, MAX_PROBLEMS};
use crate::text::quote::quote_path;

/// How many failing operations a refusal lists.
const MAX_FILES: usize = 1000;
/// How many of their diffs it includes.
const MAX_DIFFS: usize = 20;

impl Error {
    /// A refusal of a file, whose `message` names it.
    pub(crate) fn of_file(reason: Reason, path: &str, message: String) -> Self {
        let problem = Problem {
            path: Some(path.to_owned()),
            subject: Subject::File,
            ..Problem::new(0, reason, message)
        };
        Self::of_edits(vec![problem], 1)
    }

    /// Attributes this refusal to a file. Problems that already have a path keep it.
    pub(crate) fn in_file(self, path: &str) -> Self {
        if self.problems().is_empty() {
            let cause = self.cause_alone();
            return Self::of_file(self.reason(), path, format!("{}: {cause}", quote_path(path)));
        }
        self.reworded(|problem| _ = problem.path.get_or_insert_with(|| path.to_owned()))
    }

    pub(crate) fn in_operation(self, operation: usize) -> Self {
        self.reworded(|problem| problem.operation = Some(operation))
    }

    /// Renumbers the refusal of an edit that was tried alone, making it that of the edit at `index`.
    #[cfg(feature = "tools")]
    pub(crate) fn of_edit(self, index: usize) -> Self {
        if self.problems().is_empty() {
            self
        } else {
            self.reworded(|problem| (problem.index, problem.operation) = (index, Some(0)))
        }
    }

    /// Appends a sentence to the first problem.
    pub(crate) fn advising(self, advice: &str) -> Self {
        let mut advice = Some(advice);
        if self.problems().is_empty() {
            self
        } else {
            self.reworded(|problem| advice.take().into_iter().for_each(|advice| problem.advise(advice)))
        }
    }

    /// Attaches the corrected patch to resend, if every problem has a suggested hunk.
    pub(crate) fn with_patch(mut self, sent: &str) -> Self {
        let (mut patch, mut from) = (String::new(), 0);
        for problem in self.problems() {
            let (Subject::Hunk(source), Some(hunk)) = (&problem.subject, &problem.hunk) else { return self };
            patch.extend([&sent[std::mem::replace(&mut from, source.end)..source.start], hunk]);
        }
        self.0.patch =
            (self.problems().len() == self.problem_count() && from > 0).then(|| patch + &sent[from..]);
        self
    }

    /// Rewrites paths for a caller who sees `folder` as `/folder`.
    #[cfg(feature = "tools")]
    pub(crate) fn with_paths_under(self, folder: &str) -> Self {
        let (id, quoted) = (self.0.suggestion_id.clone(), format!("\"{folder}/"));
        let mut refusal = if self.problems().is_empty() {
            self
        } else {
            self.reworded(|problem| {
                problem.path.iter_mut().for_each(|path| path.insert(0, '/'));
                if problem.subject == Subject::File {
                    problem.message = problem.message.replace(&quoted, &format!("\"/{folder}/"));
                }
            })
        };
        refusal.0.suggestion_id = id;
        refusal
    }

    fn reworded(mut self, change: impl FnMut(&mut Problem)) -> Self {
        self.0.problems.iter_mut().for_each(change);
        if self.0.is_worded {
            return self;
        }
        Self::of_edits(self.0.problems, self.0.problem_count).with_any_diff(self.0.diff)
    }

    fn with_any_diff(self, diff: Option<String>) -> Self {
        diff.into_iter().fold(self, Self::with_diff)
    }

    /// Merges any refusals into one error. Each keeps its first problem, however many the others have.
    pub(crate) fn if_any(refusals: Vec<Self>) -> Result<(), Self> {
        let count = refusals.iter().map(Self::problem_count).sum();
        let diffs: Vec<_> = refusals.iter().filter_map(Self::diff).take(MAX_DIFFS).collect();
        let diff = (!diffs.is_empty()).then(|| diffs.concat());
        let (mut problems, mut spare) = (Vec::new(), MAX_PROBLEMS.saturating_sub(refusals.len()));
        for refusal in refusals.into_iter().take(MAX_FILES) {
            let more = spare.min(refusal.problems().len().saturating_sub(1));
            spare -= more;
            problems.extend(refusal.0.problems.into_iter().take(1 + more));
        }
        if problems.is_empty() { Ok(()) } else { Err(Self::of_edits(problems, count).with_any_diff(diff)) }
    }
}
