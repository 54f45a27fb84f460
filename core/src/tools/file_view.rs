//! What a model knows of one file.

use std::ops::Range;

/// A file as the model last saw it, or left it.
#[derive(Clone)]
pub(super) struct FileView {
    pub(super) sha256: String,
    /// The byte ranges of the displayed text that the model has not been shown, in order.
    pub(super) unread: Vec<Range<usize>>,
    /// Whether it has been shown any of it, and has not only edited it.
    pub(super) was_read: bool,
    /// Whether it knows an earlier text too, and may not have seen what someone else changed since.
    pub(super) has_missed_changes: bool,
}

impl FileView {
    /// A text of which nothing has been shown, given what was known of the file before someone else changed it.
    pub(super) fn unread(sha256: String, earlier: Option<&Self>) -> Self {
        let (unread, was_read) =
            (std::iter::once(0..usize::MAX).collect(), earlier.is_some_and(|seen| seen.was_read));
        Self { sha256, unread, was_read, has_missed_changes: earlier.is_some() }
    }

    /// A text that the model wrote.
    pub(super) fn whole(sha256: String) -> Self {
        Self { sha256, unread: Vec::new(), was_read: true, has_missed_changes: false }
    }

    /// Records that the `shown` range of a text of `size` bytes was shown.
    pub(super) fn show(&mut self, shown: &Range<usize>, size: usize) {
        let sides = |span: &Range<usize>| {
            [span.start..span.end.min(shown.start), span.start.max(shown.end)..span.end.min(size)]
        };
        self.unread = self.unread.iter().flat_map(sides).filter(|span| !span.is_empty()).collect();
        self.was_read = true;
        self.has_missed_changes &= !self.unread.is_empty();
    }

    /// Whether a number that the model gives for these bytes must refer to this version, and not an earlier one.
    pub(super) fn is_certain(&self, span: &Range<usize>) -> bool {
        !self.has_missed_changes || !self.unread.iter().any(|unread| unread.contains(&span.start))
    }
}
